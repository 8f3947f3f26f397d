// Package centre finds the beam centre from diffuse scatter, which depends on the scattering angle alone.
//
// Seen from a wrong centre, each sector's radial profile is shifted, and the shifts give the correction.
// Kernels sum the pixels into cells; this package fits those. Results have the same bits on every machine.
package centre

import (
	"fmt"
	"math"

	"jobrunner/internal/operand"
	"jobrunner/internal/portable"
)

// ClipRounds is how often the cells are measured to tell Bragg spots from their background.
const ClipRounds = 3

// Lengths are in pixels.
const (
	maxIterations = 25
	longestStep   = 50
	secondStart   = 100
	finestStep    = 0.01
	largestSigma  = 1
	// Noise alone gives the profile a slope, and with it a σ of about 0.8 ring widths whatever the counts.
	largestSigmaInRings = 0.25
	// A misfit beyond the noise is shared by neighbouring cells and does not average out. Up to here it tightens that limit.
	worstResidual = 10
)

// Band is a range of scattering angles, in radians.
type Band struct{ low, high float64 }

// NewBand holds the lattice spacings from the least to the greatest, in the unit of the wavelength.
// It fails if the wavelength is too long to reach the least.
func NewBand(wavelength float64, spacings [2]float64) (Band, error) {
	if wavelength >= 2*spacings[0] {
		return Band{}, fmt.Errorf("a wavelength of %.4g Å does not reach a spacing of %g Å; raise d_spacing", wavelength, spacings[0])
	}
	return Band{2 * portable.Asin(wavelength/(2*spacings[1])), 2 * portable.Asin(wavelength/(2*spacings[0]))}, nil
}

func (b Band) ringWidth() float64 { return float64((b.high - b.low) / operand.Rings) }

// EdgeCount is the length of Edges.
const EdgeCount = operand.Rings + 1 + operand.Sectors/2 + 1

// Edges is the table of operand.Polar.
func (b Band) Edges() (cosines []float64) {
	for ring := range operand.Rings + 1 {
		cosines = append(cosines, portable.Cos(b.low+float64(float64(ring)*b.ringWidth())))
	}
	for sector := range operand.Sectors/2 + 1 {
		cosines = append(cosines, portable.Cos(float64(sector)*(2*math.Pi/operand.Sectors)))
	}
	return cosines
}

// Result is where a search ended. Sigma and Residual are NaN if there was nothing to fit.
type Result struct {
	Shift      [2]float64 // from the start, in columns and rows
	Sigma      float64    // of the distance from the true centre
	Residual   float64    // the cells' misfit, in units of their noise
	Iterations int
	Refusal    string // why it cannot be trusted; empty if it can
}

// Refused is the result where there can be no search.
func Refused(reason string) Result {
	return Result{Sigma: math.NaN(), Residual: math.NaN(), Refusal: reason}
}

// Measure gives the cells as seen from a centre that is so many columns and rows from the start.
type Measure func(shift [2]float64) ([]operand.Cell, error)

// Find searches for the centre. It fails only if measure does.
func Find(band Band, measure Measure) (Result, error) { return search{fullModel, band, measure}.find() }

type search struct {
	model
	band    Band
	measure Measure
}

func (s search) fitAt(shift vector) (solution, error) {
	cells, err := s.measure(shift)
	if err != nil {
		return solution{}, err
	}
	return s.fit(cells, s.band.ringWidth()), nil
}

// find tries again if the search runs off. From beyond the ring's flank, the fit leads straight away from the centre.
func (s search) find() (Result, error) {
	first, err := s.descend(vector{})
	way := vector(first.Shift)
	if ranOff := way.length() > secondStart; err != nil || first.Refusal == "" || !ranOff {
		return first, err
	}
	second, err := s.descend(vector{}.plus(way, -secondStart/way.length()))
	second.Iterations += first.Iterations
	return second, err
}

func (s search) descend(start vector) (Result, error) {
	r, previous := Result{Shift: start}, vector{}
	for stride := 1.0; r.Iterations < maxIterations; {
		found, err := s.fitAt(r.Shift)
		if err != nil || found.failure != "" {
			r.Sigma, r.Residual, r.Refusal = math.NaN(), math.NaN(), found.failure
			return r, err
		}
		stride, previous = found.stride(stride, previous), found.step
		r.Shift = vector(r.Shift).plus(found.step, stride*min(1, longestStep/found.step.length()))
		r.Sigma, r.Residual, r.Iterations = found.sigma, found.residual, r.Iterations+1
		if found.step.length() < max(finestStep, found.sigma/4) {
			return s.judge(r, found)
		}
	}
	r.Refusal = fmt.Sprintf("the centre still moved after %d iterations; start nearer to it", maxIterations)
	return r, nil
}

// stride is the share of the step to take. It halves when steps swing to and fro, and passes 1 only while short steps
// creep one way, as they do where a feature is narrower than a ring.
func (s solution) stride(last float64, previous vector) float64 {
	switch along, short := s.step.dot(previous), s.step.length() < s.ringPixels/8; {
	case along < 0:
		return min(last, longestStride(short)) / 2
	case short && along > previous.dot(previous)/2:
		return min(2*last, longestStride(short))
	default:
		return min(max(last, min(1, last*1.5)), longestStride(short))
	}
}

func longestStride(short bool) float64 {
	if short {
		return 8
	}
	return 1
}

// judge puts a centre on which the search has settled to the test: from half a ring away, the fit should lead back to it.
// If it leads only a small part of the way, the image fixes the centre that much less well than the model claims.
func (s search) judge(r Result, found solution) (Result, error) {
	if r.Refusal = found.doubt(); r.Refusal != "" {
		return r, nil
	}
	away := vector{}.plus(vector{0.8, 0.6}, found.ringPixels/2)
	back, err := s.fitAt(vector(r.Shift).plus(away, 1))
	if pull := -back.step.dot(away) / away.dot(away); pull < 0.5 {
		found.sigma /= max(pull, 1e-3)
	}
	r.Sigma, r.Refusal = found.sigma, found.doubt()
	return r, err
}

// doubt says why a solution is not to be trusted.
func (s solution) doubt() string {
	const remedy = "it needs more counts, a nearer start, or a d_spacing that holds a broad ring"
	switch {
	case s.sigma > largestSigma:
		return fmt.Sprintf("sigma is %.3g pixels, above the limit of %d; %s", s.sigma, largestSigma, remedy)
	case s.sigma*min(max(s.residual, 1), worstResidual) > largestSigmaInRings*s.ringPixels:
		return fmt.Sprintf("sigma is %.2g pixels and the residual %.2g, as a false centre can give with rings %.2g pixels wide; %s",
			s.sigma, s.residual, s.ringPixels, remedy)
	}
	return ""
}

type vector [2]float64

func (v vector) dot(w vector) float64 { return float64(v[0]*w[0]) + float64(v[1]*w[1]) }
func (v vector) length() float64      { return math.Sqrt(v.dot(v)) }

// plus is v + k·w.
func (v vector) plus(w vector, k float64) vector {
	return vector{v[0] + float64(k*w[0]), v[1] + float64(k*w[1])}
}
