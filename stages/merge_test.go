package stages_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"jobrunner/internal/testscan"
)

func TestMergeGivesTheMeanAndTheSums(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 3, Pixels: paint(func(frame, y, x int) float64 {
		if frame == 0 || frame == 1 && radiusMM(y, x) < 1 {
			return math.Inf(1)
		}
		return float64(10 * frame)
	})})
	o := l.run("use: load_frames", binRadially+", sums: true", "use: write, table: curves", "use: merge", writeResult)
	curves, got := o.table("curves"), o.table("result")[0]
	o.rejects(1)
	near(t, "frame", got.number("frame"), 1, 0)
	near(t, "frames", got.number("frames"), 2, 0)
	flatAt(t, got.list("intensity")[:5], 20)
	flatAt(t, got.list("intensity")[5:], 15)
	near(t, "sigma", got.list("sigma")[9], math.Hypot(curves[1].list("sigma")[9], curves[2].list("sigma")[9])/2, 1e-6)
	for _, sum := range []string{"sum_signal", "sum_variance", "sum_normalization", "count"} {
		near(t, sum, total(got.list(sum)), total(curves[1].list(sum))+total(curves[2].list(sum)), 0)
	}
	if plain := l.rows(binRadially, "use: merge")[0]; len(plain) != 7 {
		t.Errorf("the row has %d columns, want job, source, frame, frames, radial, intensity and sigma", len(plain))
	}
}

func TestMergeLeavesOutOutliers(t *testing.T) {
	l := newLab(t)
	levels := func(means ...float64) {
		random := rand.New(rand.NewPCG(1, 2))
		l.scan("scan", testscan.Scan{Frames: len(means), Pixels: paint(func(frame, _, _ int) float64 {
			if math.IsInf(means[frame], 1) {
				return means[frame]
			}
			return counts(random, means[frame])
		})})
	}
	keeps := func(frames, rejected int64, level float64, outliers string) {
		t.Helper()
		o := l.run("use: load_frames", binFinely, "use: merge, outliers: "+outliers, writeResult)
		o.rejects(rejected)
		near(t, "frames", o.table("result")[0].number("frames"), float64(frames), 0)
		scattersAbout(t, o.table("result"), level)
	}
	levels(200, 20, 20, 23, 20, 20, 0, 20, 20) // a bubble hides neither a slight change nor a lost beam
	keeps(6, 3, 20, "{}")
	levels(math.Inf(1), 20, 20, 20, 23, 23, 23, 23) // damage sets in early
	keeps(3, 5, 20, "{first: 1}")
	levels(0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4) // bins of about 3 counts
	keeps(16, 0, 0.4, "{}")
	levels(20)
	keeps(1, 0, 20, "{}")
	levels(20, 20)
	l.refuses([]string{"no sigma"}, "use: load_frames", binRadially+", errors: none", "use: merge, outliers: {}", writeResult)
}
