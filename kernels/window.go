package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

type windowArgs struct {
	windows, sums, other, cuts device.Buffer
	bins, n, count             int64
	fraction                   float64
}

func windowArgsOf(b *operand.Binning) windowArgs {
	return windowArgs{windows: b.Windows, sums: b.Totals, bins: b.Matrix.Bins, n: b.Frames.N}
}

func (a *windowArgs) eachCell(q device.Queue, name string, twin func(c cell, windows, sums []float64)) {
	if !q.Host() {
		launch(q, name, threadPer(a.bins*a.n, 1), *a)
		return
	}
	windows, sums := float64s(a.windows), float64s(a.sums)
	for c := range cells(a.bins, a.n) {
		twin(c, windows, sums)
	}
}

// OpenWindows makes every window of b admit all pixels.
func OpenWindows(q device.Queue, b operand.Binning) {
	a := windowArgsOf(&b)
	a.eachCell(q, "window_open", func(c cell, windows, _ []float64) {
		windows[c.window(operand.WindowLo)] = math.Inf(-1)
		windows[c.window(operand.WindowHi)] = math.Inf(1)
		windows[c.window(operand.WindowCentre)] = 0
	})
}

// CentreWindows puts each window's centre at the intensity of b's sums.
func CentreWindows(q device.Queue, b operand.Binning) {
	a := windowArgsOf(&b)
	a.eachCell(q, "window_centre", func(c cell, windows, sums []float64) {
		windows[c.window(operand.WindowCentre)] = sums[c.sum(operand.SumSignal)] / sums[c.sum(operand.SumNorm)]
	})
}

// ClipWindows narrows each window to some standard deviations of a pixel about its centre. The float64 cuts say how many,
// by the bin's count. The deviation comes from the variance in b's sums if counted is set, and otherwise from the spread.
func ClipWindows(q device.Queue, b operand.Binning, spread, cuts device.Buffer, counted bool) {
	a := windowArgsOf(&b)
	a.other, a.cuts, a.count = spread, cuts, cuts.Size/8
	if counted {
		a.fraction = 1
	}
	spreads, cutByCount := float64s(spread), float64s(cuts)
	a.eachCell(q, "window_clip", func(c cell, windows, sums []float64) {
		variance := spreads[c.spread(operand.SpreadSquares)]
		if counted {
			variance = sums[c.sum(operand.SumVariance)]
		}
		cut := cutByCount[min(int64(sums[c.sum(operand.SumCount)]+0.5), a.count-1)]
		centre, lo, hi := windows[c.window(operand.WindowCentre)], &windows[c.window(operand.WindowLo)], &windows[c.window(operand.WindowHi)]
		// The last term keeps rounding from emptying a bin whose pixels are all equal.
		reach := float64(cut*math.Sqrt(variance/spreads[c.spread(operand.SpreadNorm)])) + float64(math.Abs(centre)*0x1p-40)
		*lo, *hi = greater(*lo, centre-reach), lesser(*hi, centre+reach)
	})
}

// Percentile finds for each bin the least float32 at or below which lies a fraction of the normalisation in b's sums,
// and leaves it in the window's upper end. It decides one bit of that number's rank in each sweep over the pixels,
// which needs no sorting and no memory but trial, a second set of sums.
func Percentile(q device.Queue, b operand.Binning, trial device.Buffer, fraction float64) {
	const rankOfInfinity = 0xff800000
	OpenWindows(q, b)
	a := windowArgsOf(&b)
	a.other, a.fraction, b.Totals = trial, fraction, trial
	trialSums := float64s(trial)
	for a.count = 32; a.count >= 0; a.count-- {
		if a.count < 32 {
			BinSums(q, b)
		}
		a.eachCell(q, "window_bisect", func(c cell, windows, sums []float64) {
			rank, bit := uint64(windows[c.window(operand.WindowCentre)]), uint64(1)<<a.count
			below := trialSums[c.sum(operand.SumNorm)]
			if enough := below > 0 && below >= fraction*sums[c.sum(operand.SumNorm)]; a.count < 32 && !enough {
				rank += bit
			}
			windows[c.window(operand.WindowCentre)] = float64(rank)
			windows[c.window(operand.WindowHi)] = float64(floatOfRank(uint32(min(rank+(bit-1)/2, rankOfInfinity))))
		})
	}
}

func floatOfRank(rank uint32) float32 {
	if rank>>31 != 0 {
		return math.Float32frombits(rank ^ 1<<31)
	}
	return math.Float32frombits(^rank)
}
