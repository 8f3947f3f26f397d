package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var roiSpec = spec.Spec{
	Name: "roi", Version: 1,
	Summary: "Sums each frame over regions of interest: rectangles, masks, or ranges of q or angle.",
	Help: "A region holds the pixels whose centres meet all its conditions, and regions may overlap. " +
		"Sums are of valid pixels after dark and flat, with no other correction. `range` and `azimuth_range` need a geometry, given as for `integrate`.",
	Example: "use: roi\nponi: calib/detector.poni\nregions:\n  spot: {x: [100, 140], y: [300, 320]}\n  ring: {range: [14.2, 14.8]}",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Table,
	Fields: append([]spec.Field{
		spec.Optional("regions", spec.Map(spec.Object(
			spec.Optional("x", spec.Pair().Unit("pixels"), "The columns from the first up to, but without, the second."),
			spec.Optional("y", spec.Pair().Unit("pixels"), "The rows likewise."),
			spec.Optional("range", spec.Pair(), "The same in `unit`."),
			spec.Optional("azimuth_range", spec.Pair().AnyOrder().Between(-360, 360).Unit("degrees"), "A sector. [170, -170] and [170, 190] are the same."),
			spec.Optional("file", spec.File(), "An image that is non-zero within the region."),
		)).Between(1, maxRegions), "Regions by name."),
		spec.Optional("labels", spec.File(), "An image of whole numbers. The pixels of each number above 0 are a region, named `label_1` and so on."),
		spec.Optional("dataset", spec.Text(), "The dataset of the labels, if their HDF5 file holds several images."),
		spec.Default("unit", choiceOf(geometry.Units), string(geometry.QPerNanometre), "That of each `range`."),
	}, geometryFields()...),
	Columns: []spec.Column{
		{Name: "NAME_sum, NAME_sigma", Type: "float64", Help: "For each region; null if it has no valid pixel. `sigma` is at least that of one count."},
		{Name: "NAME_valid", Type: "int64", Help: "The number of pixels in the sum."},
	},
	New: newROI,
}

type roi struct {
	spec.Values
	place *placement // nil if no region needs a geometry
}

func newROI(v spec.Values) (flow.Stage, error) {
	s := roi{Values: v}
	if !v.Has("regions") && !v.Has("labels") {
		return nil, v.Errorf("regions", "give regions, labels or both")
	}
	angular := slices.ContainsFunc(v.Map("regions"), func(e spec.Entry) bool { return e.Object().Has("range") || e.Object().Has("azimuth_range") })
	if !angular && !v.Has("poni") && !v.Has("fit2d") && !v.Bool("header") {
		return s, nil
	}
	place, err := newPlacement(v)
	s.place = &place
	return s, err
}

func (s roi) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames := in[0]
	warnOfPicture(job, frames, "roi")
	regions, err := s.regions(job, frames)
	if err != nil {
		return nil, err
	}
	matrix, err := regions.matrix(job)
	if err != nil {
		return nil, err
	}
	out := frames.PerRecord(flow.Table)
	for _, name := range regions.names() {
		out.Columns = append(out.Columns, flow.Column{Name: name + "_sum", Type: dtype.Float64, Power: 1},
			flow.Column{Name: name + "_sigma", Type: dtype.Float64, Power: 1}, flow.Column{Name: name + "_valid", Type: dtype.Int64})
	}
	return &flow.Step{Out: out, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		sweep, flat, quanta := matrix.sweeper(m, shape, frames), m.Constant(frames.Pixels.Flat), m.Mirror(8*shape.Records)
		values, columns := m.Scratch(8*shape.Records*int64(len(out.Columns))), make([]device.Buffer, len(out.Columns))
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			b, box := sweep(in[0]), in[0].Box
			b.Frames.Flat = flat // a sum has no normalisation to hold it
			if kernels.BinSums(w, b); box.Y1 < frames.Height {
				return flow.Block{}
			}
			kernels.FinishRegions(w, b, uploadEach(w, quanta, box, frames.Pixels.Quantum), values)
			for i := range columns {
				columns[i] = values.Slice(8*box.N*int64(i), 8*box.N)
			}
			return flow.Block{Box: box, Columns: columns}
		}), flow.Shape{Records: shape.Records}
	}}, nil
}

// regions gathers all that decides which pixels each region holds.
func (s roi) regions(job *flow.Job, frames *flow.Desc) (r *regions, err error) {
	r = &regions{frames: frames, unit: geometry.Unit(s.Text("unit")), place: s.place}
	for _, entry := range s.Map("regions") {
		v := entry.Object()
		one := region{name: entry.Name, x: v.Pair("x"), y: v.Pair("y"), radial: v.Pair("range"), sector: ifGiven(v, "azimuth_range", v.Pair)}
		if v.Has("file") {
			if one.image, err = calibrationImage(job, frames, v.File("file"), "", asMask); err != nil {
				return nil, err
			}
		}
		r.named = append(r.named, one)
	}
	if file := s.File("labels"); s.Has("labels") {
		if r.labels, err = calibrationImage(job, frames, file, s.Text("dataset"), asValues); err != nil {
			return nil, err
		}
		if r.numbers, err = labelNumbers(job, r.labels); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if s.place != nil {
		r.geometry, err = s.place.geometry(frames)
	}
	return r, err
}
