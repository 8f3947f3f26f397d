package stages

import (
	"runtime"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// stripeBytesPerEvent ties the threads' copies of a histogram to the size of a tile, so that they shrink with the budget.
const stripeBytesPerEvent = 64

// counter is a histogram at work in one slot.
type counter struct {
	to    operand.Histogram
	rows  flow.Block
	load  func(flow.Block) operand.Events
	tally *verdictTally
}

func newCounter(m flow.Memory, events int64, code *byteCode, out *flow.Desc) *counter {
	c := &counter{load: code.loader(m), tally: newVerdictTally(m, events, code.Reasons), rows: flow.Block{Box: flow.Box{N: out.Records}}}
	for range out.Columns {
		c.rows.Columns = append(c.rows.Columns, m.State(8*out.Records))
	}
	c.to = operand.Histogram{Bins: out.Records, Counts: c.rows.Columns[0]}
	if len(out.Columns) > 1 {
		c.to.Sums = m.State(8 * operand.SumLimbs * out.Records)
	}
	stripes := min(int64(runtime.GOMAXPROCS(0)), stripeBytesPerEvent*events/c.to.StripeBytes())
	c.to.Stripes = m.Stripes(stripes * c.to.StripeBytes())
	return c
}

func (c *counter) count(w flow.Work, block flow.Block) {
	events := c.load(block)
	events.Verdicts = c.tally.verdicts
	kernels.CountEvents(w, events, c.to)
}

func (c *counter) finish(w flow.Work) flow.Block {
	var weights, variances device.Buffer
	if c.to.Sums.Size > 0 {
		weights, variances = c.rows.Columns[1], c.rows.Columns[2]
	}
	kernels.FinishHistogram(w, c.to, weights, variances)
	return c.rows
}

func countEvents(m flow.Memory, shape flow.Shape, code *byteCode, out *flow.Desc) flow.Run {
	c := newCounter(m, shape.Records, code, out)
	return finisher{func(w flow.Work, in []flow.Block) flow.Block {
		c.count(w, in[0])
		c.tally.settle(w, in[0])
		return flow.Block{}
	}, c.finish}
}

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
	s.Require(value.With(expr.Mul, 0).With(expr.Add, 1), "invalid or masked")
	return s
}

func countPixels(frames *flow.Desc) func(flow.Memory, flow.Shape, *byteCode, *flow.Desc) flow.Run {
	return func(m flow.Memory, shape flow.Shape, code *byteCode, out *flow.Desc) flow.Run {
		width := int64(frames.Width)
		band := int64(shape.Rows) * width
		c, load, pixels := newCounter(m, band, code, out), frames.Loader(m), (&flow.Desc{Columns: pixelColumns}).Scratch(m, band)
		var tallying bool // the blocks of a tile share one tally
		return finisher{func(w flow.Work, in []flow.Block) flow.Block {
			if account := w.Account(); !tallying {
				tallying = true
				w.Zero(c.tally.counts.Device)
				w.Then(func() error {
					tallying = false
					return c.tally.report(code.Reasons, func(reason string, n int64) { account.Count("pixels in no bin: "+reason, n) })
				})
			}
			for frame := range in[0].N {
				one := load(oneRecord(frames, in[0], frame))
				kernels.Correct(w, one, pixels.Columns[0], pixels.Columns[1])
				c.count(w, pixels.Holding(flow.Box{First: ((in[0].First+frame)*int64(frames.Height) + one.Y0) * width, N: one.Pixels()}))
				kernels.TallyVerdicts(w, c.tally.verdicts, device.Buffer{}, one.Pixels(), c.tally.counts.Device)
			}
			c.tally.counts.Download(w)
			return flow.Block{}
		}, c.finish}
	}
}
