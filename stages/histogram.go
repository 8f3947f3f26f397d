package stages

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
)

const (
	maxAxisBins = 1 << 24
	maxBins     = math.MaxInt32
)

var histogramSpec = spec.Spec{
	Name: "histogram", Version: 1,
	Summary: "Counts events, or the pixels of frames, in bins along one to four axes.",
	Help: "Bins are `[lo, hi)`, the last too. An event in no bin is rejected, and counted by reason. " +
		"Counts are exact, and each weighted sum is the exact one, rounded once. A weight must be 0 or of a size between 1e-38 and 1e38.\n\n" +
		"Frames offer the columns `value` and `variance` of each valid pixel, its `x` and `y`, `frame` and the carried columns.",
	Example: "use: histogram\naxes:\n  - {column: pulse_time, range: [0, 3600], bins: 60}\n  - {column: tof_us, range: [1000, 20000], bins: 500, scale: log}",
	Takes:   []flow.Kind{flow.Events, flow.Frames}, Gives: flow.Table,
	Fields: []spec.Field{
		spec.Required("axes", spec.List(spec.Object(
			spec.Required("column", spec.Text(), "The column to bin."),
			spec.Optional("range", spec.Pair(), "The first and last edge."),
			spec.Optional("bins", spec.Int().Between(1, maxAxisBins), "The number of bins."),
			spec.Default("scale", spec.Choice("linear", "log"), "linear", "How the edges are spaced."),
			spec.Optional("edges", spec.List(spec.Float()).Min(2), "In place of range and bins, all edges in rising order."),
		)).Between(1, 4), "The axes. The last runs fastest."),
		spec.Optional("weight", spec.Text(), "A column to sum in each bin."),
		spec.Optional("variance", spec.Text(), "The column of the weights' variances; by default their squares, as for counted events."),
		spec.Default("sparse", spec.Bool(), false, "Leave out the rows of empty bins."),
	},
	Columns: []spec.Column{
		{Name: "<column>_lo, <column>_hi", Type: "float64", Help: "The bin's edges on each axis."},
		{Name: "exposure", Type: "float64", Help: "With an axis of time: the live seconds in the bin that pass the filters; null if they cannot be known."},
		{Name: "pulses, charge", Type: "int64, float64", Help: "Likewise for a pulsed source: the pulses that pass, and their proton charge."},
		{Name: "count", Type: "int64", Help: "The number of events."},
		{Name: "sum, variance", Type: "float64", Help: "With `weight`."},
	},
	New: newHistogram,
}

type histogram struct {
	axes             []events.Axis // with only the names of their fields
	bins             int64
	weight, variance string
	sparse           bool
}

func newHistogram(v spec.Values) (flow.Stage, error) {
	h := &histogram{bins: 1, weight: v.Text("weight"), variance: v.Text("variance"), sparse: v.Bool("sparse")}
	if v.Has("variance") && !v.Has("weight") {
		return nil, v.Errorf("variance", "it needs weight")
	}
	for _, item := range v.List("axes") { // first, since edges take time and memory
		if h.bins *= int64(max(item.Object().Int("bins"), len(item.Object().List("edges"))-1, 1)); h.bins > maxBins {
			return nil, v.Errorf("axes", "together they have more than %d bins; use fewer", maxBins)
		}
	}
	for _, item := range v.List("axes") {
		name := item.Object().Text("column")
		if slices.ContainsFunc(h.axes, func(a events.Axis) bool { return a.Name == name }) {
			return nil, item.Errorf("%s has an axis already", name)
		}
		axis, err := newAxis(item.Object())
		if err != nil {
			return nil, item.Errorf("%v", err)
		}
		h.axes = append(h.axes, events.Axis{Field: events.Field{Name: name}, Axis: axis})
	}
	return h, nil
}

