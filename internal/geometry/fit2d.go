package geometry

import (
	"fmt"
	"math"

	"jobrunner/internal/portable"
)

// Radians converts an angle from degrees.
func Radians(degrees float64) float64 {
	return float64(degrees / 180 * math.Pi)
}

// FromBeamCentre is an untilted detector, as frame headers describe it. The beam meets it at column x and
// row y, in pixels from the outer corner of the first pixel, so that pixel's centre is at 0.5, 0.5.
func FromBeamCentre(d Detector, distance, x, y, wavelength float64) (Geometry, error) {
	g := Geometry{Detector: d, Distance: distance, Poni1: float64(y * d.Pixel1), Poni2: float64(x * d.Pixel2), Wavelength: wavelength}
	return g, g.Validate()
}

// Fit2D is a calibration in the numbers and units of that program.
type Fit2D struct {
	// DistanceMM is along the beam.
	DistanceMM float64
	// CentreX and CentreY are where the beam meets the detector, as for FromBeamCentre.
	CentreX, CentreY float64
	// Tilt and TiltPlaneRotation are in degrees.
	Tilt, TiltPlaneRotation float64
}

// Geometry converts the calibration as pyFAI does, Rot3 included.
func (f Fit2D) Geometry(d Detector, wavelength float64) (Geometry, error) {
	if !(math.Abs(f.Tilt) < 90) {
		return Geometry{}, fmt.Errorf("the tilt is %g°: it must be between -90° and 90°", f.Tilt)
	}
	direct := f.DistanceMM / 1000
	g, err := FromBeamCentre(d, direct, f.CentreX, f.CentreY, wavelength)
	if err != nil {
		return Geometry{}, err
	}
	sinTilt, cosTilt := sinCos(Radians(f.Tilt))
	sinPlane, cosPlane := sinCos(Radians(f.TiltPlaneRotation))
	along1, along2 := float64(sinTilt*sinPlane), float64(sinTilt*cosPlane)
	g.Distance = float64(direct * cosTilt)
	g.Poni1 -= float64(direct * along1)
	g.Poni2 -= float64(direct * along2)
	g.Rot1 = -portable.Atan(along2 / cosTilt)
	g.Rot2 = portable.Asin(along1)
	g.Rot3 = portable.Asin((cosTilt - 1) * cosPlane * sinPlane / portable.Cos(g.Rot2))
	return g, g.Validate()
}

func sinCos(angle float64) (sin, cos float64) {
	return portable.Sin(angle), portable.Cos(angle)
}
