package main

import (
	"cmp"
	"fmt"

	"jobrunner/internal/portable"
	"jobrunner/internal/testscan"
)

const monitorPath = "/entry/instrument/i0/data"

// sphere is the form factor of a uniform sphere, which is 1 at q = 0.
func sphere(q, radius float64) float64 {
	x := float64(q * radius)
	amplitude := 3 * (portable.Sin(x) - float64(x*portable.Cos(x))) / (x * x * x)
	return amplitude * amplitude
}

// writeSAXS records two suspensions of spheres, each with its own buffer in the same capillary, in a beam that decays.
// Intensities are counts per pixel for a monitor of 1 and a thickness of 1 mm.
func writeSAXS(folder string) error {
	const forward = 2000
	b := beamline{height: 96, width: 128, stopRadius: 6, Geometry: testscan.Geometry{
		Description: "Dectris EIGER2 Si, region of interest", Distance: 0.3, PixelSize: 75e-6, Wavelength: 1, BeamX: 20, BeamY: 24, CountTime: 1,
	}}
	err := b.open(folder)
	sheet := []byte("job,sample,thickness,buffer\n")
	for _, s := range []struct {
		radius, thickness float64 // nm, mm
		buffer            string
		level             float64
	}{{5, 1.5, "water", 4}, {8, 1, "saline", 6}} {
		name := fmt.Sprintf("spheres_%gnm", s.radius)
		buffer := func(q float64) float64 { return s.thickness * (s.level + 0.5/(q*q)) }
		sample := func(q float64) float64 { return float64(buffer(q)) + float64(s.thickness*forward*sphere(q, s.radius)) }
		err = cmp.Or(err, b.monitored(name, 1.2, sample), b.monitored(s.buffer, 0.9, buffer))
		sheet = fmt.Appendf(sheet, "%s,spheres of radius %g nm,%g,%s_master.h5\n", name, s.radius, s.thickness, s.buffer)
	}
	return cmp.Or(err, b.write("samples.csv", sheet))
}

func (b *beamline) monitored(name string, flux float64, intensity func(q float64) float64) error {
	monitor := make([]float64, 6)
	for frame := range monitor {
		monitor[frame] = flux * float64(20-frame) / 20
	}
	return b.scan(name, testscan.Scan{Frames: len(monitor), Extra: map[string]any{monitorPath: monitor}},
		func(frame int, q float64) float64 { return monitor[frame] * intensity(q) })
}
