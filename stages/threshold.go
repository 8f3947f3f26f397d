package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var thresholdSpec = spec.Spec{
	Name: "threshold", Version: 1,
	Summary: "Parts each frame into background and foreground, and gives statistics of the foreground.",
	Help: "Otsu's threshold is the top of the bin that gives the greatest variance between the two classes, " +
		"and the lowest if several tie. " + levelsHelp,
	Example: "use: threshold\nmethod: otsu",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Table,
	Fields: []spec.Field{
		spec.Default("method", spec.Choice("otsu"), "otsu", "How the threshold is chosen."),
		levelBinsField,
	},
	Columns: []spec.Column{
		{Name: "threshold", Type: "int64 or float64", Help: "Null if no two valid pixels differ."},
		{Name: "count", Type: "int64", Help: "The number of valid pixels above the threshold."},
		{Name: "min, max, sum", Type: "int64 or float64", Help: "Over those pixels; null if there are none."},
		{Name: "mean", Type: "float64", Help: "`sum` over `count`."},
	},
	New: func(v spec.Values) (flow.Stage, error) { return threshold{v.Int("bins")}, nil },
}

type threshold struct{ bins int }

func (s threshold) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	const foundAbove, foundThreshold = foundLevels, foundLevels + 1
	frames := in[0]
	value := func(name string) flow.Column {
		return flow.Column{Name: name, Type: valueType(frames), NullUnless: "count"}
	}
	out := frames.PerRecord(flow.Table, value("threshold"), flow.Column{Name: "count", Type: dtype.Int64},
		value("min"), value("max"), flow.Column{Name: "mean", Type: dtype.Float64}, value("sum"))
	otsu := conclusion{[]int64{8, 8}, func(w flow.Work, f operand.Frames, counted operand.Levels, found []device.Buffer) {
		kernels.Otsu(w, f, counted, found[foundAbove], found[foundThreshold])
	}}
	foreground := func(m flow.Memory, shape flow.Shape, found []device.Buffer) flow.PushFunc {
		rows := out.Scratch(m, shape.Records)
		c := rows.Columns
		c[0] = found[foundThreshold]
		tally := startTally(m, shape, frames, operand.Stats{Valid: c[1], Min: c[2], Max: c[3], Mean: c[4], Sum: c[5], Above: found[foundAbove]})
		return func(w flow.Work, in []flow.Block) flow.Block { return rows.Holding(tally(w, in[0])) }
	}
	return levelsOf(frames, s.bins).step(out, otsu, foreground), nil
}
