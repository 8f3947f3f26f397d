package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

type averageArgs struct {
	from   noisyFrames
	groups operand.Grouping
	totals operand.Totals
	to     operand.Images
}

// Average adds each valid pixel of a band of frames to totals that cover a whole frame. Each group that ends
// becomes an image, and clears the totals. A sum is the mean times the size of the group, so that a pixel
// which is not valid in some frames does not seem darker.
func Average(q device.Queue, frames operand.Frames, common device.Buffer, groups operand.Grouping, totals operand.Totals, to operand.Images) {
	a := averageArgs{noisyFrames{frames, common}, groups, totals, to}
	perItem(q, "average", frames.Pixels(), a, func() { a.twin(mayVectorize(q)) })
}

func (a *averageArgs) twin(quick bool) {
	f, totals, to := &a.from.frames, viewTotals(a.totals), viewImages(a.to)
	top, size := f.Y0*f.Width, a.groups.Before
	for first, done := int64(0), int64(0); first < f.N; done++ {
		end := first + min(f.N-first, a.groups.Every-size)
		if !quick || !addCounts(f, first, end, totals) {
			a.add(first, end, totals)
		}
		if size += end - first; size < a.groups.Every && end < a.groups.Left {
			return
		}
		for i := range f.Pixels() {
			t := totals.load(top + i)
			if a.groups.Summed != 0 {
				t.count /= float64(size)
			}
			to.store(done*f.Pixels()+i, t.mean())
			totals.store(top+i, total{})
		}
		first, size = end, 0
	}
}

func (a *averageArgs) add(first, end int64, totals *totalsView) {
	top := a.from.frames.Y0 * a.from.frames.Width
	for frame := first; frame < end; frame++ {
		a.from.eachReading(frame, func(i int64, r reading) {
			t := totals.load(top + i)
			t.add(r)
			totals.store(top+i, t)
		})
	}
}

// addCounts is a faster way for what counting detectors store.
func addCounts(f *operand.Frames, first, end int64, totals *totalsView) (done bool) {
	rule, ok := wordRuleOf(f)
	ok = ok && rule.span < math.MaxUint32 // or the rule's blank would be a count
	switch element := f.Element(); {
	case ok && element == dtype.Uint16:
		addWords[uint16](f, rule, first, end, totals)
	case ok && element == dtype.Uint32:
		addWords[uint32](f, rule, first, end, totals)
	case ok && element == dtype.Int32:
		addWords[int32](f, rule, first, end, totals)
	default:
		return false
	}
	return true
}

// addWords sums in integers. That gives the twin's bits, as its sums are exact below 2⁵³.
func addWords[T uint16 | uint32 | int32](f *operand.Frames, rule wordRule, first, end int64, totals *totalsView) {
	words, stride, top := device.Elements[T](f.Data), f.Stride/int64(f.Element().Size()), f.Y0*f.Width
	var sums, negatives, invalid [wordRun]int64
	for start := int64(0); start < f.Pixels(); start += wordRun {
		n := min(wordRun, f.Pixels()-start)
		for frame := first; frame < end; frame++ {
			tallyWords(words[frame*stride+start:][:n], rule, &sums, &negatives, &invalid)
		}
		value, own, count := totals.value[top+start:][:n], totals.own[top+start:][:n], totals.count[top+start:][:n]
		for i, sum := range sums[:n] {
			value[i] += float64(sum + negatives[i])
			own[i] += float64(sum)
			count[i] += float64(end - first - invalid[i])
			sums[i], negatives[i], invalid[i] = 0, 0, 0
		}
	}
}

// wordRun is as many pixels as have their sums in the first-level cache.
const wordRun = 1024

func tallyWords[T uint16 | uint32 | int32](words []T, rule wordRule, sums, negatives, invalid *[wordRun]int64) {
	lo, span, blank := uint32(rule.lo), uint32(rule.span), uint32(rule.blank)
	for i, value := range words[:min(len(words), wordRun)] {
		switch word := uint32(value) - lo; {
		case word > span || word == blank:
			invalid[i]++
		case value < 0:
			negatives[i] += int64(value)
		default:
			sums[i] += int64(value)
		}
	}
}
