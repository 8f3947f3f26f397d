package kernels

import (
	"jobrunner/internal/device"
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
		if quick && a.from.common.Size == 0 {
			addRuns(f, first, end, totals)
		} else {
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

// addRuns is a faster way for frames that share no noise. It takes as many pixels at once as have their totals in the cache.
func addRuns(f *operand.Frames, first, end int64, totals *totalsView) {
	var values, variances [runPixels / 2]float64
	for start := int64(0); start < f.Pixels(); start += int64(len(values)) {
		run, at := values[:min(int64(len(values)), f.Pixels()-start)], f.Y0*f.Width+start
		for frame := first; frame < end; frame++ {
			loadPixels(f, frame, start, 0, run, variances[:])
			addValid(totals.value[at:], totals.own[at:], totals.count[at:], run, variances[:])
		}
	}
}
