package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

const bandRows = 8

// tally sums integers as their low and high 32 bits, so that no sum of a frame can wrap. Reals use low alone.
type tally[V int64 | float64] struct {
	count               int64
	low, high, min, max V
}

func (t *tally[V]) absorb(other tally[V]) {
	if other.count == 0 {
		return
	}
	if t.count == 0 {
		t.min, t.max = other.min, other.max
	}
	t.min, t.max = lesser(t.min, other.min), greater(t.max, other.max)
	t.count, t.low, t.high = t.count+other.count, t.low+other.low, t.high+other.high
}

type statsArgs struct {
	frames        operand.Frames
	bands, totals device.Buffer
	out           operand.Stats
}

// FrameStats tallies the valid pixels of each frame, from row 0 to the end of this band.
// totals has a tally for each frame, and bands one for every 8 rows of each.
//
// Reals are summed in an order that only the frame's shape decides: pixel i of 8 rows goes to lane i mod 256,
// the upper half of the lanes is added to the lower until one is left, and those sums are added from the top down.
func FrameStats(q device.Queue, frames operand.Frames, bands, totals device.Buffer, out operand.Stats) {
	a := statsArgs{frames, bands, totals, out}
	switch {
	case !q.Host():
		first, second := statsKernels(&frames)
		launch(q, first, blockPer(ceilDiv(frames.Y1-frames.Y0, bandRows), frames.N), a)
		launch(q, second, blockPer(frames.N, 1), a)
	case frames.Whole() && mayVectorize(q):
		foldBands(q, &a, a.tallyWholeByVector, a.reportWhole)
	case frames.Whole():
		foldBands(q, &a, a.tallyWhole, a.reportWhole)
	default:
		foldBands(q, &a, a.tallyReal, a.reportReal)
	}
}

func statsKernels(f *operand.Frames) (bands, fold string) {
	switch {
	case f.Whole() && f.Mask.Size > 0:
		return "stats_bands_whole_masked", "stats_fold_whole"
	case f.Whole():
		return "stats_bands_whole", "stats_fold_whole"
	case f.Mask.Size+f.Dark.Size+f.Flat.Size > 0:
		return "stats_bands_corrected", "stats_fold_real"
	}
	return "stats_bands_real", "stats_fold_real"
}

// above is the value that a frame's pixels must exceed.
func (a *statsArgs) above(frame int64) float64 {
	if a.out.Above.Size == 0 {
		return math.Inf(-1)
	}
	return float64s(a.out.Above)[frame]
}

func foldBands[V int64 | float64](q device.Queue, a *statsArgs, band func(frame, first, end int64) tally[V], report func(int64, tally[V])) {
	f := &a.frames
	tallies := make([]tally[V], ceilDiv(f.Y1-f.Y0, bandRows))
	for frame := range f.N {
		total := &device.Elements[tally[V]](a.totals)[frame]
		if f.Y0 == 0 {
			*total = tally[V]{}
		}
		inShares(threadsFor(q, f), int64(len(tallies)), func(first, end int64) {
			for i := first; i < end; i++ {
				tallies[i] = band(frame, i*bandRows*f.Width, min((i+1)*bandRows*f.Width, f.Pixels()))
			}
		})
		for _, t := range tallies {
			total.absorb(t)
		}
		int64s(a.out.Valid)[frame] = total.count
		report(frame, *total)
	}
}

func (a *statsArgs) tallyWhole(frame, first, end int64) (t tally[int64]) {
	var integers [blockThreads]int64
	var values, variances [blockThreads]float64
	for above := a.above(frame); first < end; first += blockThreads {
		n := min(blockThreads, end-first)
		storedPixels(&a.frames, frame, first, integers[:n])
		loadPixels(&a.frames, frame, first, 0, values[:n], variances[:])
		for i, v := range integers[:n] {
			high := v >> 32
			if a.frames.Element() == dtype.Uint64 {
				high = int64(uint64(v) >> 32)
			}
			if values[i] > above {
				t.absorb(tally[int64]{1, v & math.MaxUint32, high, v, v})
			}
		}
	}
	return t
}

func (a *statsArgs) tallyWholeByVector(frame, first, end int64) tally[int64] {
	f := a.frames
	f.Valid.Lo = max(f.Valid.Lo, math.Floor(a.above(frame))+1)
	most, done := vector.TallyWhole(&f, frame, first, end)
	t := tally[int64]{most.Count, most.Sum & math.MaxUint32, most.Sum >> 32, most.Min, most.Max}
	if first+done < end {
		t.absorb(a.tallyWhole(frame, first+done, end))
	}
	return t
}

func (a *statsArgs) tallyReal(frame, first, end int64) tally[float64] {
	var lanes threadSums
	var values, variances [blockThreads]float64
	t := vector.RealTally{Min: math.Inf(1), Max: math.Inf(-1)}
	for above := a.above(frame); first < end; first += blockThreads {
		run := values[:min(blockThreads, end-first)]
		loadPixels(&a.frames, frame, first, 0, run, variances[:])
		for i := vector.TallyReals(&t, lanes[:], run, above); i < len(run); i++ {
			if v := run[i]; v > above {
				lanes[i], t.Count, t.Min, t.Max = lanes[i]+v, t.Count+1, lesser(t.Min, v), greater(t.Max, v)
			}
		}
	}
	return tally[float64]{t.Count, lanes.total(), 0, t.Min, t.Max}
}

func (a *statsArgs) reportWhole(frame int64, t tally[int64]) {
	high := t.high + t.low>>32
	sum := high<<32 | t.low&math.MaxUint32
	int64s(a.out.Sum)[frame], int64s(a.out.Min)[frame], int64s(a.out.Max)[frame] = sum, t.min, t.max
	float64s(a.out.Mean)[frame], uint32s(a.out.Overflowed)[frame] = float64(sum)/float64(t.count), 0
	if high != int64(int32(high)) {
		uint32s(a.out.Overflowed)[frame] = 1
	}
}

// reportReal adds 0 to the extremes, so that it is the same whether 0 or -0 came first.
func (a *statsArgs) reportReal(frame int64, t tally[float64]) {
	float64s(a.out.Sum)[frame], float64s(a.out.Min)[frame], float64s(a.out.Max)[frame] = t.low, t.min+0, t.max+0
	float64s(a.out.Mean)[frame], uint32s(a.out.Overflowed)[frame] = t.low/float64(t.count), 0
}
