package stages

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"jobrunner/internal/centre"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/spec"
)

var beamCentreSpec = spec.Spec{
	Name: "beam_centre", Version: 2,
	Summary: "Finds the beam centre from the diffuse background of a job's summed frames, with no calibrant.",
	Help: "It starts from the geometry in one of `poni`, `fit2d` and `header`, and slides the detector in its plane; distance and tilt stay. " +
		"A fit is accepted only if it settles with a `sigma` of at most one pixel.\n\n" +
		"A later `integrate` can take the result with `centre_from`, and `write` with `format: poni` saves it as a calibration.",
	Example: "use: beam_centre\nponi: calib/detector.poni\npolarization: 0.99",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Table,
	Fields: append(geometryFields(),
		spec.Default("polarization", spec.Float().Between(-1, 1), 0.99, "The beam's: 1 is horizontal, 0 none and -1 vertical. `sigma` cannot see a wrong value."),
		spec.Default("d_spacing", spec.Pair().Above(0).Unit("Å"), []float64{2.2, 12}, "The band that is fitted. It must hold a feature, such as the water ring at 3.2 Å."),
	),
	Columns: []spec.Column{
		{Name: "frame, frames", Type: "int64", Help: "One row for the job: its first frame, and their number. Carried numbers are averaged."},
		{Name: "x, y", Type: "float64", Help: "The column and row at which the beam meets the detector; the first pixel's centre is 0, 0. Null if there was nothing to fit."},
		{Name: "sigma", Type: "float64", Help: "The expected distance from the true centre, in pixels."},
		{Name: "accepted, reason", Type: "bool, text", Help: "Whether the centre can be trusted, and why not."},
		{Name: "residual", Type: "float64", Help: "The misfit in units of the noise: 1 if the scatter is the same all round each ring."},
		{Name: "iterations", Type: "int64", Help: "The steps that were taken."},
		{Name: "poni", Type: "text", Help: "The corrected calibration; empty unless accepted."},
	},
	New: func(v spec.Values) (flow.Stage, error) {
		place, err := newPlacement(v)
		return &beamCentre{place, v.Float("polarization"), v.Pair("d_spacing")}, err
	},
}

type beamCentre struct {
	place        placement
	polarization float64
	spacings     [2]float64
}

// centreSearch is the Detail of the stage's table. Its result is known once the stage's pass is done.
type centreSearch struct {
	start geometry.Geometry
	grid  *geometry.Grid
	centre.Result
	poni []byte
}

func searchOf(table *flow.Desc) *centreSearch { return table.Detail.(*centreSearch) }

func (s *centreSearch) found() geometry.Geometry { return s.start.Moved(s.Shift[0], s.Shift[1]) }

func (s *centreSearch) conclude(result centre.Result) (err error) {
	if s.Result = result; s.Refusal != "" {
		return nil
	}
	g := s.found()
	if g.Detector.File != "" { // a table holds no absolute path
		g.Detector.File = filepath.Base(g.Detector.File)
	}
	s.poni, err = g.PONI()
	return err
}

func (s *centreSearch) labels() []flow.Label {
	beam := func(axis int) func(int64) float64 {
		return func(int64) float64 {
			if math.IsNaN(s.Sigma) {
				return math.NaN()
			}
			return s.grid.Beam()[axis] + s.Shift[axis]
		}
	}
	return []flow.Label{
		{Name: "x", Unit: "pixel", Float: beam(0)},
		{Name: "y", Unit: "pixel", Float: beam(1)},
		{Name: "sigma", Unit: "pixel", Float: func(int64) float64 { return s.Sigma }},
		{Name: "accepted", Bool: func(int64) bool { return s.Refusal == "" }},
		{Name: "reason", Text: func(int64) string { return s.Refusal }},
		{Name: "residual", Float: func(int64) float64 { return s.Residual }},
		{Name: "iterations", Int: func(int64) int64 { return int64(s.Iterations) }},
		{Name: "poni", Text: func(int64) string { return string(s.poni) }},
	}
}

func (s *beamCentre) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames := in[0]
	warnOfPicture(job, frames, "beam_centre")
	g, err := s.place.geometry(frames)
	if err != nil {
		return nil, err
	}
	if g.Wavelength == 0 {
		return nil, s.place.blame(errors.New("the geometry has no wavelength, which d_spacing needs; give one in wavelength"))
	}
	search := &centreSearch{start: g}
	if search.grid, err = g.Grid(frames.Height, frames.Width, geometry.TwoThetaRadians); err != nil {
		return nil, s.place.blame(err)
	}
	pixels, err := flow.Cached(job.Cache, fmt.Sprintf("centre %x %d %d %s", g.Key(), frames.Height, frames.Width, frames.Pixels.Mask.ID()),
		func() (centrePixels, int64, error) { return newCentrePixels(search.grid, frames.Pixels.Mask) })
	if err != nil {
		return nil, err
	}
	out := &flow.Desc{
		Kind: flow.Table, Records: min(frames.Records, 1), Merged: true, Detail: search, Origin: wholeJob(frames),
		Labels: append(gatherLabels(frames, groups{frames.Records, frames.Records}.members, false), search.labels()...),
	}
	return &flow.Step{Out: out, Needs: flow.Needs{Serial: true}, Start: func(m flow.Memory, _ flow.Shape) (flow.Run, flow.Shape) {
		return s.start(m, frames, pixels, search), flow.Shape{Records: 1}
	}}, nil
}
