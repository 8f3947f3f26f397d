// Package psf integrates a Moffat point-spread function over pixels, with the same bits on every machine.
package psf

import (
	"math"

	"jobrunner/internal/portable"
)

// Within these limits float64 holds the profile to better than the table's float32.
const (
	MinFWHM = 1e-6
	MaxFWHM = 1e6
	MaxBeta = 1e6
)

// Moffat is the profile (β − 1)/(πα²) · (1 + r²/α²)^−β, whose integral is 1. Lengths are in pixels.
type Moffat struct {
	fwhm, beta, alpha float64
	rule              []node
}

// node stands for two points of a Gauss-Legendre rule on [−1, 1], at ±at.
type node struct{ at, weight float64 }

var (
	fourPoints  = []node{{0.3399810435848563, 0.6521451548625461}, {0.8611363115940526, 0.3478548451374538}}
	eightPoints = []node{
		{0.1834346424956498, 0.3626837833783620}, {0.5255324099163290, 0.3137066458778873},
		{0.7966664774136267, 0.2223810344533745}, {0.9602898564975363, 0.1012285362903763},
	}
)

// NewMoffat needs a beta above 1, and both numbers within the limits.
func NewMoffat(fwhm, beta float64) *Moffat {
	m := &Moffat{fwhm, beta, fwhm / (2 * math.Sqrt(portable.Pow(2, 1/beta)-1)), fourPoints}
	if fwhm < 1.5 {
		m.rule = eightPoints
	}
	return m
}

// Radius is that beyond which the fraction tail of the flux lies.
func (m *Moffat) Radius(tail float64) float64 {
	return m.alpha * math.Sqrt(portable.Pow(tail, 1/(1-m.beta))-1)
}

// Pixel is the integral over the pixel whose centre is at x, y from the profile's.
func (m *Moffat) Pixel(x, y float64) float64 { return m.square(x, y, 0.5) }

// square is cut into four while it is near a core too narrow for the rule, which a FWHM of 0.5 or more never is.
func (m *Moffat) square(x, y, half float64) (sum float64) {
	sides := [...]float64{-1, 1}
	if half > m.fwhm && max(math.Abs(x), math.Abs(y)) < 4*half {
		for _, down := range sides {
			for _, across := range sides {
				sum += m.square(x+float64(across*half/2), y+float64(down*half/2), half/2)
			}
		}
		return sum
	}
	for _, row := range m.rule {
		for _, column := range m.rule {
			for corner := range 4 {
				u := (x + float64(sides[corner%2]*half*column.at)) / m.alpha
				v := (y + float64(sides[corner/2]*half*row.at)) / m.alpha
				sum += float64(row.weight * column.weight * portable.Pow(1+(float64(u*u)+float64(v*v)), -m.beta))
			}
		}
	}
	return float64(sum * (m.beta - 1) / math.Pi * (half / m.alpha) * (half / m.alpha))
}
