package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

// writeSerial records a jet that now and then carries a crystal of LaB6 through the beam.
func writeSerial(folder string) error {
	const shots, spots, background, spotCounts = 40, 12, 0.1, 200
	b := beamline{height: 96, width: 96, stopRadius: 3, Geometry: testscan.Geometry{
		Description: "Dectris EIGER2 Si 250K, binned", Distance: 0.05, PixelSize: 400e-6, Wavelength: 0.7293, BeamX: 48, BeamY: 48, CountTime: 0.001,
	}}
	if err := b.open(folder); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(7, 0))
	_, err := testscan.Write(folder, "jet", testscan.Scan{
		Height: b.height, Width: b.width, Frames: shots, Type: dtype.Uint16, Geometry: &b.Geometry,
		Pixels: func(shot int, pixels []float64) {
			for i := range pixels {
				pixels[i] = poisson(random, float64(background*b.efficiency[i]))
			}
			n := 0
			if slices.Contains([]int{3, 4, 11, 18, 29, 37}, shot) {
				n = spots
			} else if shot%5 == 0 {
				n = 1
			}
			for _, i := range b.spotsOnRings(random, n) {
				pixels[i] = poisson(random, spotCounts)
			}
		},
	})
	return err
}

// spotsOnRings picks pixels on the first three rings of LaB6, well apart from each other and from the beam stop's arm.
func (b *beamline) spotsOnRings(random *rand.Rand, n int) (spots []int) {
	const apart, ringWidth = 6, 0.1
	for len(spots) < n {
		i := random.IntN(len(b.q))
		y, x, ring := i/b.width, i%b.width, 2*math.Pi*math.Sqrt(float64(1+len(spots)%3))/lab6.lattice
		near := func(other int) bool {
			return max(y-other/b.width, other/b.width-y, x-other%b.width, other%b.width-x) < apart
		}
		if math.Abs(b.q[i]-ring) < ringWidth && math.Abs(float64(y)-b.BeamY) > apart && !slices.ContainsFunc(spots, near) {
			spots = append(spots, i)
		}
	}
	return spots
}
