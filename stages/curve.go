package stages

import (
	"cmp"

	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var regroupedColumns = []spec.Column{
	{Name: "frame", Type: "int64", Help: "The row's number, from 0."},
	{Name: "<column>_lo, <column>_hi", Type: "float64", Help: "Its edges on each of the histogram's other axes."},
	{Name: "exposure, pulses, charge", Type: "float64, int64, float64", Help: "For events, as far as the file tells: those of the whole row."},
}

var curveSpec = spec.Spec{
	Name: "curve", Version: 1,
	Summary: "Turns a histogram's last axis into curves, one for each bin of its other axes.",
	Help: "The curves are like those of `integrate`, so `normalize` with `monitor: charge`, `divide` by a vanadium run and the `xye` format apply. " +
		"An empty bin has the intensity 0 and, without weights, the `sigma` of one count.",
	Example: "use: curve",
	Takes:   []flow.Kind{flow.Table}, Gives: flow.Curves,
	Columns: append([]spec.Column{
		{Name: "radial", Type: "list of float64", Help: "Halfway between the edges of each bin."},
		{Name: "intensity, sigma", Type: "list of float32", Help: "The count or weighted sum of each bin, and its standard deviation."},
	}, regroupedColumns...),
	New: func(spec.Values) (flow.Stage, error) { return curve{}, nil },
}

type curve struct{}

func (curve) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	g, err := gridOf(in[0], 1)
	if err != nil {
		return nil, err
	}
	bins := g.last().Bins()
	out, err := g.regroup(job, flow.Curves, len(g.axes)-1, curveColumns(bins, false)...)
	if err != nil {
		return nil, err
	}
	out.Axes = []flow.Axis{radialAxis(g.last())}
	count := expr.Column(0, dtype.Int64)
	signal, variance, floor := count, count, 1.0
	if g.weighted {
		signal, variance, floor = expr.Column(1, dtype.Float64), expr.Column(2, dtype.Float64), 0
	}
	values := map[string]*expr.Expr{
		"intensity": signal, "sigma": variance.With(expr.Max, floor).Unary(expr.Root), ownColumn: variance.Unary(expr.Root),
		"sum_signal": signal, "sum_variance": variance, "sum_normalization": expr.Constant(1), "count": expr.Constant(1),
	}
	codes := make([]*byteCode, len(out.Columns))
	for i, column := range out.Columns {
		if codes[i], err = compileValue(values[column.Name], in[0].Columns); err != nil {
			return nil, err
		}
	}
	return &flow.Step{Out: out, Start: evaluateColumns(codes, out.Columns, bins, func(_, curves flow.Block) flow.Block {
		return curves.Holding(flow.Box{N: out.Records})
	})}, nil
}

// radialUnits name quantity and unit together, as those of integrate do.
var radialUnits = map[string]string{
	"dspacing angstrom": "d_A", "q 1/angstrom": "q_A^-1", "wavelength angstrom": "wavelength_A", "energy meV": "energy_meV",
}

func radialAxis(axis events.Axis) flow.Axis {
	centres := make([]float64, axis.Bins())
	for i := range centres {
		centres[i] = axis.Edges[i] + (axis.Edges[i+1]-axis.Edges[i])/2
	}
	return flow.Axis{Name: "radial", Unit: cmp.Or(radialUnits[axis.Name+" "+axis.Unit], axis.Name), Values: centres, OfEvents: true}
}
