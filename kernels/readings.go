package kernels

import (
	"math"

	"jobrunner/internal/operand"
)

func square(x float64) float64 { return float64(x * x) }

// reading is a pixel or bin of one record.
type reading struct {
	value  float64
	own    float64 // the variance of the noise that no other record shares
	stated float64 // the same with a curve's floor
	common float64 // the sigma of the noise that all records share
}

// total is readings added up in the order of their records.
type total struct{ value, count, own, stated, common float64 }

func (t *total) add(r reading) {
	if !math.IsNaN(r.value) {
		t.value += r.value
		t.count++
		t.own += r.own
		t.stated += r.stated
		t.common += r.common
	}
}

// mean is NaN without readings. Its floor is that of one reading: if each kept its own, weak data would seem far noisier.
func (t *total) mean() reading {
	squared := square(t.count)
	return reading{t.value / t.count, t.own / squared, greater(t.own, t.stated/t.count) / squared, t.common / t.count}
}

// plane is values that may be left out, and then read as 0.
type plane[T float32 | float64] []T

func (p plane[T]) at(i int64) float64 {
	if len(p) == 0 {
		return 0
	}
	return float64(p[i])
}

func (p plane[T]) set(i int64, value float64) {
	if len(p) > 0 {
		p[i] = T(value)
	}
}

// totalsView is operand.Totals on the CPU.
type totalsView struct {
	value, count, own []float64
	stated, common    plane[float64]
}

func viewTotals(t operand.Totals) *totalsView {
	return &totalsView{float64s(t.Value), float64s(t.Count), float64s(t.Own), float64s(t.Stated), float64s(t.Common)}
}

func (v *totalsView) load(i int64) total {
	return total{v.value[i], v.count[i], v.own[i], v.stated.at(i), v.common.at(i)}
}

func (v *totalsView) store(i int64, t total) {
	v.value[i], v.count[i], v.own[i] = t.value, t.count, t.own
	v.stated.set(i, t.stated)
	v.common.set(i, t.common)
}
