package portable

import "math"

// π/2 as a sum of three float64 values.
const (
	halfPi1 = 0x1.921fb54442d18p+00
	halfPi2 = 0x1.1a62633145c07p-54
	halfPi3 = -0x1.f1976b7ed8fbcp-110
)

// largestAngle is where the reduction to a quadrant stops being accurate.
const largestAngle = 1 << 45

// Taylor series in x², past their leading terms, long enough for |x| ≤ π/4.
var (
	sinSeries = []float64{
		1. / 355687428096000, -1. / 1307674368000, 1. / 6227020800, -1. / 39916800,
		1. / 362880, -1. / 5040, 1. / 120, -1. / 6,
	}
	cosSeries = []float64{
		1. / 20922789888000, -1. / 87178291200, 1. / 479001600, -1. / 3628800,
		1. / 40320, -1. / 720, 1. / 24, -1. / 2,
	}
)

// Sin is the sine of x radians. Beyond ±2⁴⁵ it is still reproducible, but no longer accurate.
func Sin(x float64) float64 {
	if x == 0 {
		return x
	}
	return turnedSin(x, 0)
}

// Cos is the cosine of x radians, with the same limit as Sin.
func Cos(x float64) float64 {
	return turnedSin(x, 1)
}

// turnedSin is sin(x + quarters×π/2).
func turnedSin(x float64, quarters int64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return math.NaN()
	}
	if math.Abs(x) > largestAngle {
		x = math.Mod(x, 2*math.Pi)
	}
	k := math.RoundToEven(float64(x * (2 / math.Pi)))
	r := math.FMA(-k, halfPi3, math.FMA(-k, halfPi2, math.FMA(-k, halfPi1, x)))
	square := float64(r * r)
	quarters += int64(k)
	var value float64
	if quarters&1 == 0 {
		value = r + float64(r*float64(square*polynomial(square, sinSeries)))
	} else {
		value = 1 + float64(square*polynomial(square, cosSeries))
	}
	if quarters&2 != 0 {
		return -value
	}
	return value
}

// sixteenths holds atan(k/16).
var sixteenths = [17]float64{
	0.0, 0.06241880999595735, 0.12435499454676144, 0.18534794999569476,
	0.24497866312686414, 0.3028848683749714, 0.35877067027057225, 0.4124104415973873,
	0.4636476090008061, 0.5123894603107377, 0.5585993153435624, 0.6022873461349642,
	0.6435011087932844, 0.6823165548747481, 0.7188299996216245, 0.7531512809621944,
	0.7853981633974483,
}

// atanUnit is the arctangent of x in [0, 1]: that of the sixteenth below x, plus a short series for the angle between them.
func atanUnit(x float64) float64 {
	k := int(x * 16)
	node := float64(float64(k) / 16)
	t := (x - node) / (1 + float64(x*node))
	t2 := float64(t * t)
	t4 := float64(t2 * t2)
	// Pairs of terms are independent, which halves the chain of dependent operations.
	series := float64(t2*(1./13)) - 1./11
	series = float64(series*t4) + (float64(t2*(1./9)) - 1./7)
	series = float64(series*t4) + (float64(t2*(1./5)) - 1./3)
	return sixteenths[k] + (t + float64(float64(t*t2)*series))
}

// Atan is the arctangent of x, in radians.
func Atan(x float64) float64 {
	return Atan2(x, 1)
}

// Atan2 is the angle of the point (x, y), in [-π, π].
func Atan2(y, x float64) float64 {
	across, up := math.Abs(x), math.Abs(y)
	var angle float64
	switch {
	case up < across:
		angle = atanUnit(up / across)
	case up > across:
		angle = halfPi1 - (atanUnit(across/up) - halfPi2)
	case up != across:
		return math.NaN()
	case up != 0:
		angle = math.Pi / 4
	}
	if math.Signbit(x) {
		angle = 2*halfPi1 - (angle - 2*halfPi2)
	}
	return math.Copysign(angle, y)
}

// Asin is the arcsine of x, in radians.
func Asin(x float64) float64 {
	return Atan2(x, math.Sqrt(math.FMA(-x, x, 1)))
}
