package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

const finishBins = 8

type finishArgs struct {
	from operand.Finishing
	to   operand.Curves
}

// Finish divides sums into curves. A bin without normalisation has the intensity and sigma NaN.
func Finish(q device.Queue, from operand.Finishing, to operand.Curves) {
	a := finishArgs{from, to}
	if !q.Host() {
		launch(q, "finish", blockPer(ceilDiv(to.Bins, finishBins), ceilDiv(to.N, blockThreads/finishBins)), a)
		return
	}
	a.twin()
}

func (a *finishArgs) twin() {
	from, to := &a.from, &a.to
	sums, spread, windows, quanta := float64s(from.Sums), float64s(from.Spread), float64s(from.Windows), float64s(from.Quanta)
	commonSums := float64s(from.Common)
	intensities, sigmas, ownSigmas, commonSigmas := float32s(to.Intensity), float32s(to.Sigma), float32s(to.Own), float32s(to.Common)
	signals, variances, norms, counts := float64s(to.Signal), float64s(to.Variance), float64s(to.Norm), float64s(to.Count)
	for c := range cells(to.Bins, to.N) {
		signal, variance, norm, floor := sums[c.sum(operand.SumSignal)], sums[c.sum(operand.SumVariance)], sums[c.sum(operand.SumNorm)], from.Floor
		if spread != nil {
			variance = spread[c.spread(operand.SpreadSquares)]
		}
		if quanta != nil {
			floor *= quanta[c.frame]
		}
		variance = float64(variance * from.Factor)
		intensity, sigma := math.NaN(), math.NaN()
		if norm > 0 {
			intensity = signal / norm
			if windows != nil {
				intensity = windows[c.window(operand.WindowHi)] + 0 // which turns -0 into 0
				signal = intensity * norm
			}
			sigma = math.Sqrt(greater(variance, floor)) / norm
		}
		i := c.frame*to.Bins + c.bin
		intensities[i], sigmas[i] = float32(intensity), float32(sigma)
		var common float64
		if commonSums != nil {
			common = float64(from.Factor * commonSums[c.sum(operand.SumVariance)])
		}
		if ownSigmas != nil {
			ownSigmas[i] = float32(math.Sqrt(greater(variance-common, 0)) / norm)
		}
		if commonSigmas != nil {
			commonSigmas[i] = float32(math.Sqrt(common) / norm)
		}
		if signals != nil {
			signals[i], variances[i], norms[i], counts[i] = signal, variance, norm, sums[c.sum(operand.SumCount)]
		}
	}
}
