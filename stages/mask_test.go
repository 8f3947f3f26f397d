package stages_test

import (
	"math"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/testscan"
)

func TestMasksLeaveOutWhatTheyName(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: paint(func(_, _, x int) float64 { return float64(x) })})
	l.image("top.npy", func(y, _ int) float64 { return [...]float64{-2, 0.5, math.NaN(), 0}[min(y, 3)] })
	for masks, want := range map[[2]string]float64{
		{"file: top.npy"}:                                                        3 * width,
		{"below: 10, above: 89"}:                                                 20 * height,
		{"rectangles: [{x: [5, 15], y: [-9, 4]}]"}:                               40,
		{"circles: [{x: 40, y: 30, radius: 10}]"}:                                317, // Gauss's count of lattice points
		{"circles: [{x: 40, y: 30, radius: 10, outside: true}]"}:                 height*width - 317,
		{"polygons: [{points: [[-0.5, -0.5], [10, -0.5], [-0.5, 10]]}]"}:         55,
		{"file: top.npy", "rectangles: [{x: [0, 10], y: [0, 10]}], above: 98.5"}: 3*width + 70 + height - 3,
	} {
		stages := []string{"use: mask, " + masks[0]}
		if masks[1] != "" {
			stages = append(stages, "use: mask, "+masks[1])
		}
		near(t, masks[0]+" in frame_stats", height*width-l.rows(append(stages, "use: frame_stats")...)[0].number("valid"), want, 0)
		near(t, masks[0]+" in integrate", height*width-total(l.rows(append(stages, plain+"bins: 3, split: none")...)[0].list("count")), want, 0)
	}
}

func TestImagesOfAnotherShapeAreRefusedWithBothShapes(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1)})
	l.file("turned.npy", append(npy.Preamble(dtype.Uint8, width, height), make([]byte, height*width)...))
	for _, stage := range []string{"mask, file", "correct, dark", "correct, flat"} {
		l.refuses([]string{"turned.npy", "100 × 60", "60 × 100", "transposed"},
			"use: load_frames", "use: "+stage+": turned.npy", "use: frame_stats", "use: write, table: t")
	}
}

func TestCorrectRecoversAnEvenExposure(t *testing.T) {
	dark, gain := func(y, _ int) float64 { return float64(y) }, func(_, x int) float64 { return float64(x % 4) }
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Type: dtype.Uint16, Pixels: paint(func(_, y, x int) float64 {
		if y == 9 {
			return 65535 // less the dark, it would pass for a count
		}
		return 50*gain(y, x) + dark(y, x)
	})})
	l.image("dark.npy", dark)
	l.image("flat.npy", gain)
	const correct = "use: correct, dark: dark.npy, flat: flat.npy"
	stats := l.rows(correct, "use: frame_stats")[0]
	near(t, "least", stats.number("min"), 50, 0)
	near(t, "greatest", stats.number("max"), 50, 0)
	near(t, "valid", stats.number("valid"), (height-1)*width*3/4, 0)
	for _, intensity := range l.rows(correct, plain+"bins: 4")[0].list("intensity") {
		near(t, "intensity", intensity, 50, 1e-7)
	}
	frame := l.rows(correct)[0]
	near(t, "a dead pixel", frame.list("signal")[4], math.NaN(), 0)
	near(t, "variance", frame.list("variance")[3*width+2], (50*2+3)/4.0, 0)
	l.refuses([]string{"already"}, "use: load_frames", "use: correct, flat: flat.npy", "use: correct, dark: dark.npy", "use: write, table: t")
}

func TestADarkFitsOnlyFramesOfOneExposure(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 4, Pixels: even(10)})
	l.image("dark.npy", func(_, _ int) float64 { return 3 })
	const dark, sum, stats = "use: correct, dark: dark.npy", "use: average, method: sum", "use: frame_stats"
	near(t, "a mean less the dark", l.rows("use: average", dark, stats)[0].number("mean"), 7, 0)
	near(t, "a sum of corrected frames", l.rows(dark, sum, stats)[0].number("mean"), 28, 0)
	for _, above := range []string{sum, "use: normalize, factor: 2", "use: subtract, reference: scan_master.h5"} {
		l.refuses([]string{"one exposure"}, "use: load_frames", above, "use: average, id: mean", dark, stats, "use: write, table: t")
	}
}
