package stages

import (
	"math"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// totalsLayout places the totals of some records' pixels or bins in one buffer.
type totalsLayout struct {
	length         int64
	stated, common bool
}

// totalsOf is for records whose noise has been asked for, or cannot be any more.
func totalsOf(d *flow.Desc) totalsLayout {
	l := totalsLayout{length: d.Columns[0].Length, stated: true, common: has(d, commonColumn)}
	if d.Kind == flow.Frames {
		l.length, l.stated = int64(d.Height)*int64(d.Width), false
	}
	return l
}

func (l totalsLayout) bytes() int64 {
	planes := int64(3)
	for _, present := range []bool{l.stated, l.common} {
		if present {
			planes++
		}
	}
	return 8 * l.length * planes
}

// in cuts a buffer into the totals. An empty one gives none.
func (l totalsLayout) in(buffer device.Buffer) operand.Totals {
	next := func(present bool) (plane device.Buffer) {
		if present && buffer.Size > 0 {
			plane, buffer = buffer.Slice(0, 8*l.length), buffer.From(8*l.length)
		}
		return plane
	}
	return operand.Totals{Value: next(true), Count: next(true), Own: next(true), Stated: next(l.stated), Common: next(l.common)}
}

// isEmpty reports whether nothing has been added to totals on the host.
func (l totalsLayout) isEmpty(totals []float64) bool {
	for group := range slices.Chunk(totals, int(l.bytes()/8)) {
		if slices.Max(group[l.length:2*l.length]) > 0 {
			return false
		}
	}
	return true
}

// finisher is a Run with a result for the whole job.
type finisher struct {
	flow.PushFunc
	finish func(flow.Work) flow.Block
}

func (f finisher) Finish(w flow.Work) flow.Block { return f.finish(w) }

// totaller adds every record to the totals of its group.
func totaller(from *flow.Desc, m flow.Memory, totals func(group int64) operand.Totals) flow.PushFunc {
	add := recordAdder(from, m)
	return func(w flow.Work, in []flow.Block) flow.Block {
		for group, part := range byGroup(from, in[0]) {
			add(w, part(from, in[0]), totals(group))
		}
		return flow.Block{}
	}
}

func recordAdder(from *flow.Desc, m flow.Memory) func(flow.Work, flow.Block, operand.Totals) {
	if from.Kind == flow.Curves {
		return func(w flow.Work, curves flow.Block, totals operand.Totals) {
			kernels.MergeAdd(w, curvesOf(curves, from.Columns[0].Length), operand.Selection{}, totals, operand.SumTotals{})
		}
	}
	load, endless := from.Loader(m), operand.Grouping{Every: math.MaxInt64, Left: math.MaxInt64}
	return func(w flow.Work, frames flow.Block, totals operand.Totals) {
		kernels.Average(w, load(frames), commonNoise(frames), endless, totals, operand.Images{})
	}
}
