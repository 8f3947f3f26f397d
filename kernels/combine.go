package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

type combineArgs struct {
	a, b, to         operand.Curves
	weightA, weightB float64
}

// Combine adds the sums of two detectors' curves, each normalisation times its weight, and divides them anew.
// The variance has the lesser of their floors. All three have sums, and to may be a.
func Combine(q device.Queue, a, b operand.Curves, weightA, weightB float64, to operand.Curves) {
	args := combineArgs{a, b, to, weightA, weightB}
	perItem(q, "combine", to.N*to.Bins, args, args.twin)
}

// variances are those of a bin's signal: with its floor, and of the common noise alone.
func (v *curvesView) variances(i int64) (floored, shared float64) {
	if v.norm[i] > 0 {
		return square(float64(v.sigma[i]) * v.norm[i]), square(v.common.at(i) * v.norm[i])
	}
	return math.Inf(1), 0
}

func (c *combineArgs) twin() {
	a, b, to, nan := viewCurves(c.a), viewCurves(c.b), viewCurves(c.to), math.NaN()
	for i := range c.to.N * c.to.Bins {
		signal, variance, count := a.signal[i]+b.signal[i], a.variance[i]+b.variance[i], a.count[i]+b.count[i]
		norm, r := float64(c.weightA*a.norm[i])+float64(c.weightB*b.norm[i]), reading{nan, nan, nan, nan}
		if norm > 0 {
			flooredA, sharedA := a.variances(i)
			flooredB, sharedB := b.variances(i)
			common, stated := sharedA+sharedB, greater(variance, lesser(flooredA, flooredB))
			r = reading{signal / norm, greater(variance-common, 0) / square(norm), greater(stated-common, 0) / square(norm), math.Sqrt(common) / norm}
		}
		to.store(i, r)
		to.signal[i], to.variance[i], to.norm[i], to.count[i] = signal, variance, norm, count
	}
}
