package stages

import (
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var quantilesSpec = spec.Spec{
	Name: "quantiles", Version: 1,
	Summary: "Gives quantiles along a histogram's last axis, a row for each bin of its other axes.",
	Help: "Of N counts within the range, quantile q is the lower edge of the bin that holds number max(1, ⌊q·N⌋) in rising order. " +
		"With a bin for each whole number, as for the pixels of a camera, that is exact. Weights play no part.",
	Example: "use: quantiles\nat: [0.25, 0.5, 0.75]",
	Takes:   []flow.Kind{flow.Table}, Gives: flow.Table,
	Fields: []spec.Field{
		spec.Default("at", spec.List(spec.Float().Between(0, 1)).Min(1), []float64{0.25, 0.5, 0.75}, "The fractions q."),
	},
	Columns: append([]spec.Column{
		{Name: "p25, p50, ...", Type: "float64", Help: "Named by percent, with `_` for the point; null if there are no counts."},
	}, regroupedColumns...),
	New: func(v spec.Values) (flow.Stage, error) {
		var q quantiles
		for _, fraction := range v.List("at") {
			q = append(q, fraction.Float())
		}
		slices.Sort(q)
		return slices.Compact(q), nil
	},
}

type quantiles []float64

func (q quantiles) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	g, err := gridOf(in[0], 1)
	if err != nil {
		return nil, err
	}
	var columns []flow.Column
	for _, fraction := range q {
		name := strings.ReplaceAll(fmt.Sprintf("p%.12g", 100*fraction), ".", "_")
		columns = append(columns, flow.Column{Name: name, Unit: g.last().Unit, Type: dtype.Float64})
	}
	out, err := g.regroup(job, flow.Table, len(g.axes)-1, columns...)
	edges := flow.NewConstant(g.last().Edges)
	return &flow.Step{Out: out, Start: func(m flow.Memory, _ flow.Shape) (flow.Run, flow.Shape) {
		rows, edges := out.Scratch(m, out.Records), m.Constant(edges)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			for i, fraction := range q {
				kernels.Quantile(w, in[0].Columns[0], out.Records, g.last().Bins(), edges, fraction, rows.Columns[i])
			}
			return rows.Holding(flow.Box{N: out.Records})
		}), flow.Shape{Records: out.Records}
	}}, err
}
