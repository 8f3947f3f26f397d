package stages

import (
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var normalizeSpec = spec.Spec{
	Name: "normalize", Version: 1,
	Summary: "Divides curves, region sums or frames by a monitor, and by exposure, transmission and thickness.",
	Help: "Values and their sigma are multiplied by `factor` × `absolute_scale` / (`monitor` × `exposure` × `transmission` × `thickness`). " +
		"All but `factor` are a number, or the name of a carried column or of a column of the sample sheet, and are taken as exact. " +
		"Where one is not positive and finite, the row is NaN and its frames are counted as rejected.\n\n" +
		"After `average` with `method: sum`, the monitor is summed too, or the exposure if there is no monitor.",
	Example: "use: normalize\nmonitor: i0\nthickness: 0.15",
	Takes:   []flow.Kind{flow.Frames, flow.Curves, flow.Table}, PassesOn: true,
	Fields: []spec.Field{
		spec.Optional("monitor", numberOrColumn, "The incident or transmitted intensity."),
		spec.Optional("factor", spec.Float().Above(0), "A constant to multiply by, 1 by default."),
		spec.Optional("exposure", numberOrColumn, "The exposure time of one frame."),
		spec.Optional("transmission", numberOrColumn, "The fraction of the beam that passes the sample."),
		spec.Optional("thickness", numberOrColumn, "The sample's thickness."),
		spec.Optional("absolute_scale", numberOrColumn, "The factor to absolute units, as found with water or glassy carbon."),
	},
	Columns: []spec.Column{{Name: "sum_normalization", Type: "list of float64", Help: "Is divided by the same, so that the sums still give the intensity."}},
	New:     newNormalize,
	Check:   checkMonitors,
}

var numberOrColumn = spec.Either(spec.Float().Above(0), spec.Text())

// term is one of the numbers that records are divided or multiplied by.
type term struct {
	field  string
	column string // or else it is the number
	number float64
}

func (t term) multiplies() bool { return t.field == "factor" || t.field == "absolute_scale" }

var termFields = []string{"monitor", "exposure", "transmission", "thickness", "factor", "absolute_scale"}

// normalize has its terms in the order of termFields.
type normalize []term

func newNormalize(v spec.Values) (flow.Stage, error) {
	var s normalize
	for _, field := range termFields {
		if v.Has(field) {
			s = append(s, term{field, v.Text(field), v.Float(field)})
		}
	}
	if len(s) == 0 {
		return nil, v.Errorf("monitor", "say what to normalise by: monitor, factor, exposure, transmission, thickness or absolute_scale")
	}
	return s, nil
}

func (s normalize) columns() (names []string) {
	for _, t := range s {
		if t.column != "" {
			names = append(names, t.column)
		}
	}
	return names
}

// label finds a term's values.
func (t term) label(job *flow.Job, out *flow.Desc) (flow.Label, error) {
	if t.column == "" {
		return flow.Label{Float: func(int64) float64 { return t.number }}, nil
	}
	var names []string
	for _, l := range slices.Concat(out.Labels, job.Labels) {
		switch {
		case l.Name == t.column && l.WhyText != "":
			return l, fmt.Errorf("%s: the column %q is text because %s; write a plain number there, or leave the cell empty", t.field, t.column, l.WhyText)
		case l.Name == t.column && l.Float == nil:
			return l, fmt.Errorf("%s: the column %q does not hold measured numbers", t.field, t.column)
		case l.Name == t.column:
			return l, nil
		case l.Float != nil && !l.IsHidden():
			names = append(names, l.Name)
		}
	}
	return flow.Label{}, fmt.Errorf("%s: %s", t.field, noSuchColumn(t.column, names))
}

// values gives each term's value for a record, and amends the labels of out.
func (s normalize) values(job *flow.Job, out *flow.Desc) ([]func(int64) float64, error) {
	values := make([]func(int64) float64, len(s))
	for i, t := range s {
		l, err := t.label(job, out)
		if err != nil {
			return nil, err
		}
		if values[i] = l.Float; i == 0 && (t.field == "monitor" || t.field == "exposure") {
			values[i] = takeTotal(out, l)
		}
	}
	return values, nil
}

// takeTotal gives a dose as it applies to records that may be sums of frames. Once divided by it they no longer are.
func takeTotal(out *flow.Desc, dose flow.Label) func(int64) float64 {
	total, count := dose.Float, slices.IndexFunc(out.Labels, isFrameCount)
	switch {
	case dose.Total != nil:
		total, out.Labels[out.Label(dose.Name)].Float = dose.Total, dose.Total
	case count >= 0 && out.Labels[count].Total != nil:
		summed := out.Labels[count].Total
		total = func(record int64) float64 { return dose.Float(record) * summed(record) }
	}
	for i := range out.Labels {
		out.Labels[i].Total = nil
	}
	return total
}

// factor is what a record is multiplied by. If it is NaN, bad names the field at fault.
func (s normalize) factor(values []func(int64) float64, record int64) (factor float64, bad string) {
	above, below := 1.0, 1.0
	for i, t := range s {
		switch value := values[i](record); {
		case !(value > 0 && value < math.Inf(1)):
			return math.NaN(), t.field
		case t.multiplies():
			above *= value
		default:
			below *= value
		}
	}
	return above / below, ""
}

func (s normalize) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	from := in[0]
	out, start := scaling(from)
	if !slices.ContainsFunc(out.Columns, func(c flow.Column) bool { return c.Power != 0 }) {
		if _, isHistogram := from.Detail.(*grid); isHistogram {
			return nil, fmt.Errorf("the table of %s holds exact counts; put curve or as_frame between the two", from.Stage)
		}
		return nil, fmt.Errorf("the table of %s has nothing to normalise; move this stage above it", from.Stage)
	}
	values, err := s.values(job, out)
	if err != nil {
		return nil, err
	}
	factor := func(record int64) (float64, string) { return s.factor(values, record) }
	reweigh(out, factor)
	if from.Kind == flow.Frames {
		out.Pixels.Quantum = func(record int64) float64 {
			k, _ := factor(record)
			return k * k * quantumOf(from)(record)
		}
	}
	return &flow.Step{Out: out, FromSheet: s.columns(), Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		scale, factors := start(m, shape, from, out), m.Mirror(8*shape.Records)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			return scale(w, in[0], uploadEach(w, factors, in[0].Box, func(record int64) float64 {
				k, bad := factor(record)
				if bad != "" {
					reject(w.Account(), from, record, "bad "+bad)
				}
				return k
			}))
		}), shape
	}}, nil
}

