package stages_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

const (
	nearDetector = "use: integrate, id: near, poni: detector.poni, unit: 2th_deg, bins: 40"
	loadFar      = "use: load_frames, id: load_far, file: far_master.h5"
	farDetector  = "use: integrate, id: far, poni: far.poni, unit: 2th_deg, bins: 40"
	bothRanges   = ", range: [0, 19]"
	combineBoth  = "use: combine, from: [near, far]"
)

// twoDetectors adds one with larger pixels, which is farther away and off to the side.
func twoDetectors(l *lab, frames int, nearby, far func(frame, y, x int) float64) {
	l.scan("scan", testscan.Scan{Frames: frames, Pixels: paint(nearby), Extra: map[string]any{"/entry/i0": flickering(frames)}})
	l.scan("far", testscan.Scan{Frames: frames, Pixels: paint(far)})
	l.file("far.poni", []byte("PixelSize1: 2e-4\nPixelSize2: 2e-4\nDistance: 0.08\nPoni1: 0.006\nPoni2: 0.01\nRot1: 0.2\nRot2: 0\nRot3: 0\nWavelength: 1e-10\n"))
}

func TestCombineWeightsByAbsoluteSolidAngle(t *testing.T) {
	l := newLab(t)
	// An isotropic source of 4·10¹⁰ counts per steradian.
	seen := func(pixel, distance float64) func(_, y, x int) float64 {
		return func(_, y, x int) float64 {
			offset := radiusMM(y, x) * pixel / pixelMM
			return math.Round(4e10 * pixel * pixel * distance / math.Pow(math.Hypot(distance, offset), 3))
		}
	}
	twoDetectors(l, 3, seen(pixelMM, distanceMM), seen(0.2, 80))
	rows := l.reduced(nearDetector+bothRanges, loadFar, farDetector+bothRanges, combineBoth)
	if _, shown := rows[0]["count"]; len(rows) != 3 || shown {
		t.Fatalf("there are %d rows, and sums: %v; want 3 without", len(rows), shown)
	}
	near(t, "i0", rows[2].number("i0"), 2, 0)
	merged := l.reduced(nearDetector+bothRanges, "use: merge, id: a", loadFar, farDetector+bothRanges, "use: merge, id: b", "use: combine, from: [a, b]")[0]
	for bin, got := range rows[2].list("intensity") {
		near(t, "the intensity", got, 4e10, 3e-6)
		near(t, "that of merged curves", merged.list("intensity")[bin], 4e10, 3e-6)
		near(t, "their sigma", merged.list("sigma")[bin], rows[2].list("sigma")[bin]/math.Sqrt(3), 1e-6)
	}
}

func TestCombineEqualsMultiGeometry(t *testing.T) {
	python, l := testenv.Python(t), newLab(t)
	nearby, far := func(y, x int) float64 { return float64(5 + x*y%31) }, func(y, x int) float64 { return float64(1 + (x+3*y)%11) }
	twoDetectors(l, 1, func(_, y, x int) float64 { return nearby(y, x) }, func(_, y, x int) float64 { return far(y, x) })
	l.image("detector.npy", nearby)
	l.image("far.npy", far)
	var want map[string][]float64
	if err := json.Unmarshal(testenv.Must(exec.Command(python, "testdata/multi_geometry.py", l.dir).Output())(t), &want); err != nil || len(want) == 0 {
		t.Fatal("pyFAI gave no curve: ", err)
	}
	got := l.reduced(nearDetector+bothRanges, loadFar, farDetector+bothRanges, combineBoth+", sums: true")[0]
	for column, values := range want {
		for bin := 1; bin < len(values); bin++ { // pyFAI's first bin also holds what lies below the range
			near(t, fmt.Sprint(column, " of bin ", bin), got.list(column)[bin], values[bin], 2e-5)
		}
	}
}

func TestCombineRefusesCurvesThatDoNotMatch(t *testing.T) {
	l := newLab(t)
	one := func(int, int, int) float64 { return 1 }
	twoDetectors(l, 4, one, one)
	l.refusesToReduce([]string{"axes differ", "near has", "far has", "range such as [0, 19."}, nearDetector, loadFar, farDetector, combineBoth)
	l.refusesToReduce([]string{"solid_angle"}, nearDetector+bothRanges, loadFar, farDetector+bothRanges+", solid_angle: false", combineBoth)
	l.refusesToReduce([]string{"averaged alike"}, "use: average, every: 2", nearDetector+bothRanges, loadFar, "use: average, every: 3", farDetector+bothRanges, combineBoth)
	l.refusesToReduce([]string{"two or more"}, nearDetector, "use: combine")
}
