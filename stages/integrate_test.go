package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
)

// plain bins by distance, with no corrections, so that a test can work out the sums by hand.
const plain = "use: integrate, poni: detector.poni, unit: r_mm, solid_angle: false, sums: true, "

func even(value float64) func(int, []float64) {
	return paint(func(_, _, _ int) float64 { return value })
}

func noise(mean float64) func(int, []float64) {
	random := rand.New(rand.NewPCG(3, 4))
	return paint(func(_, _, _ int) float64 { return counts(random, mean) })
}

func TestARingAppearsAtItsBraggAngle(t *testing.T) {
	const spacing = 9.0 // Å, at a wavelength of 1 Å
	twoTheta := 2 * math.Asin(1/(2*spacing))
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: paint(func(_, y, x int) float64 {
		return 1e6 * math.Exp(-math.Pow((radiusMM(y, x)-distanceMM*math.Tan(twoTheta))/0.15, 2))
	})})
	for unit, want := range map[string]float64{
		"q_nm^-1": 20 * math.Pi / spacing, "q_A^-1": 2 * math.Pi / spacing, "2th_rad": twoTheta, "2th_deg": twoTheta * 180 / math.Pi,
		"r_mm": distanceMM * math.Tan(twoTheta), "d_A": spacing,
	} {
		for _, split := range []string{"none", "bbox", "full"} {
			curve := l.rows(fmt.Sprintf("use: integrate, poni: detector.poni, bins: 41, unit: %s, split: %s, range: [%g, %g]", unit, split, 0.7*want, 1.3*want))[0]
			peak := slices.Index(curve.list("intensity"), slices.Max(curve.list("intensity")))
			near(t, unit+" "+split, curve.list("radial")[peak], want, 1e-6)
		}
	}
}

func TestUnusablePixelsLeaveSignalAndWeight(t *testing.T) {
	const odd = 17*width + 23
	flagged := make([]uint32, height*width)
	flagged[odd] = 2
	for name, c := range map[string]struct {
		scan  testscan.Scan
		value float64
		left  [2]float64 // pixels left out of each frame
	}{
		"pixel_mask":          {testscan.Scan{Mask: flagged}, 1e6, [2]float64{1, 1}},
		"the largest uint16":  {testscan.Scan{Type: dtype.Uint16}, 65535, [2]float64{0, 1}},
		"the largest uint32":  {testscan.Scan{}, math.Inf(1), [2]float64{0, 1}},
		"saturation_value":    {testscan.Scan{Saturation: 1000}, 1001, [2]float64{0, 1}},
		"a limit as text":     {testscan.Scan{Extra: map[string]any{"/entry/instrument/detector/saturation_value": "1000"}}, 1001, [2]float64{0, 1}},
		"the count cut-off":   {testscan.Scan{CountCutoff: 1000}, 1001, [2]float64{0, 1}},
		"NaN":                 {testscan.Scan{Type: dtype.Float32}, math.NaN(), [2]float64{0, 1}},
		"65,535 among uint32": {testscan.Scan{}, 65535, [2]float64{0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			c.scan.Frames, c.scan.Pixels = 2, func(frame int, pixels []float64) {
				if even(7)(frame, pixels); frame == 1 {
					pixels[odd] = c.value
				}
			}
			l.scan("scan", c.scan)
			for frame, curve := range l.rows(plain + "bins: 10, split: none") {
				want := 7 * (height*width - c.left[frame])
				if frame == 1 && c.left[1] == 0 {
					want += c.value - 7
				}
				near(t, "count", total(curve.list("count")), height*width-c.left[frame], 0)
				near(t, "signal", total(curve.list("sum_signal")), want, 0)
			}
		})
	}
}

func TestEmptyBinsAreNaNAndZeroStaysZero(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(0)})
	curve := l.rows(plain + "bins: 2, range: [0, 20]")[0]
	for column, want := range map[string][2]float64{
		"intensity": {0, math.NaN()}, "sigma": {1.0 / (height * width), math.NaN()}, "count": {height * width, 0},
	} {
		for bin := range want {
			near(t, fmt.Sprint(column, bin), curve.list(column)[bin], want[bin], 1e-6)
		}
	}
}

func TestASplitPixelSharesSignalAndVariance(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(100)})
	r := radiusMM(5, 9)
	curve := l.rows("use: mask, rectangles: [{x: [9, 10], y: [5, 6], outside: true}]", fmt.Sprintf(plain+"bins: 2, range: [%g, %g]", r-1, r+1))[0]
	for bin := range 2 {
		near(t, "signal", curve.list("sum_signal")[bin], 50, 1e-4)
		near(t, "variance", curve.list("sum_variance")[bin], 25, 1e-4)
	}
}