// scaling describes records that are each multiplied by a factor.
func scaling(from *flow.Desc) (out *flow.Desc, start func(m flow.Memory, shape flow.Shape, from, out *flow.Desc) scaler) {
	if from.Kind != flow.Frames {
		return from.Clone(), scaleRows
	}
	out = computedFrames(from, false)
	out.Columns = append(out.Columns, commonOf(from, out.Columns[1])...)
	return out, scaleFrames
}

// scaler multiplies each record of a block by its factor.
type scaler func(w flow.Work, from flow.Block, factors device.Buffer) flow.Block

func scaleRows(m flow.Memory, shape flow.Shape, _, out *flow.Desc) scaler {
	columns := make([]device.Buffer, len(out.Columns))
	for i, c := range out.Columns {
		if c.Power != 0 && !c.Absent() {
			columns[i] = m.Scratch(shape.Records * c.Bytes())
		}
	}
	return func(w flow.Work, from flow.Block, factors device.Buffer) flow.Block {
		for i, c := range out.Columns {
			if c.Power == 0 {
				columns[i] = from.Columns[i]
			} else if !c.Absent() {
				kernels.Scale(w, from.Columns[i], columns[i], c.Type, max(c.Length, 1), factors, c.Power)
			}
		}
		return flow.Block{Box: from.Box, Columns: columns}
	}
}

func scaleFrames(m flow.Memory, shape flow.Shape, frames, out *flow.Desc) scaler {
	load, band := partLoader(frames, m), bandScratch(out, m, shape)
	return func(w flow.Work, from flow.Block, factors device.Buffer) flow.Block {
		to := band(from.Box)
		kernels.Correct(w, load(from), to.Columns[0], to.Columns[1])
		for i, source := range []device.Buffer{to.Columns[0], to.Columns[1], commonNoise(from)} {
			if source.Size > 0 {
				kernels.Scale(w, source, to.Columns[i], dtype.Float64, to.Stride/8, factors, out.Columns[i].Power)
			}
		}
		return to
	}
}
