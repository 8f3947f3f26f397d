// Package inspect describes a raw file or a table file, reading only its headers.
package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/scan"
	"jobrunner/internal/table"
)

// Report is what a file holds. A table has Columns and perhaps Provenance; a raw file has the rest.
type Report struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	Bytes  int64  `json:"bytes"`

	Columns    []Column          `json:"columns,omitempty"`
	Provenance *provenance.Table `json:"provenance,omitempty"`

	Datasets []Dataset `json:"datasets,omitempty"`
	Header   []Field   `json:"header,omitempty"` // of an image file's first frame
	Scans    []Scan    `json:"scans,omitempty"`  // what load_frames makes of the file
	Events   *Events   `json:"events,omitempty"`

	Problem string `json:"problem,omitempty"`
}

// Column is a column of a table or of a list of events.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Unit string `json:"unit,omitempty"`
}

// Field is a name with its text, such as an entry of an image's header.
type Field struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// File describes a file, whose format is told by content. The options are those of the load stage.
func File(path string, options scan.Options) (*Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name a raw file or a table file", path)
	}
	r := &Report{Bytes: info.Size()}
	if r.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if _, err = table.ReadMetadata(path); err == nil {
		return r, r.readTable()
	}
	notTable := err
	switch err = r.readRaw(options); {
	case err == nil:
		return r, nil
	case !errors.Is(notTable, table.ErrOtherFormat):
		return nil, notTable
	case errors.Is(err, imagefile.ErrUnknownFormat):
		return nil, fmt.Errorf("%s is neither raw data in a known format nor a Parquet, Arrow or NeXus table", path)
	}
	return nil, err
}

// readRaw looks for events where it finds no frames.
func (r *Report) readRaw(options scan.Options) error {
	err := r.readHDF5()
	if errors.Is(err, hdf5.ErrNotHDF5) {
		err = r.readImage(options)
	}
	if err == nil {
		r.Scans = scans(r.Path, options)
	}
	if slices.ContainsFunc(r.Scans, func(s Scan) bool { return s.Problem == "" }) {
		return nil
	}
	switch damage := r.readEvents(options.HDU); {
	case damage != nil && err == nil:
		r.Problem = damage.Error()
	case damage != nil || r.Events != nil:
		return damage
	}
	return err
}

func (r *Report) readTable() error {
	if made, err := provenance.Read(r.Path); err != nil {
		r.Problem = err.Error()
	} else {
		r.Provenance = &made
	}
	reader, err := table.Open(r.Path)
	if errors.Is(err, table.ErrOtherFormat) {
		err = r.readHDF5()
		r.Format = "NeXus table"
		return err
	} else if err != nil {
		return err
	}
	r.Format = "table"
	for _, field := range reader.Schema().Fields() {
		unit, _ := field.Metadata.GetValue(table.UnitKey)
		r.Columns = append(r.Columns, Column{field.Name, table.TypeName(field.Type), unit})
	}
	return reader.Close()
}

func (r *Report) readImage(options scan.Options) (err error) {
	file, err := imagefile.Options{HDU: options.HDU, AllowPartial: true}.Open(r.Path)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	r.Format = strings.TrimSuffix(file.Format+", "+file.Wrapper, ", ")
	if file.Whole == 0 {
		return nil
	}
	layout := file.Layout(0)
	r.Datasets = []Dataset{{
		Path: "frames", Shape: []int{file.Frames, layout.Height, layout.Width}, Type: layout.Type.String(), Compression: layout.Compression,
	}}
	header, err := file.Header(0)
	for _, field := range header {
		r.Header = append(r.Header, Field(field))
	}
	return err
}
