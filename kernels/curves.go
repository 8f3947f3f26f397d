package kernels

import (
	"math"

	"jobrunner/internal/operand"
)

// curvesView is operand.Curves on the CPU.
type curvesView struct {
	intensity, sigma              []float32
	signal, variance, norm, count []float64
	own, common                   plane[float32]
}

func viewCurves(c operand.Curves) *curvesView {
	return &curvesView{
		float32s(c.Intensity), float32s(c.Sigma), float64s(c.Signal), float64s(c.Variance), float64s(c.Norm), float64s(c.Count),
		float32s(c.Own), float32s(c.Common),
	}
}

func (v *curvesView) load(i int64) reading {
	r := reading{value: float64(v.intensity[i]), common: v.common.at(i)}
	r.stated = greater(square(float64(v.sigma[i]))-square(r.common), 0)
	if r.own = r.stated; len(v.own) > 0 {
		r.own = square(float64(v.own[i]))
	}
	return r
}

func (v *curvesView) store(i int64, r reading) {
	v.intensity[i], v.sigma[i] = float32(r.value), float32(math.Sqrt(r.stated+square(r.common)))
	v.own.set(i, math.Sqrt(r.own))
	v.common.set(i, r.common)
}
