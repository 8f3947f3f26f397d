package centre

import (
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/operand"
)

const (
	leastPixels  = 20 // in a cell
	leastCells   = 6  // in a ring
	leastRings   = 10
	alternations = 5
	// sigmaPerMedian turns the median absolute value of normal noise into its standard deviation.
	sigmaPerMedian = 1.4826
	// halfWeightAt is the misfit, in standard deviations, at which a cell keeps half of its weight.
	// The weight falls with its fourth power, so that plain noise costs almost none and a shadow nearly all.
	halfWeightAt = 3
	// sharpAt is the difference between the profile's wide and narrow slopes, in standard deviations, that noise does not explain.
	sharpAt = 4
)

// model explains a cell's mean as its sector's gain times its ring's profile, shifted.
type model struct {
	gains  bool // absorb shadows and absorption
	solves int  // each but the first with less weight on the cells that did not fit
}

var fullModel = model{gains: true, solves: 5}

// solution is the step to the centre that one set of cells suggests.
type solution struct {
	step                        vector
	sigma, residual, ringPixels float64
	failure                     string // why there is none
}

type cell struct {
	ring, sector   int
	mean, variance float64
	slope          vector // of the angle, as the centre moves
	prior, weight  float64
	response       vector // of the mean, as the centre moves
}

type fit struct {
	model
	cells, inner []*cell // the inner ones have two rings on either side, for the profile's slope
	profile      [operand.Rings]float64
	gain         [operand.Sectors]float64
}

func (m model) fit(sums []operand.Cell, ringWidth float64) (s solution) {
	f := fit{model: m}
	if rings := f.admit(sums); rings < leastRings {
		return solution{failure: fmt.Sprintf("%d of the %d rings have enough usable pixels, and %d are needed; check the mask, and that the detector covers d_spacing",
			rings, operand.Rings, leastRings)}
	}
	for sector := range f.gain {
		f.gain[sector] = 1
	}
	for range m.solves {
		f.factorize()
		f.differentiate(ringWidth)
		var variance float64
		if s.step, variance = f.solve(); !(variance > 0 && variance+s.step.length() < math.Inf(1)) {
			return solution{failure: "the image has no feature that fixes the centre; choose a d_spacing that holds a ring"}
		}
		s.residual = f.reweight(s.step)
		s.sigma = s.residual * math.Sqrt(variance)
	}
	s.ringPixels = ringWidth / medianOf(f.cells, func(c *cell) float64 { return c.slope.length() })
	return s
}

// admit keeps the cells and rings that have enough pixels, and counts those rings.
func (f *fit) admit(sums []operand.Cell) (rings int) {
	var kept [operand.Rings]bool
	for ring := range operand.Rings {
		var cells []*cell
		for sector, sum := range sums[ring*operand.Sectors:][:operand.Sectors] {
			if mean := sum.Sum / sum.Count; sum.Count >= leastPixels {
				variance := sum.Squares/sum.Count - float64(mean*mean)
				cells = append(cells, &cell{ring: ring, sector: sector, mean: mean, variance: variance, slope: sum.Slope, prior: sum.Count})
			}
		}
		if len(cells) < leastCells {
			continue
		}
		variance := max(medianOf(cells, func(c *cell) float64 { return c.variance }), 1e-12)
		for _, c := range cells {
			c.prior /= variance
			c.weight = c.prior
		}
		f.cells, kept[ring], rings = append(f.cells, cells...), true, rings+1
	}
	for _, c := range f.cells {
		if c.ring >= 2 && c.ring < operand.Rings-2 && !slices.Contains(kept[c.ring-2:c.ring+3], false) {
			f.inner = append(f.inner, c)
		}
	}
	return rings
}

// regress gives, for each ring or sector, the multiple of the basis that best explains the value in its cells.
func regress(cells []*cell, term func(*cell) (group int, basis, value float64)) (multiples [operand.Rings]float64) {
	var squares [operand.Rings]float64
	for _, c := range cells {
		group, basis, value := term(c)
		multiples[group] += float64(c.weight * basis * value)
		squares[group] += float64(c.weight * basis * basis)
	}
	for group, square := range squares {
		if square > 0 {
			multiples[group] /= square
		}
	}
	return multiples
}

