package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/portable"
	"jobrunner/internal/testevents"
)

// The diffractometer has banks of pixels a degree apart, in the horizontal plane. A bank's ids start at a multiple of 100.
const (
	toSample, toPixel = 20, 2 // metres
	bankPixels        = 8
	neutronSpeed      = 3956.034 // m/s at 1 Å
	fullCharge        = 2e7      // pC in a pulse
)

// writeDiffraction records silicon and vanadium, which scatters the same at every d-spacing.
func writeDiffraction(folder string) error {
	const background, width = 0.1, 0.25 // the latter in 1/nm
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	peaks := crystal{silicon.lattice, []float64{8: 0.9, 11: 0.6, 16: 0.3, 19: 0.4, 24: 0.5, 27: 0.3}}
	return cmp.Or(
		diffract(folder, "silicon", 600, func(d float64) float64 { return background + peaks.rings(20*math.Pi/d, width) }),
		diffract(folder, "vanadium", 150, func(float64) float64 { return 1 }))
}

// diffract writes a run at 10 Hz in which the accelerator falters for a tenth of the time.
// A neutron is scattered with a chance that depends on d, in Å.
func diffract(folder, name string, pulses int, chance func(d float64) float64) error {
	random := rand.New(rand.NewPCG(xxh3.HashString(name), 0))
	run := testevents.Run{L1: toSample}
	for pulse := range pulses {
		charge := fullCharge * (0.98 + float64(0.04*random.Float64()))
		if pulse*10/pulses == 6 {
			charge /= 20
		}
		run.Pulses, run.Charge = append(run.Pulses, float64(pulse)/10), append(run.Charge, charge)
	}
	for number, b := range []struct{ degrees, neutrons float64 }{{90, 260}, {140, 170}} {
		bank, first := testevents.Bank{Name: fmt.Sprint("bank", number+1)}, uint32(100*(number+1))
		angle := func(pixel int) float64 { return (b.degrees + float64(pixel)) * (math.Pi / 180) }
		for pixel := range bankPixels {
			bank.Pixels = append(bank.Pixels, testevents.Pixel{ID: first + uint32(pixel), X: toPixel * portable.Sin(angle(pixel)), Z: toPixel * portable.Cos(angle(pixel))})
		}
		bank.Events = func(pulse int) (ids []uint32, times []float32) {
			for range int(poisson(random, b.neutrons*run.Charge[pulse]/fullCharge)) {
				pixel, wavelength := random.IntN(bankPixels), 1.3+float64(2.7*random.Float64())
				if flux := 1.3 / wavelength; random.Float64() < flux*chance(wavelength/(2*portable.Sin(angle(pixel)/2))) {
					ids, times = append(ids, first+uint32(pixel)), append(times, float32(wavelength*(toSample+toPixel)/neutronSpeed*1e6))
				}
			}
			return ids, times
		}
		run.Banks = append(run.Banks, bank)
	}
	return testevents.WriteNeXus(filepath.Join(folder, name+".nxs"), run)
}
