package main

import (
	"cmp"
	"math"

	"jobrunner/internal/portable"
	"jobrunner/internal/testscan"
)

// crystal is a cubic powder: its lattice constant in nm, and the heights of its rings by h² + k² + l².
type crystal struct {
	lattice float64
	heights []float64
}

var (
	lab6    = crystal{0.4156826, []float64{1: 0.6, 1, 0.45, 0.25, 0.5, 0.28, 0, 0.1, 0.28, 0.2, 0.14, 0.03, 0.08, 0.16}}
	silicon = crystal{0.5431144, []float64{3: 1, 8: 0.55, 11: 0.3}}
)

// rings is the intensity at q, of Gaussian rings with the given standard deviation.
func (c crystal) rings(q, width float64) (sum float64) {
	for n, height := range c.heights {
		if z := (q - 2*math.Pi*math.Sqrt(float64(n))/c.lattice) / width; math.Abs(z) < 6 {
			sum += float64(height * portable.Exp(-z*z/2))
		}
	}
	return sum
}

// writePowder records LaB6 at rest, and while its lattice grows by 0.1% with each frame.
func writePowder(folder string) error {
	const background, peak, width = 0.2, 60, 0.12
	b := beamline{model: "Eiger2_250k", height: 512, width: 512, stopRadius: 20, Geometry: testscan.Geometry{
		Description: "Dectris EIGER2 Si 250K", Distance: 0.04, PixelSize: 75e-6, Wavelength: 0.7293, BeamX: 200, BeamY: 230, CountTime: 0.1,
	}}
	if err := b.open(folder); err != nil {
		return err
	}
	growing := func(perFrame float64) func(int, float64) float64 {
		return func(frame int, q float64) float64 {
			grown := crystal{lab6.lattice * (1 + float64(perFrame*float64(frame))), lab6.heights}
			return background + float64(peak*grown.rings(q, width))
		}
	}
	return cmp.Or(
		b.scan("lab6", testscan.Scan{Frames: 2}, growing(0)),
		b.scan("lab6_heating", testscan.Scan{Frames: 3, FramesPerFile: 2}, growing(0.001)))
}
