package geometry

import (
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/portable"
)

// Unit is a measure of how far a pixel is from the beam, by pyFAI's name for it.
type Unit string

// The radial units: momentum transfer, scattering angle, distance from the beam, and lattice spacing.
const (
	QPerNanometre   Unit = "q_nm^-1"
	QPerAngstrom    Unit = "q_A^-1"
	TwoThetaDegrees Unit = "2th_deg"
	TwoThetaRadians Unit = "2th_rad"
	RMillimetres    Unit = "r_mm"
	DNanometres     Unit = "d_nm"
	DAngstroms      Unit = "d_A"
)

// Units lists them all, the usual one first.
var Units = []Unit{QPerNanometre, QPerAngstrom, TwoThetaDegrees, TwoThetaRadians, RMillimetres, DNanometres, DAngstroms}

// NeedsWavelength is false for angles and lengths on the detector.
func (u Unit) NeedsWavelength() bool {
	return u != TwoThetaDegrees && u != TwoThetaRadians && u != RMillimetres
}

// measure writes the radial value of each point.
type measure func(values []float64, points []point)

func (u Unit) measure(wavelength float64) (measure, error) {
	if !slices.Contains(Units, u) {
		return nil, fmt.Errorf("the unit %q is unknown: use one of %v", u, Units)
	}
	switch u {
	case TwoThetaDegrees:
		return scatteringAngle(180 / math.Pi), nil
	case TwoThetaRadians:
		return scatteringAngle(1), nil
	case RMillimetres:
		return millimetresFromBeam, nil
	case QPerAngstrom, DAngstroms:
		wavelength *= 1e10
	default:
		wavelength *= 1e9
	}
	if wavelength == 0 {
		return nil, fmt.Errorf("the unit %s needs a wavelength and the geometry has none: give one, or use %s", u, TwoThetaDegrees)
	}
	if u == DNanometres || u == DAngstroms {
		return latticeSpacing(wavelength / 2), nil
	}
	return momentumTransfer(4 * math.Pi / wavelength), nil
}

func scatteringAngle(perRadian float64) measure {
	return func(values []float64, points []point) {
		for i := range points {
			values[i] = float64(perRadian * portable.Atan2(math.Sqrt(points[i].offAxisSquared()), points[i].z))
		}
	}
}

func millimetresFromBeam(values []float64, points []point) {
	for i := range points {
		values[i] = float64(1000 * math.Sqrt(points[i].offAxisSquared()))
	}
}

func momentumTransfer(greatest float64) measure {
	return func(values []float64, points []point) {
		for i := range points {
			values[i] = float64(greatest * points[i].sinTheta())
		}
	}
}

func latticeSpacing(least float64) measure {
	return func(values []float64, points []point) {
		for i := range points {
			values[i] = least / points[i].sinTheta()
		}
	}
}

func azimuths(values []float64, points []point) {
	for i := range points {
		values[i] = portable.Atan2(points[i].y, points[i].x)
	}
}

// point is a place in the laboratory: the sample is the origin, the beam runs along z, and y is up.
type point struct {
	x, y, z float64
	length  float64
}

func newPoint(x, y, z float64) point {
	return point{x, y, z, math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z))}
}

func (p *point) offAxisSquared() float64 {
	return float64(p.x*p.x) + float64(p.y*p.y)
}

// sinTheta is the sine of half the scattering angle: √((1 − cos 2θ)/2), rearranged so that nothing cancels.
func (p *point) sinTheta() float64 {
	above, below := p.length-p.z, p.length+p.length
	if p.z > 0 {
		above, below = p.offAxisSquared(), below*(p.length+p.z)
	}
	return math.Sqrt(above / below)
}
