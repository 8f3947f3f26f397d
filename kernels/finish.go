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
	for bin := range to.Bins {
		for frame := range to.N {
			a.twin(cell{bin, frame, to.N})
		}
	}
}

func (a *finishArgs) twin(c cell) {
	sums, floor := float64s(a.from.Sums), a.from.Floor
	signal, variance, norm := sums[c.sum(operand.SumSignal)], sums[c.sum(operand.SumVariance)], sums[c.sum(operand.SumNorm)]
	if a.from.Spread.Size > 0 {
		variance = float64s(a.from.Spread)[c.spread(operand.SpreadSquares)]
	}
	if a.from.Quanta.Size > 0 {
		floor *= float64s(a.from.Quanta)[c.frame]
	}
	variance = float64(variance * a.from.Factor)
	intensity, sigma := math.NaN(), math.NaN()
	if norm > 0 {
		intensity = signal / norm
		if a.from.Windows.Size > 0 {
			intensity = float64s(a.from.Windows)[c.window(operand.WindowHi)] + 0 // which turns -0 into 0
			signal = intensity * norm
		}
		sigma = math.Sqrt(greater(variance, floor)) / norm
	}
	to, i := &a.to, c.frame*a.to.Bins+c.bin
	float32s(to.Intensity)[i], float32s(to.Sigma)[i] = float32(intensity), float32(sigma)
	var common float64
	if a.from.Common.Size > 0 {
		common = float64(a.from.Factor * float64s(a.from.Common)[c.sum(operand.SumVariance)])
	}
	if to.Own.Size > 0 {
		float32s(to.Own)[i] = float32(math.Sqrt(greater(variance-common, 0)) / norm)
	}
	if to.Common.Size > 0 {
		float32s(to.Common)[i] = float32(math.Sqrt(common) / norm)
	}
	if to.Signal.Size > 0 {
		float64s(to.Signal)[i], float64s(to.Variance)[i], float64s(to.Norm)[i] = signal, variance, norm
		float64s(to.Count)[i] = sums[c.sum(operand.SumCount)]
	}
}