func TestErrorBarsMatchTheScatter(t *testing.T) {
	l := newLab(t)
	const mean = 0.5
	l.scan("scan", testscan.Scan{Frames: 60, Pixels: noise(mean)})
	// A floor of 1 makes the expected variance of a pixel mean + P(0).
	for errors, want := range map[string]float64{"poisson": 1, "azimuthal": 1, "poisson_pyfai": mean / (mean + math.Exp(-mean))} {
		for _, split := range []string{"none", "bbox"} {
			curves := l.rows(plain + "bins: 12, range: [1, 4], errors: " + errors + ", split: " + split)
			near(t, "χ² of "+errors+" "+split, chiSquared(curves, func(int) float64 { return mean }), want, 0.15)
		}
	}
	near(t, "sigma without errors", l.rows(plain + "bins: 1, errors: none")[0].list("sigma")[0], math.NaN(), 0)
}

// chiSquared is the mean square of the curves' distance from the truth, in sigmas.
func chiSquared(curves []row, truth func(bin int) float64) float64 {
	var squares []float64
	for _, curve := range curves {
		for bin, intensity := range curve.list("intensity") {
			squares = append(squares, math.Pow((intensity-truth(bin))/curve.list("sigma")[bin], 2))
		}
	}
	return total(squares) / float64(len(squares))
}

func TestSectors(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1)})
	for _, split := range []string{"none", "bbox", "full"} {
		pixels := func(sector string) float64 {
			return total(l.rows(plain + "bins: 5, range: [0, 9], split: " + split + ", azimuth_range: " + sector)[0].list("count"))
		}
		want := pixels("[-10, 10]")
		if split == "none" {
			near(t, "a sector of 20°", want, beamX*beamX*math.Tan(10*math.Pi/180), 0.02)
		}
		near(t, split+" [170, 190]", pixels("[170, 190]"), want, 1e-6)
		near(t, split+" [170, -170]", pixels("[170, -170]"), want, 1e-6)
	}
}

func TestACakeKeepsItsAxisWhateverTheMask(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(3)})
	cake := l.rows("use: mask, rectangles: [{x: [0, 100], y: [0, 30]}]", plain+"bins: 2, azimuth_bins: 360, split: none, range: [0, 3]")[0]
	for i, centre := range cake.list("azimuth") {
		if math.Abs(centre-(float64(i)-179.5)) > 1e-3 {
			t.Fatalf("azimuth %d is %g", i, centre)
		}
	}
	near(t, "pixels at negative azimuths", total(cake.list("count")[:360]), 0, 0)
	near(t, "pixels at positive azimuths", total(cake.list("count")[360:]), math.Pi*30*30/2, 0.01)
}

func TestClippingRemovesSpotsAndNothingElse(t *testing.T) {
	l := newLab(t)
	var spots float64
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: paint(func(_, y, x int) float64 {
		if (y*width+x)%97 == 0 {
			spots++
			return 1000 * float64(1+y%7) // the weak ones stand out only once the strong have gone
		}
		return 20
	})})
	for _, errors := range []string{"azimuthal", "none"} {
		curve := l.rows(plain + "bins: 3, split: none, clip: {sigma: 3}, errors: " + errors)[0]
		near(t, "count", total(curve.list("count")), height*width-spots, 0)
		for _, intensity := range curve.list("intensity") {
			near(t, "intensity", intensity, 20, 0)
		}
	}
	// Bins of a single pixel have no scatter, and rounding must not empty them.
	fine := "use: integrate, poni: detector.poni, bins: 20000, azimuth_bins: 4, split: none, polarization: 0.9, errors: azimuthal, sums: true"
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(20)})
	near(t, "pixels kept", total(l.rows(fine + ", clip: {sigma: 9}")[0].list("count")), height*width, 0)
}

func TestPercentilesAreThoseOfASort(t *testing.T) {
	l := newLab(t)
	random, values := rand.New(rand.NewPCG(5, 6)), make([]float64, height*width)
	for i := range values {
		values[i] = float64(float32(100 * random.NormFloat64()))
	}
	l.scan("scan", testscan.Scan{Frames: 1, Type: dtype.Float32, Pixels: func(_ int, pixels []float64) { copy(pixels, values) }})
	sorted := slices.Sorted(slices.Values(values))
	mean := l.rows(plain + "bins: 1, split: none, errors: azimuthal")[0].list("sigma")[0]
	// The standard errors of normal quantiles, over that of the mean, are tabulated by Kendall and Stuart.
	for percentile, widening := range map[int]float64{0: math.NaN(), 10: 1.7094, 50: 1.2533, 75: 1.3626, 100: math.NaN()} {
		curve := l.rows(fmt.Sprint(plain, "bins: 1, split: none, errors: azimuthal, percentile: ", percentile))[0]
		near(t, fmt.Sprint("percentile ", percentile), curve.list("intensity")[0], sorted[max(0, percentile*len(values)/100-1)], 0)
		near(t, "its sigma", curve.list("sigma")[0], widening*mean, 1e-4)
	}
}

