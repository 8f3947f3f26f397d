package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// pixelColumns are those of frames with all applied that was pending.
var pixelColumns = []flow.Column{{Name: "value", Type: dtype.Float64}, {Name: "variance", Type: dtype.Float64}}

// pixelStream takes pixels as events, numbered through all frames.
func pixelStream(frames *flow.Desc) *events.Stream {
	value, number, width, height := expr.Column(0, dtype.Float64), expr.RecordNumber(), float64(frames.Width), float64(frames.Height)
	line := number.With(expr.Div, width).Unary(expr.Floor)
	s := events.Bare(append([]events.Field{
		{Name: "value", Unit: frames.Columns[0].Unit, Value: value}, {Name: "variance", Value: expr.Column(1, dtype.Float64)},
		{Name: "x", Value: number.With(expr.Mod, width)}, {Name: "y", Value: line.With(expr.Mod, height)},
	}, labelFields(frames.Labels, line.With(expr.Div, height), frames.Records)...)...)
	s.Frames.Renumbered = isRenumbered(frames)
	s.Require(value.With(expr.Mul, 0).With(expr.Add, 1), invalidPixel)
	return s
}

const invalidPixel = "invalid or masked"

// pixelCounter chooses how to count. Small integers, binned by their value alone, need not be made into events.
func (h *histogram) pixelCounter(frames *flow.Desc) startCounting {
	if l := levelsOf(frames, 0); l.byType && len(h.axes) == 1 && h.axes[0].Name == "value" && h.weight == "" {
		return countByLevel(l)
	}
	return countPixels(frames)
}

func countPixels(frames *flow.Desc) startCounting {
	return func(m flow.Memory, shape flow.Shape, code *byteCode, out *flow.Desc) flow.Run {
		width := int64(frames.Width)
		band := int64(shape.Rows) * width
		c, load, pixels := newCounter(m, band, code, out), frames.Loader(m), (&flow.Desc{Columns: pixelColumns}).Scratch(m, band)
		begin := c.tally.eachTile(code.Reasons)
		return finisher{func(w flow.Work, in []flow.Block) flow.Block {
			begin(w)
			for frame := range in[0].N {
				one := load(oneRecord(frames, in[0], frame))
				kernels.Correct(w, one, pixels.Columns[0], pixels.Columns[1])
				box := flow.Box{First: ((in[0].First+frame)*int64(frames.Height) + one.Y0) * width, N: one.Pixels()}
				c.count(w, pixels.Holding(box), c.tally.counts.Device)
			}
			c.tally.counts.Download(w)
			return flow.Block{}
		}, c.finish}
	}
}

// countByLevel counts each value of the pixels' type, and adds those counts to the bins after a block's last row.
func countByLevel(l levels) startCounting {
	return func(m flow.Memory, _ flow.Shape, code *byteCode, out *flow.Desc) flow.Run {
		axis, load, counted := code.Code[len(code.Code)-1], l.frames.Loader(m), l.in(nil)
		counted.Counts, counted.Pooled = m.Scratch(8*l.bins), 1
		to, tables := operand.Histogram{Bins: out.Records, Counts: m.State(8 * out.Records)}, m.Constant(code.tables)
		tally := newVerdictTally(m, 0, nil)
		// A pixel without a value is an invalid one, and never reaches the axis.
		begin := tally.eachTile(append([]string{invalidPixel}, code.Reasons[axis.Mode:]...))
		return finisher{func(w flow.Work, in []flow.Block) flow.Block {
			if in[0].Y0 == 0 {
				w.Zero(counted.Counts)
			}
			if kernels.CountLevels(w, load(in[0]), counted); in[0].Y1 == l.frames.Height {
				begin(w)
				pixels := in[0].N * int64(l.frames.Height) * int64(l.frames.Width)
				kernels.RebinLevels(w, counted, pixels, tables.From(8*int64(axis.At)), to, tally.counts.Device.From(8))
				tally.counts.Download(w)
			}
			return flow.Block{}
		}, func(flow.Work) flow.Block {
			return flow.Block{Box: flow.Box{N: out.Records}, Columns: []device.Buffer{to.Counts}}
		}}
	}
}
