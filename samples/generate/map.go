package main

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

// section is the sample as the beam meets it: LaB6 (#) set in silicon.
var section = []string{
	"..........",
	".####..##.",
	"...#...#..",
	"...#...#..",
	".#.#......",
	"..#.......",
}

// writeMap records a frame at each point of the section, row by row, with the motors' positions in mm.
func writeMap(folder string) error {
	const background, peak, width, stepsPerMM = 0.2, 30, 0.6, 20
	b := beamline{height: 64, width: 64, stopRadius: 3, Geometry: testscan.Geometry{
		Description: "Dectris EIGER2 Si 250K, binned", Distance: 0.07, PixelSize: 600e-6, Wavelength: 0.7293, BeamX: 32, BeamY: 32, CountTime: 0.01,
	}}
	if err := b.open(folder); err != nil {
		return err
	}
	var x, y []float64
	var phases []crystal
	for row, points := range section {
		for column, point := range points {
			x, y = append(x, float64(column)/stepsPerMM), append(y, float64(row)/stepsPerMM)
			phases = append(phases, map[rune]crystal{'#': lab6, '.': silicon}[point])
		}
	}
	scan := testscan.Scan{Frames: len(phases), Type: dtype.Uint16, Extra: map[string]any{"/entry/sample/x": x, "/entry/sample/y": y}}
	return b.scan("section", scan, func(frame int, q float64) float64 { return background + float64(peak*phases[frame].rings(q, width)) })
}