func newAxis(v spec.Values) (*expr.Axis, error) {
	ends, log := v.Pair("range"), v.Text("scale") == "log"
	switch {
	case v.Has("range") == v.Has("edges") || v.Has("bins") == v.Has("edges") || log && v.Has("edges"):
		return nil, errors.New("give either range and bins, with or without scale, or edges")
	case v.Has("edges"):
		var edges []float64
		for _, edge := range v.List("edges") {
			edges = append(edges, edge.Float())
		}
		return expr.GivenAxis(edges)
	case log && ends[0] <= 0:
		return nil, errors.New("logarithmic bins must start above 0")
	case log:
		return expr.LogAxis(ends[0], ends[1], v.Int("bins"))
	}
	return expr.LinearAxis(ends[0], ends[1], v.Int("bins"))
}

func (h *histogram) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	g, columns := &grid{axes: slices.Clone(h.axes)}, in[0].Columns
	var start startCounting
	if in[0].Kind == flow.Frames {
		g.stream, columns, start = pixelStream(in[0]), pixelColumns, h.pixelCounter(in[0])
	} else {
		g.stream = streamOf(in[0])
		start = countEvents(g.stream)
		defer touchFiles(job, g.stream.File)
	}
	out := &flow.Desc{Kind: flow.Table, Records: h.bins, Detail: g, Origin: noOrigin, Columns: []flow.Column{{Name: "count", Type: dtype.Int64}}}
	program, err := h.program(g, out)
	if err != nil {
		return nil, mayArrive(err)
	}
	code, err := compile(program, columns)
	if err != nil {
		return nil, err
	}
	if out.Labels, err = g.labels(job, len(g.axes), slices.ContainsFunc(g.axes, func(a events.Axis) bool { return g.stream.Timed(a.Value) })); err != nil {
		return nil, err
	}
	if h.sparse {
		out.Omit = func(columns [][]byte, i int64) bool { return dtype.View[int64](columns[0])[i] == 0 }
	}
	return &flow.Step{Out: out, Needs: flow.Needs{AtEnd: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		return start(m, shape, code, out), flow.Shape{Records: h.bins}
	}}, nil
}

// noOrigin is for records that stand for no run of loaded ones, so that rejecting one rejects none of those.
func noOrigin(int64) (first, end int64) { return 0, 0 }

// program finds the fields of the grid's axes, and adds the columns of any weight to out.
func (h *histogram) program(g *grid, out *flow.Desc) (*expr.Program, error) {
	p := g.stream.Program()
	for i := range g.axes {
		axis := &g.axes[i]
		field, err := g.stream.Field(axis.Name)
		if err != nil {
			return nil, fmt.Errorf("axes: %w", err)
		}
		axis.Unit, axis.Value = field.Unit, field.Value
		p.Bin(axis.Value, axis.Axis, axis.Name)
	}
	if h.weight == "" {
		return p, nil
	}
	weight, err := g.stream.Field(h.weight)
	if err != nil {
		return nil, fmt.Errorf("weight: %w", err)
	}
	p.Require(weight.Value.Unary(expr.Abs).Within(summable(operand.WeightLimit)), weight.Name+" is missing, or too large or small for a weight")
	variance := events.Field{Value: weight.Value.Binary(expr.Mul, weight.Value)}
	if h.variance != "" {
		if variance, err = g.stream.Field(h.variance); err != nil {
			return nil, fmt.Errorf("variance: %w", err)
		}
		p.Require(variance.Value.Within(summable(operand.WeightLimit*operand.WeightLimit)), variance.Name+" is missing, negative, or too large or small for a variance")
	}
	p.Leave(weight.Value)
	p.Leave(variance.Value)
	out.Columns = append(out.Columns,
		flow.Column{Name: "sum", Unit: weight.Unit, Type: dtype.Float64, Power: 1},
		flow.Column{Name: "variance", Unit: variance.Unit, Type: dtype.Float64, Power: 2})
	g.weighted = true
	return p, nil
}

func summable(limit float64) expr.Intervals {
	return expr.Intervals{0, math.SmallestNonzeroFloat64, 1 / limit, limit}
}
