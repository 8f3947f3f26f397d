package main

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/portable"
	"jobrunner/internal/testevents"
)

// writeStar observes a star that flares, on a field of 64 × 64 pixels. Between the good times, particles swamp the camera.
func writeStar(folder string) error {
	const start, seconds, side, starX, starY, blur = 5e8, 1000, 64, 40.5, 22.5, 1.5
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1054, 0))
	var times []float64
	var xs, ys, energies []float32
	for second := range seconds {
		star, background := 5.0, 2.0
		if second >= 600 && second < 700 {
			star = 20
		}
		if second >= 230 && second < 420 {
			background = 15
		}
		photons := poisson(random, star+background)
		for i := range int(photons) {
			x, y := side*random.Float64(), side*random.Float64()
			if random.Float64()*(star+background) < star {
				radius, angle := blur*math.Sqrt(-2*portable.Log(1-random.Float64())), 2*math.Pi*random.Float64()
				x, y = starX+float64(radius*portable.Cos(angle)), starY+float64(radius*portable.Sin(angle))
			}
			times = append(times, start+float64(second)+(float64(i)+random.Float64())/photons)
			xs, ys, energies = append(xs, float32(x)), append(ys, float32(y)), append(energies, float32(500+random.IntN(6500)))
		}
	}
	return testevents.WriteFITS(filepath.Join(folder, "star.evt"), []testevents.Column{
		testevents.NewColumn("TIME", "s", times), testevents.NewColumn("X", "pixel", xs), testevents.NewColumn("Y", "pixel", ys),
		testevents.NewColumn("ENERGY", "eV", energies),
	}, []event.Interval{{Start: start, Stop: start + 230}, {Start: start + 420, Stop: start + seconds}})
}
