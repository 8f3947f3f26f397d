package main

import (
	"cmp"
	"fmt"

	"jobrunner/internal/portable"
	"jobrunner/internal/testscan"
)

// writeDrift records water three times, while the beam moves by 1.5 columns and -1 row from one scan to the next.
// The calibration is that of the first.
func writeDrift(folder string) (err error) {
	water := func(_ int, q float64) float64 {
		z := (q - 19.5) / 3
		return 4 + float64(16*portable.Exp(-z*z/2))
	}
	for _, scan := range []float64{2, 1, 0} {
		b := beamline{height: 288, width: 288, stopRadius: 14, Geometry: testscan.Geometry{
			Description: "Photon counter", Distance: 0.06, PixelSize: 172e-6, Wavelength: 1, BeamX: 140.5 + float64(1.5*scan), BeamY: 150.5 - scan, CountTime: 1,
		}}
		if err = cmp.Or(err, b.open(folder)); err == nil {
			err = b.scan(fmt.Sprint("water", scan+1), testscan.Scan{Frames: 1}, water)
		}
	}
	return err
}