func (f *fit) factorize() {
	for range alternations {
		f.profile = regress(f.cells, func(c *cell) (int, float64, float64) { return c.ring, f.gain[c.sector], c.mean })
		if f.gains {
			gains := regress(f.cells, func(c *cell) (int, float64, float64) { return c.sector, f.profile[c.ring], c.mean })
			copy(f.gain[:], gains[:])
		}
	}
}

// differentiate sets each cell's response, less what a change of profile or gains could explain as well.
func (f *fit) differentiate(ringWidth float64) {
	var precision [operand.Rings]float64
	for _, c := range f.cells {
		precision[c.ring] += float64(c.weight * f.gain[c.sector] * f.gain[c.sector])
	}
	for _, c := range f.inner {
		gradient := rise(f.profile[c.ring-2:], precision[c.ring-2:]) / ringWidth
		c.response = vector{}.plus(c.slope, f.gain[c.sector]*gradient)
	}
	for range alternations {
		f.project(func(c *cell) (int, float64) { return c.ring, f.gain[c.sector] })
		if f.gains {
			f.project(func(c *cell) (int, float64) { return c.sector, f.profile[c.ring] })
		}
	}
}

// rise is the slope, per ring, at the middle of five values of the profile, given their inverse variances.
// A line through all five has the least noise, but would give the level ground beside a sharp peak a slope.
// There the middle three give it, and it is at most twice that of the flatter side.
func rise(p, precision []float64) float64 {
	wide, narrow := (float64(2*(p[4]-p[0]))+p[3]-p[1])/10, float64((p[3]-p[1])/2)
	variance := (1/precision[0] + 4/precision[1] + 4/precision[3] + 1/precision[4]) / 25
	if (wide-narrow)*(wide-narrow) <= sharpAt*sharpAt*variance {
		return wide
	}
	return math.Copysign(min(math.Abs(narrow), 2*math.Abs(p[2]-p[1]), 2*math.Abs(p[3]-p[2])), narrow)
}

func (f *fit) project(onto func(*cell) (group int, basis float64)) {
	for axis := range 2 {
		multiples := regress(f.inner, func(c *cell) (int, float64, float64) {
			group, basis := onto(c)
			return group, basis, c.response[axis]
		})
		for _, c := range f.inner {
			group, basis := onto(c)
			c.response[axis] -= float64(basis * multiples[group])
		}
	}
}

func (f *fit) misfit(c *cell) float64 { return c.mean - float64(f.gain[c.sector]*f.profile[c.ring]) }

// solve is weighted least squares. The variance is the sum of both axes', and not positive or finite if it is singular.
func (f *fit) solve() (step vector, variance float64) {
	var first, second, right vector
	for _, c := range f.inner {
		first, second = first.plus(c.response, c.weight*c.response[0]), second.plus(c.response, c.weight*c.response[1])
		right = right.plus(c.response, c.weight*f.misfit(c))
	}
	upper, lower := vector{second[1], -first[1]}, vector{-second[0], first[0]} // the rows of the adjugate
	determinant := upper.dot(vector{first[0], second[0]})
	return vector{upper.dot(right) / determinant, lower.dot(right) / determinant}, (first[0] + second[1]) / determinant
}

// reweight gives the robust scale of what the step leaves unexplained, and lowers the weight of cells far beyond it.
func (f *fit) reweight(step vector) (scale float64) {
	left := func(c *cell) float64 { return math.Abs(f.misfit(c)-c.response.dot(step)) * math.Sqrt(c.prior) }
	scale = max(sigmaPerMedian*medianOf(f.inner, left), 1e-9)
	for _, c := range f.inner {
		z := left(c) / (halfWeightAt * scale)
		c.weight = c.prior / (1 + float64(z*z*z*z))
	}
	return scale
}

func medianOf(cells []*cell, value func(*cell) float64) float64 {
	values := make([]float64, len(cells))
	for i, c := range cells {
		values[i] = value(c)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
