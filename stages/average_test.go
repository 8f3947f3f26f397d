package stages_test

import (
	"math"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

func TestAverageGroupsFrames(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 10, 1, 2, 3, 4, 5, 6, 7)
	means, sums := l.reduced("use: average, every: 3"), l.reduced("use: average, every: 3, method: sum")
	if len(means) != 3 || len(sums) != 3 {
		t.Fatalf("%d means and %d sums, want 3 of each", len(means), len(sums))
	}
	for i, want := range []struct{ frame, frames, i0 float64 }{{0, 3, 2}, {3, 3, 5}, {6, 1, 7}} {
		near(t, "frame", means[i].number("frame"), want.frame, 0)
		near(t, "frames", means[i].number("frames"), want.frames, 0)
		near(t, "i0", sums[i].number("i0"), want.i0, 0)
		flatAt(t, means[i].list("signal"), 10*want.i0)
		flatAt(t, means[i].list("variance"), 10*want.i0/want.frames)
		flatAt(t, sums[i].list("signal"), 10*want.i0*want.frames)
		flatAt(t, sums[i].list("variance"), 10*want.i0*want.frames)
	}
	near(t, "the frames behind groups of groups", l.reduced("use: average, every: 3", "use: average")[0].number("frames"), 7, 0)
}

func TestAverageLeavesOutInvalidPixels(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 4, Type: dtype.Uint16, Pixels: func(frame int, pixels []float64) {
		even(12)(frame, pixels)
		pixels[0], pixels[1+frame%2] = 65535, 65535
	}})
	l.image("dark.npy", func(int, int) float64 { return 2 })
	l.image("flat.npy", func(int, int) float64 { return 2 })
	for method, frames := range map[string]float64{"mean": 1, "sum": 4} {
		got := l.run("use: load_frames, invalid: max", "use: correct, dark: dark.npy, flat: flat.npy", "use: average, method: "+method, writeResult).table("result")[0]
		flatAt(t, got.list("signal"), 5*frames)
		near(t, "a pixel that is never valid", got.list("signal")[0], math.NaN(), 0)
		near(t, "the variance of a pixel that is valid twice", got.list("variance")[1], 12.0/4/2*frames*frames, 0)
		near(t, "that of one which always is", got.list("variance")[3], 12.0/4/4*frames*frames, 0)
	}
}
