package portable

import "math"

// ln 2 in two parts. The first is short, so that its product with any exponent is exact.
const (
	ln2High = 0x1.62e42fefp-1
	ln2Low  = math.Ln2 - ln2High
)

var (
	// (eˣ − 1 − x)/x², long enough for |x| ≤ ln(2)/2.
	expSeries = []float64{
		1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320,
		1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2,
	}
	// (2 atanh s − 2s − 2s³/3)/s⁵ in s², long enough for |s| ≤ 0.172.
	logSeries = []float64{2. / 25, 2. / 23, 2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5}
)

// Exp is eˣ.
func Exp(x float64) float64 {
	return expOfSum(x, 0)
}

// expOfSum is e^(x+rest), for a rest that is far smaller than x.
func expOfSum(x, rest float64) float64 {
	switch {
	case math.IsNaN(x):
		return math.NaN()
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	}
	k := math.RoundToEven(float64(x * math.Log2E))
	r := (x - float64(k*ln2High)) + (rest - float64(k*ln2Low))
	return math.Ldexp(1+(r+float64(float64(r*r)*polynomial(r, expSeries))), int(k))
}

// Log is the natural logarithm of x.
func Log(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case math.IsInf(x, 1):
		return x
	case !(x > 0):
		return math.NaN()
	}
	value, _ := logAsSum(x)
	return value
}

// logAsSum is ln x, for positive finite x, to about 64 bits. Pow needs the extra ones, as y magnifies their error.
// With x = m×2ᵏ and s = (m−1)/(m+1), ln x = k ln 2 + 2 atanh s.
func logAsSum(x float64) (value, rest float64) {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	divisor, divisorRest := exactSum(m, 1)
	s := (m - 1) / divisor
	sRest := (math.FMA(-s, divisor, m-1) - float64(s*divisorRest)) / divisor

	square, squareRest := exactProduct(s, s)
	cube, cubeRest := exactProduct(square, s)
	third := cube / 1.5
	thirdRest := (math.FMA(-third, 1.5, cube) + cubeRest + float64(squareRest*s)) / 1.5
	tail := float64(float64(cube*square) * polynomial(square, logSeries))

	value, rest1 := exactSum(s+s, third)
	value, rest2 := exactSum(float64(float64(k)*ln2High), value)
	small := float64(float64(k)*ln2Low) + thirdRest + (sRest+sRest)/(1-square)
	return exactSum(value, rest1+rest2+small+tail)
}

// Pow is xʸ.
func Pow(x, y float64) float64 {
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) || math.IsInf(y, 0) || math.IsNaN(y) {
		return math.Pow(x, y) // 0, 1, infinity or NaN, by rule and not by arithmetic
	}
	sign := 1.0
	if x < 0 {
		if y != math.Floor(y) {
			return math.NaN()
		}
		if math.Mod(y, 2) != 0 {
			sign = -1
		}
	}
	log, logRest := logAsSum(math.Abs(x))
	exponent, rest := exactProduct(y, log)
	return math.Copysign(expOfSum(exponent, rest+float64(y*logRest)), sign)
}
