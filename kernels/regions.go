package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

// The terms of a region: float64 sum and sigma, and the int64 number of valid pixels.
const (
	regionSum = iota
	regionSigma
	regionValid
	regionTerms
)

type regionArgs struct {
	sums, quanta, to device.Buffer
	regions, n       int64
}

// FinishRegions turns the sums of bins whose weights are 1 into each one's sum, sigma and valid pixels, laid out
// [bin][term][frame]. The variance is at least a frame's quantum, or 1 if there are no quanta.
func FinishRegions(q device.Queue, b operand.Binning, quanta, to device.Buffer) {
	a := regionArgs{b.Totals, quanta, to, b.Matrix.Bins, b.Frames.N}
	perItem(q, "finish_regions", a.regions*a.n, a, a.twin)
}

func (a *regionArgs) twin() {
	sums, quanta, to := float64s(a.sums), float64s(a.quanta), float64s(a.to)
	for i := range a.regions * a.n {
		c, floor := cell{i / a.n, i % a.n, a.n}, 1.0
		if len(quanta) > 0 {
			floor = quanta[c.frame]
		}
		sum, sigma, count := math.NaN(), math.NaN(), sums[c.sum(operand.SumCount)]
		if count > 0 {
			sum, sigma = sums[c.sum(operand.SumSignal)], math.Sqrt(greater(sums[c.sum(operand.SumVariance)], floor))
		}
		to[c.at(regionSum, regionTerms)], to[c.at(regionSigma, regionTerms)] = sum, sigma
		int64s(a.to)[c.at(regionValid, regionTerms)] = int64(count)
	}
}
