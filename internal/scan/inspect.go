package scan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
)

// Report is what a raw file holds, and what load_frames would make of it.
type Report struct {
	Path     string  `json:"path"`
	Format   string  `json:"format"`
	Datasets []Array `json:"datasets"`
	// Header is that of the first frame, in the formats that have one.
	Header []Field `json:"header,omitempty"`
	// Choices has one for each entry if several hold frames, and otherwise one.
	Choices []Choice `json:"load_frames"`
}

// Array is a dataset, or the frames of an image file.
type Array struct {
	Path        string `json:"path,omitempty"`
	Shape       []int  `json:"shape"`
	Type        string `json:"type,omitempty"`
	Layout      string `json:"layout,omitempty"`
	Chunk       []int  `json:"chunk,omitempty"`
	Compression string `json:"compression,omitempty"`
	File        string `json:"file,omitempty"`  // if it is in another
	Value       string `json:"value,omitempty"` // if it has only one
	Unit        string `json:"unit,omitempty"`
	Problem     string `json:"problem,omitempty"`
}

// Field is one line of a header.
type Field struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Choice is what load_frames would read with its default settings.
type Choice struct {
	Entry    string `json:"entry,omitempty"`
	Found    string `json:"found,omitempty"`
	Expected int64  `json:"expected"`
	Present  int64  `json:"present"`
	Map      []int  `json:"map,omitempty"`
	Frame    string `json:"frame,omitempty"`
	// DeviceDecodes says that the frames travel compressed.
	DeviceDecodes bool   `json:"device_decodes"`
	Invalid       string `json:"invalid,omitempty"`
	Mask          string `json:"mask,omitempty"`
	Geometry      string `json:"geometry,omitempty"`
	Problem       string `json:"problem,omitempty"`
}

// Inspect describes a raw file. It fails only if the file cannot be opened at all.
func Inspect(path string) (*Report, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	r := &Report{Path: absolute, Format: "HDF5"}
	file, err := hdf5.Open(absolute)
	if errors.Is(err, hdf5.ErrNotHDF5) {
		return r, r.addImages()
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	root := rootOf(file)
	root.walk(func(n node) {
		if n.dataset() != nil || n.err != nil {
			r.Datasets = append(r.Datasets, describeArray(n, file.Root().Source()))
		}
	})
	_, holders := searchEntries(root)
	if len(holders) < 2 {
		holders = []string{""}
	}
	cache := flow.NewCache(0)
	for _, entry := range holders {
		r.Choices = append(r.Choices, rehearse(flow.Input{Paths: []string{absolute}, Entry: entry}, cache))
	}
	return r, nil
}

func (r *Report) addImages() error {
	file, err := openImages(r.Path, imagefile.Options{AllowPartial: true})
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	if r.Format = file.Format; file.Wrapper != "" {
		r.Format += " in " + file.Wrapper
	}
	r.Choices = []Choice{rehearse(single(r.Path), flow.NewCache(0))}
	if file.Whole == 0 {
		return nil
	}
	layout := file.Layout(0)
	r.Datasets = []Array{{Shape: slices.Concat(file.Axes, []int{layout.Height, layout.Width}), Type: layout.Type.String(), Compression: layout.Compression}}
	header, err := file.Header(0)
	for _, field := range header {
		r.Header = append(r.Header, Field(field))
	}
	return err
}

func describeArray(n node, home *hdf5.Source) Array {
	d := n.dataset()
	if d == nil {
		return Array{Path: n.path, Problem: n.err.Error()}
	}
	a := Array{Path: n.path, Shape: append([]int{}, d.Shape()...), Type: d.Datatype().String(), Layout: d.Layout().String(), Chunk: d.ChunkShape(), Unit: n.unit()}
	var filters []string
	for _, f := range d.Filters() {
		name, _, _ := strings.Cut(f.Name, ";") // plug-ins add their home page
		if isBitshuffleLZ4(f, d.Datatype().Size) {
			name = "bitshuffle-LZ4"
		}
		filters = append(filters, cmp.Or(name, fmt.Sprint("filter ", f.ID)))
	}
	if a.Compression = strings.Join(filters, " + "); d.Source() != home {
		a.File = d.Source().Path()
	}
	if d.Len() == 1 {
		if value, ok, _ := n.number(); ok {
			a.Value = fmt.Sprintf("%.7g", value)
		} else {
			a.Value = n.text()
		}
	}
	return a
}

// rehearse opens an input outside any run.
func rehearse(input flow.Input, cache *flow.Cache) Choice {
	var releases []func()
	job := &flow.Job{Cache: cache, Touch: func(string) {}, Defer: func(release func()) { releases = append(releases, release) }}
	s := &Scan{options: Options{FileMask: true}, job: job, input: input}
	err := s.open()
	for _, release := range releases {
		release()
	}
	c := Choice{Entry: input.Entry, Found: s.Found, Expected: s.census.expected, Present: s.census.present, Invalid: s.Rule, Mask: s.MaskPath}
	if err != nil {
		c.Problem = err.Error()
	}
	if s.census.present > 0 && s.Frames != nil {
		blockBytes, _ := s.Frames.Packing()
		c.Frame, c.DeviceDecodes = s.shape.String(), blockBytes > 0
	}
	if len(s.axes) > 1 {
		c.Map = s.axes
	}
	if s.Desc != nil && s.Desc.Pixels.Header != nil {
		c.Geometry = describeGeometry(s.Desc.Pixels.Header)
	}
	return c
}

func describeGeometry(h *flow.Header) string {
	var facts []string
	state := func(known bool, format string, args ...any) {
		if known {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	state(h.Detector != "", "%s", h.Detector)
	state(h.PixelWidth > 0, "pixels of %.6g × %.6g µm", h.PixelWidth*1e6, h.PixelHeight*1e6)
	state(h.Distance > 0, "distance %.6g mm", h.Distance*1e3)
	state(!math.IsNaN(h.BeamX+h.BeamY), "beam at x %.6g, y %.6g", h.BeamX, h.BeamY)
	state(h.TwoTheta != 0, "swung by %.6g°", h.TwoTheta)
	state(h.Wavelength > 0, "wavelength %.6g Å", h.Wavelength*1e10)
	return strings.Join(facts, ", ")
}
