package binning

import (
	"testing"

	"jobrunner/internal/geometry"
)

func BenchmarkBuildEiger4M(b *testing.B) {
	detector, err := geometry.Named("Eiger2 4M")
	if err != nil {
		b.Fatal(err)
	}
	g := geometry.Geometry{Detector: detector, Distance: 0.2, Poni1: 0.08, Poni2: 0.07, Rot1: 0.01, Rot2: -0.02, Wavelength: 1e-10}
	for _, split := range Splits {
		for name, azimuthBins := range map[string]int{"curve": 0, "cake": 360} {
			b.Run(string(split)+"/"+name, func(b *testing.B) {
				o := Options{
					Height: detector.Height, Width: detector.Width, Unit: geometry.QPerNanometre, Bins: 1000, AzimuthBins: azimuthBins,
					Split: split, SolidAngle: true, Polarization: new(0.99), Threads: 1,
				}
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Build(g, o); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
