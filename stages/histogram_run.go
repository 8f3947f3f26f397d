package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/events"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/parallel"
	"jobrunner/kernels"
)

// stripeBytesPerEvent ties the threads' copies of a histogram to the size of a tile, so that they shrink with the budget.
const stripeBytesPerEvent = 512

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
	stripes := min(parallel.Threads(), stripeBytesPerEvent*events/c.to.StripeBytes())
	c.to.Stripes = m.Stripes(stripes * c.to.StripeBytes())
	return c
}

func (c *counter) count(w flow.Work, block flow.Block, tallies device.Buffer) {
	events := c.load(block)
	events.Verdicts = c.tally.verdicts
	kernels.CountAndTally(w, events, c.to, tallies)
}

func (c *counter) finish(w flow.Work) flow.Block {
	var weights, variances device.Buffer
	if c.to.Sums.Size > 0 {
		weights, variances = c.rows.Columns[1], c.rows.Columns[2]
	}
	kernels.FinishHistogram(w, c.to, weights, variances)
	return c.rows
}

// startCounting starts a histogram in one slot.
type startCounting func(m flow.Memory, shape flow.Shape, code *byteCode, out *flow.Desc) flow.Run

func countEvents(stream *events.Stream) startCounting {
	alone := stream.Take()
	return func(m flow.Memory, shape flow.Shape, code *byteCode, out *flow.Desc) flow.Run {
		c := newCounter(m, shape.Records, code, out)
		return finisher{func(w flow.Work, in []flow.Block) flow.Block {
			if alone() {
				c.tally.gather(w, code.Reasons, in[0].Fates.Account.Reject, func(tallies device.Buffer) { c.count(w, in[0], tallies) })
			} else {
				c.count(w, in[0], device.Buffer{})
				c.tally.settle(w, in[0])
			}
			return flow.Block{}
		}, c.finish}
	}
}
