package stages_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/testscan"
)

// Stages that the tests of reductions share. Without splitting, bins are independent, so χ² has a known spread.
const (
	loadWithMonitor = "use: load_frames, carry: {i0: /entry/i0}"
	binRadially     = "use: integrate, poni: detector.poni, unit: r_mm, solid_angle: false, split: none, bins: 30, range: [0, 6]"
	binFinely       = "use: integrate, poni: detector.poni, unit: r_mm, solid_angle: false, split: none, bins: 30, range: [0, 6], azimuth_bins: 36"
	byMonitor       = "use: normalize, monitor: i0"
	writeResult     = "use: write, table: result"
)

// exact writes a scan with a frame for each monitor value, in which every pixel is level times that value.
func (l *lab) exact(name string, level float64, monitor ...float64) {
	l.scan(name, testscan.Scan{Frames: len(monitor), Extra: map[string]any{"/entry/i0": monitor},
		Pixels: paint(func(frame, _, _ int) float64 { return level * monitor[frame] })})
}

// counted is exact with Poisson noise, which differs from one name to another.
func (l *lab) counted(name string, level float64, monitor ...float64) {
	var seed [32]byte
	copy(seed[:], name)
	random := rand.New(rand.NewChaCha8(seed))
	l.scan(name, testscan.Scan{Frames: len(monitor), Extra: map[string]any{"/entry/i0": monitor},
		Pixels: paint(func(frame, _, _ int) float64 { return counts(random, level*monitor[frame]) })})
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// flickering is n monitor values from 0.5 to 2.
func flickering(n int) []float64 { return slices.Repeat([]float64{1, 0.5, 2, 1.5}, n)[:n] }

// reduce runs the stages on frames that carry i0.
func (l *lab) reduce(stages ...string) outcome {
	l.Helper()
	return l.run(slices.Concat([]string{loadWithMonitor}, stages, []string{writeResult})...)
}

func (l *lab) reduced(stages ...string) []row { return l.reduce(stages...).table("result") }

func (l *lab) refusesToReduce(words []string, stages ...string) {
	l.Helper()
	l.refuses(words, slices.Concat([]string{loadWithMonitor}, stages, []string{writeResult})...)
}

// flatAt demands that every bin with pixels has one value.
func flatAt(t *testing.T, values []float64, want float64) {
	t.Helper()
	filled := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(filled) < len(values)/3 {
		t.Fatalf("only %d of %d values are numbers", len(filled), len(values))
	}
	near(t, "the least value", slices.Min(filled), want, 1e-6)
	near(t, "the greatest value", slices.Max(filled), want, 1e-6)
}

func allNaN(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}

// scattersAbout demands a χ² near 1 over the bins of fine cakes. With 700 or more, its standard deviation is at most 0.054.
func scattersAbout(t *testing.T, cakes []row, truth float64) {
	t.Helper()
	var squares []float64
	for _, cake := range cakes {
		for bin, intensity := range cake.list("intensity") {
			if !math.IsNaN(intensity) {
				squares = append(squares, math.Pow((intensity-truth)/cake.list("sigma")[bin], 2))
			}
		}
	}
	if len(squares) < 700*len(cakes) {
		t.Errorf("only %d bins are filled", len(squares))
	}
	near(t, "χ²", total(squares)/float64(len(squares)), 1, 0.17)
}

func TestSigmaIsTrueAfterEachReduction(t *testing.T) {
	const subtract, divide = "use: subtract, reference: buffer_master.h5", "use: divide, reference: buffer_master.h5"
	l := newLab(t)
	l.counted("scan", 30, flickering(16)...)
	l.counted("buffer", 20, flickering(2)...)
	l.counted("empty", 12, 0.5)
	for name, c := range map[string]struct {
		truth  float64
		stages []string
	}{
		"average":                  {37.5, []string{"use: average, every: 4", binFinely}},
		"sum":                      {150, []string{"use: average, every: 4, method: sum", binFinely}},
		"average twice":            {30, []string{"use: average, every: 2, method: sum", "use: average, every: 3", byMonitor, binFinely}},
		"normalize":                {30, []string{binFinely, byMonitor}},
		"normalize frames":         {30, []string{byMonitor, binFinely}},
		"merge":                    {30, []string{binFinely, byMonitor, "use: merge"}},
		"merge without outliers":   {30, []string{binFinely, byMonitor, "use: merge, outliers: {}"}},
		"subtract":                 {20, []string{binFinely, byMonitor, subtract + ", scale: 0.5"}},
		"divide":                   {0.75, []string{binFinely, byMonitor, divide + ", scale: 2"}},
		"subtract, merge":          {10, []string{binFinely, byMonitor, subtract, "use: merge"}},
		"divide, merge":            {1.5, []string{binFinely, byMonitor, divide, "use: merge"}},
		"merge, subtract":          {10, []string{binFinely, byMonitor, "use: merge", subtract}},
		"subtract, scale, merge":   {70, []string{binFinely, byMonitor, subtract, "use: normalize, factor: 7", "use: merge"}},
		"subtract frames, merge":   {10, []string{byMonitor, subtract, binFinely, "use: merge"}},
		"subtract frames, average": {30, []string{byMonitor, subtract, "use: normalize, factor: 3", "use: average, every: 4", binFinely, "use: merge"}},
		"two backgrounds":          {10, []string{binFinely, byMonitor, "use: subtract, reference: empty_master.h5", subtract, "use: merge"}},
		"combine": {10, []string{
			byMonitor, "id: all, " + subtract, "use: mask, rectangles: {x: [0, 100], y: [0, 20]}", "id: lower, " + binFinely,
			"use: mask, from: all, rectangles: {x: [0, 100], y: [20, 60]}", "id: upper, " + binFinely, "use: combine, from: [lower, upper]", "use: merge",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			scattersAbout(t, l.reduced(c.stages...), c.truth)
		})
	}
}

func TestWeakFramesKeepTheirSigma(t *testing.T) {
	l := newLab(t)
	l.counted("scan", 0.05, ones(150)...)
	merged, averaged := l.reduced(binFinely, "use: merge")[0], l.reduced("use: average", binFinely)[0]
	scattersAbout(t, []row{merged}, 0.05)
	for bin, sigma := range merged.list("sigma") {
		near(t, "the merged sigma", sigma, averaged.list("sigma")[bin], 1e-6)
	}
}

func TestReductionsAreTheSameEverywhere(t *testing.T) {
	l := newLab(t)
	l.counted("scan", 9, 1, 2, 1, 1, 2, 1.5, 1, 0, 1, 2, 1)
	l.counted("buffer", 5, 1, 2)
	l.image("flat.npy", func(y, x int) float64 { return 1 + float64((x+y)%3)/50 })
	l.Run("frames", func(t *testing.T) {
		(&lab{t, l.dir, l.inputs}).sameEverywhere(loadWithMonitor, "use: correct, flat: flat.npy", "id: groups, use: average, every: 3, method: sum", byMonitor,
			"use: subtract, reference: buffer_master.h5", "id: mean, use: average, every: 3", binRadially, "use: merge", "use: write, table: curve",
			"use: roi, from: groups, regions: {a: {x: [3, 70]}, b: {y: [5, 20]}}", "id: per_monitor, "+byMonitor, "use: write, table: regions")
	})
	l.Run("curves", func(t *testing.T) {
		(&lab{t, l.dir, l.inputs}).sameEverywhere(loadWithMonitor, "id: a, "+binRadially, "id: b, from: load_frames, azimuth_range: [0, 90], "+binRadially,
			"use: combine, from: [a, b], sums: true", byMonitor, "use: divide, reference: buffer_master.h5", "use: write, table: curves",
			"use: merge, outliers: {chi2: 1.2}", "use: write, table: mean")
	})
}