func TestEachWayToGiveTheGeometryAgrees(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: noise(5), Extra: map[string]any{"/entry/half": 0.5}, Geometry: &testscan.Geometry{
		Distance: distanceMM / 1e3, PixelSize: pixelMM / 1e3, Wavelength: 1, BeamX: beamX, BeamY: beamY,
	}})
	want := l.rows("use: integrate, bins: 9, poni: detector.poni")[0]
	for _, geometry := range []string{
		"header: true",
		"fit2d: {distance: 20, centre_x: 50, centre_y: 30}, detector: 100, wavelength: 1",
		"fit2d: {distance: 20, centre_x: 50, centre_y: 30}, detector: 100, wavelength: header",
	} {
		got := l.rows("use: integrate, bins: 9, " + geometry)[0]
		for _, column := range []string{"radial", "intensity"} {
			for bin, value := range got.list(column) {
				near(t, geometry+" "+column, value, want.list(column)[bin], 1e-6)
			}
		}
	}
	near(t, "q at half the wavelength", l.rows("use: integrate, bins: 9, poni: detector.poni, wavelength: 0.5")[0].list("radial")[8], 2*want.list("radial")[8], 1e-12)
	chosen := l.run("use: load_frames, wavelength: {path: /entry/half, unit: angstrom}", "use: integrate, bins: 9, poni: detector.poni", "use: write, table: t")
	near(t, "q at a dataset's wavelength", chosen.table("t")[0].list("radial")[8], 2*want.list("radial")[8], 1e-12)
}

func TestIntegrateRefuses(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1)})
	for fields, words := range map[string][]string{
		"poni: detector.poni, detector: Pilatus100k": {"detector.poni", "195", "487", "60", "100"},
		"header: true":                                   {"header", "distance"},
		"poni: detector.poni, header: true":              {"exactly one"},
		"poni: detector.poni, wavelength: header":        {"no wavelength"},
		"poni: detector.poni, clip: {}, percentile: 50":  {"clip"},
		"poni: detector.poni, scale: log, range: [0, 1]": {"above 0"},
	} {
		l.refuses(words, "use: load_frames", "use: integrate, bins: 5, "+fields, "use: write, table: t")
	}
}

func TestABudgetThatIsTooSmallIsRefusedWithTheBytesNeeded(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 20, Pixels: noise(2)})
	stages := []string{"use: load_frames", plain + "bins: 100000", "use: write, table: t"}
	o, _ := l.try(pipeline.Machine{Memory: 1 << 20}, stages...)
	var needed int64
	if _, err := fmt.Sscanf(o.Jobs[0].Reason, "it needs %d bytes", &needed); err != nil {
		t.Fatalf("the reason is %q", o.Jobs[0].Reason)
	}
	if _, err := l.try(pipeline.Machine{Memory: needed}, stages...); err != nil {
		t.Error(err)
	}
	if _, err := l.try(pipeline.Machine{Memory: needed - 1}, stages...); err == nil {
		t.Error("less would have done")
	}
}

func TestIntegrateGivesTheSameBytesEverywhere(t *testing.T) {
	for name, c := range map[string]struct {
		scan   testscan.Scan
		stages []string
	}{
		"curves": {testscan.Scan{Frames: 37, FramesPerFile: 20}, []string{
			"use: integrate, poni: detector.poni, bins: 50, polarization: 0.99, sums: true", "use: write, table: curves",
			"use: frame_stats, from: load_frames", "use: write, table: stats, format: arrow",
		}},
		"corrected cakes": {testscan.Scan{Frames: 3, Type: dtype.Uint16, Compression: testscan.Gzip}, []string{
			"use: correct, dark: dark.npy, flat: flat.npy",
			"use: integrate, poni: detector.poni, bins: 9, azimuth_bins: 7, split: full", "use: write, table: cakes",
			"use: frame_stats, from: correct", "use: write, table: stats",
		}},
		"clipped, median and frames": {testscan.Scan{Frames: 3}, []string{
			"use: mask, circles: [{x: 50, y: 30, radius: 4}]", "use: write, table: frames",
			"use: integrate, poni: detector.poni, bins: 20, clip: {sigma: 2, rounds: 2}, errors: azimuthal", "use: write, table: clipped",
			"use: integrate, id: median, from: mask, poni: detector.poni, bins: 20, percentile: 50", "use: write, table: median",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, background := newLab(t), noise(4)
			c.scan.Pixels = func(frame int, pixels []float64) {
				background(frame, pixels)
				pixels[frame*131%len(pixels)] = math.Inf(1)
			}
			l.scan("scan", c.scan)
			l.image("dark.npy", func(y, x int) float64 { return math.Sin(float64(x * y)) })
			l.image("flat.npy", func(y, x int) float64 { return 1 + math.Cos(float64(x+y))/9 })
			l.sameEverywhere(append([]string{"use: load_frames"}, c.stages...)...)
		})
	}
}
