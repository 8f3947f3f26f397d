package inspect

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"go.uber.org/zap"

	"jobrunner/internal/flow"
	"jobrunner/internal/scan"
)

// Scan is what load_frames would read as one job, or why it would not.
type Scan struct {
	Entry    string   `json:"entry,omitempty"`
	Found    string   `json:"found,omitempty"` // where the frames are, and why there
	Frames   int64    `json:"frames"`
	Height   int      `json:"height,omitempty"`
	Width    int      `json:"width,omitempty"`
	Type     string   `json:"type,omitempty"`
	Packed   bool     `json:"decoded_on_device"`
	Invalid  string   `json:"invalid,omitempty"` // the rule
	Masked   int      `json:"masked_pixels"`
	Geometry string   `json:"geometry,omitempty"` // as the header states it
	Missing  string   `json:"missing,omitempty"`  // which frames, and why
	Warnings []string `json:"warnings,omitempty"`
	Problem  string   `json:"problem,omitempty"`
}

func scans(path string, options scan.Options) (scans []Scan) {
	options.AllowPartial, options.FileMask, options.NoSeries = true, true, true
	cache := flow.NewCache(0)
	for _, input := range scan.Group([]string{path}, options) {
		scans = append(scans, open(input, options, cache))
	}
	return scans
}

func open(input flow.Input, options scan.Options, cache *flow.Cache) Scan {
	s := Scan{Entry: input.Entry}
	var releases []func()
	defer func() {
		for _, release := range releases {
			release()
		}
	}()
	found, err := scan.Open(&flow.Job{
		Input: input, Account: &flow.Account{}, Cache: cache, Log: zap.NewNop(),
		SourceOf: func(path string) string { return path },
		Touch:    func(string) {},
		Partial:  func(what string) { s.Missing = what },
		Defer:    func(release func()) { releases = append(releases, release) },
	}, input, options)
	if err != nil {
		s.Problem = err.Error()
		return s
	}
	frames := found.Desc
	blockBytes, _ := found.Frames.Packing()
	s.Frames, s.Height, s.Width, s.Type = frames.Records, frames.Height, frames.Width, frames.Columns[0].Type.String()
	s.Found, s.Invalid, s.Packed, s.Geometry = found.Found, found.Rule, blockBytes > 0, geometry(frames.Pixels.Header)
	s.Warnings = found.Warnings
	mask := flow.Values[byte](frames.Pixels.Mask)
	s.Masked = len(mask) - bytes.Count(mask, []byte{0})
	return s
}

func geometry(h *flow.Header) string {
	if h == nil {
		return ""
	}
	var parts []string
	add := func(known bool, format string, args ...any) {
		if known {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(h.Detector != "", "%s", h.Detector)
	add(h.PixelWidth > 0, "pixels of %.6g × %.6g µm", h.PixelHeight*1e6, h.PixelWidth*1e6)
	add(h.Distance > 0, "distance %.6g mm", h.Distance*1e3)
	add(!math.IsNaN(h.BeamX+h.BeamY), "beam at x %.6g, y %.6g", h.BeamX, h.BeamY)
	add(h.TwoTheta != 0, "swung by %.6g°", h.TwoTheta)
	add(h.Wavelength > 0, "wavelength %.6g Å", h.Wavelength*1e10)
	if h.Drift != nil {
		wavelength, position := h.Drift()
		add(wavelength != nil || position != nil, "not the same in all frames")
	}
	return strings.Join(parts, "; ")
}
