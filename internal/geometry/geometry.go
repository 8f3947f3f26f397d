// Package geometry says where each pixel of a detector lies, seen from the sample, by pyFAI's conventions.
//
// Axis 1 is a frame's row number and axis 2 its column number. Lengths are in metres and angles
// in radians, unless a name or comment says otherwise. Results have the same bits on every machine.
package geometry

import (
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
)

// longestWavelength lets light scattering through, and stops a wavelength typed in Å or nm.
const longestWavelength = 1e-5

// Geometry places a detector. The PONI is the point of the detector's plane that is nearest to the sample.
type Geometry struct {
	Detector Detector
	// Distance is from the sample to the PONI, and Poni1 and Poni2 are from the detector's origin to it.
	Distance, Poni1, Poni2 float64
	// Rot1, Rot2 and Rot3 turn the detector about the vertical, the horizontal and the beam, in that order.
	Rot1, Rot2, Rot3 float64
	// Wavelength is 0 if unknown, which serves for units of angle and length.
	Wavelength float64
}

// Key is equal for geometries that give equal results, wherever they were read from.
type Key [16]byte

// Key identifies the geometry, for caching what is derived from it.
func (g Geometry) Key() Key {
	var pixels Key
	if g.Detector.pixels != nil {
		pixels = g.Detector.pixels.key
	}
	g.Detector.pixels, g.Detector.Name, g.Detector.File = nil, "", ""
	return xxh3.Hash128(fmt.Appendf(pixels[:], "%v", g)).Bytes()
}

// Validate reports the first value that no real set-up can have.
func (g Geometry) Validate() error {
	for _, value := range []float64{g.Distance, g.Poni1, g.Poni2, g.Rot1, g.Rot2, g.Rot3} {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return errors.New("the distance, centre and rotations must be finite numbers")
		}
	}
	if g.Distance <= 0 {
		return fmt.Errorf("the distance is %g m: it must be positive", g.Distance)
	}
	if !(g.Wavelength >= 0 && g.Wavelength < longestWavelength) {
		return fmt.Errorf("the wavelength is %g m: give it in metres, as in 1.54e-10", g.Wavelength)
	}
	return g.Detector.validate()
}
