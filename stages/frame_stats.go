package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var frameStatsSpec = spec.Spec{
	Name: "frame_stats", Version: 1,
	Summary: "Gives the sum, least, greatest and mean of each frame's valid pixels.",
	Help:    "Sums of integer frames are exact. After `correct` or `average`, values are float64.",
	Example: "use: frame_stats",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Table,
	Columns: []spec.Column{
		{Name: "sum, min, max", Type: "int64 or float64", Help: "Over the valid pixels; null if there are none."},
		{Name: "mean", Type: "float64", Help: "`sum` over `valid`."},
		{Name: "valid", Type: "int64", Help: "The number of pixels that are valid and not masked."},
	},
	New: func(spec.Values) (flow.Stage, error) { return frameStats{}, nil },
}

type frameStats struct{}

func (frameStats) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames, value := in[0], valueType(in[0])
	out := frames.PerRecord(flow.Table,
		flow.Column{Name: "sum", Type: value, NullUnless: "valid"},
		flow.Column{Name: "min", Type: value, NullUnless: "valid"},
		flow.Column{Name: "max", Type: value, NullUnless: "valid"},
		flow.Column{Name: "mean", Type: dtype.Float64},
		flow.Column{Name: "valid", Type: dtype.Int64})
	return &flow.Step{Out: out, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		rows := out.Scratch(m, shape.Records)
		c := rows.Columns
		tally := startTally(m, shape, frames, operand.Stats{Sum: c[0], Min: c[1], Max: c[2], Mean: c[3], Valid: c[4]})
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block { return rows.Holding(tally(w, in[0])) }), flow.Shape{Records: shape.Records}
	}}, nil
}

// startTally returns a function that adds a block to its frames' stats, and gives the frames that are now complete.
func startTally(m flow.Memory, shape flow.Shape, frames *flow.Desc, stats operand.Stats) func(flow.Work, flow.Block) flow.Box {
	load, overflowed, totals := frames.Loader(m), m.Mirror(4*shape.Records), m.Scratch(shape.Records*operand.TallyBytes)
	bands := m.Partials(totals.Size * int64((shape.Rows+flow.BandRows-1)/flow.BandRows))
	stats.Overflowed = overflowed.Device
	return func(w flow.Work, block flow.Block) flow.Box {
		if kernels.FrameStats(w, load(block), bands, totals, stats); block.Y1 < frames.Height {
			return flow.Box{}
		}
		overflowed.Download(w)
		w.Then(func() error {
			if i := slices.Index(dtype.View[uint32](overflowed.Host)[:block.N], 1); i >= 0 {
				return fmt.Errorf("the sum of frame %d is beyond 64 bits; exclude the pixels that mark gaps, with invalid: max or a mask",
					frames.FrameNumber(block.First+int64(i)))
			}
			return nil
		})
		return block.Box
	}
}
