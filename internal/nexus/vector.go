package nexus

import (
	"math"

	"jobrunner/internal/portable"
)

// Vector is a place or direction, in metres, with z along the beam.
type Vector [3]float64

func (a Vector) plus(b Vector) Vector { return Vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// Minus is the way from b to a.
func (a Vector) Minus(b Vector) Vector { return Vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Length is the Euclidean norm.
func (a Vector) Length() float64 { return math.Sqrt(a.dot(a)) }

func (a Vector) times(k float64) Vector {
	return Vector{float64(a[0] * k), float64(a[1] * k), float64(a[2] * k)}
}

func (a Vector) dot(b Vector) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2])
}

// Cross is the vector product.
func (a Vector) Cross(b Vector) (c Vector) {
	for i := range c {
		j, k := (i+1)%3, (i+2)%3
		c[i] = float64(a[j]*b[k]) - float64(a[k]*b[j])
	}
	return c
}

// AngleTo keeps its precision near 0 and π, where an arccosine does not.
func (a Vector) AngleTo(b Vector) float64 { return portable.Atan2(a.Cross(b).Length(), a.dot(b)) }

// step turns a point about an axis through the origin, and then shifts it.
type step struct {
	axis, shift Vector
	sin, cos    float64
}

// Chain takes a point from a component's frame to the laboratory's.
type Chain []step

// Apply moves a point.
func (c Chain) Apply(p Vector) Vector {
	for _, s := range c {
		along := s.axis.times(s.axis.dot(p) * (1 - s.cos))
		p = p.times(s.cos).plus(s.axis.Cross(p).times(s.sin)).plus(along).plus(s.shift)
	}
	return p
}
