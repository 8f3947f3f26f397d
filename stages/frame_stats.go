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
	frames, value := in[0], dtype.Int64
	if frames.Columns[0].Type.IsFloat() || frames.Pixels.Dark != nil || frames.Pixels.Flat != nil {
		value = dtype.Float64
	}
	out := frames.PerRecord(flow.Table,
		flow.Column{Name: "sum", Type: value, NullUnless: "valid"},
		flow.Column{Name: "min", Type: value, NullUnless: "valid"},
		flow.Column{Name: "max", Type: value, NullUnless: "valid"},
		flow.Column{Name: "mean", Type: dtype.Float64},
		flow.Column{Name: "valid", Type: dtype.Int64})
	return &flow.Step{Out: out, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		load, rows, overflowed := frames.Loader(m), out.Scratch(m, shape.Records), m.Mirror(4*shape.Records)
		totals := m.Scratch(shape.Records * operand.TallyBytes)
		bands := m.Partials(totals.Size * int64((shape.Rows+flow.BandRows-1)/flow.BandRows))
		c := rows.Columns
		stats := operand.Stats{Sum: c[0], Min: c[1], Max: c[2], Mean: c[3], Valid: c[4], Overflowed: overflowed.Device}
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			box := in[0].Box
			kernels.FrameStats(w, load(in[0]), bands, totals, stats)
			if box.Y1 < frames.Height {
				return flow.Block{}
			}
			overflowed.Download(w)
			w.Then(func() error {
				if i := slices.Index(dtype.View[uint32](overflowed.Host)[:box.N], 1); i >= 0 {
					return fmt.Errorf("the sum of frame %d is beyond 64 bits; exclude the pixels that mark gaps, with invalid: max or a mask",
						frames.FrameNumber(box.First+int64(i)))
				}
				return nil
			})
			return rows.Holding(box)
		}), flow.Shape{Records: shape.Records}
	}}, nil
}
