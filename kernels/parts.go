package kernels

import (
	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/parallel"
)

// partBytes is the least that is worth waking another thread for. It is what the CPU's blocks hold when each thread has a tile.
const partBytes = 256 << 10

// threadsFor is the number that share a band. It is more than 1 only for a lone image, whose bands are computed in turn.
func threadsFor(q device.Queue, f *operand.Frames) int64 {
	if f.N > 1 || !mayVectorize(q) {
		return 1
	}
	return max(1, min(parallel.Threads(), f.Pixels()*int64(f.Element().Size())/partBytes))
}

// inShares cuts the numbers from 0 to n into a share for each thread, and does those side by side.
func inShares(threads, n int64, do func(first, end int64)) {
	threads = min(threads, n)
	if threads <= 1 {
		do(0, n)
		return
	}
	parallel.Each(threads, func(i int64) { do(n*i/threads, n*(i+1)/threads) })
}

// inRows shares out the rows of a band. before is the number of its pixels that lie above a part.
func inRows(threads int64, f *operand.Frames, do func(part *operand.Frames, before int64)) {
	inShares(threads, f.Y1-f.Y0, func(first, end int64) {
		part, skipped := *f, first*f.Width*int64(f.Element().Size())
		part.Y0, part.Y1, part.Data = f.Y0+first, f.Y0+end, f.Data.From(skipped)
		if f.Variance.Size > 0 {
			part.Variance = f.Variance.From(skipped)
		}
		do(&part, first*f.Width)
	})
}
