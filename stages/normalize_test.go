package stages_test

import (
	"math"
	"testing"

	"jobrunner/internal/testscan"
)

func TestNormalizeAppliesEveryFactor(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 10, 1, 4)
	raw := l.reduced(binRadially + ", sums: true")
	for i, got := range l.reduced(binRadially+", sums: true", byMonitor+", factor: 3, exposure: 2, transmission: 0.5, thickness: 0.1, absolute_scale: 7") {
		k := 3 * 7 / (got.number("i0") * 2 * 0.5 * 0.1)
		flatAt(t, got.list("intensity"), 2100)
		near(t, "sigma", got.list("sigma")[5], k*raw[i].list("sigma")[5], 1e-6)
		near(t, "the sums' ratio", got.list("sum_signal")[5]/got.list("sum_normalization")[5], 2100, 1e-12)
	}
}

func TestMonitorFollowsTheMethodOfAverage(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 10, 1, 3, 5)
	for method, i0 := range map[string]float64{"mean": 3, "sum": 9} {
		average := "use: average, method: " + method
		got := l.reduced(average, binRadially, byMonitor+", exposure: 2")[0]
		near(t, "i0", got.number("i0"), i0, 0)
		flatAt(t, got.list("intensity"), 5)
		flatAt(t, l.reduced(average, binRadially, "use: normalize, exposure: 2")[0].list("intensity"), 15)
		flatAt(t, l.reduced(average, binRadially, "use: normalize, transmission: i0")[0].list("intensity"), 10*i0/3)
	}
}

func TestBadMonitorRejectsItsFrames(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 6, Pixels: even(8), Extra: map[string]any{"/entry/i0": []float64{2, 0, -1, math.NaN(), math.Inf(1), 2}}})
	for _, stages := range [][]string{{binRadially, byMonitor}, {byMonitor, binRadially}} {
		o := l.reduce(stages...)
		for i, got := range o.table("result") {
			if i == 0 || i == 5 {
				flatAt(t, got.list("intensity"), 4)
			} else if !allNaN(got.list("intensity")) || !allNaN(got.list("sigma")) {
				t.Errorf("frame %d is not all NaN", i)
			}
		}
		o.rejects(4)
	}
	l.reduce("use: average, every: 2", binRadially, byMonitor).rejects(4)
	o := l.reduce(binRadially, byMonitor, "use: merge")
	o.rejects(4)
	near(t, "frames", o.table("result")[0].number("frames"), 2, 0)
	near(t, "i0", o.table("result")[0].number("i0"), 2, 0)
}

func (o outcome) rejects(frames int64) {
	o.t.Helper()
	if job := o.Jobs[0]; job.Rejected != frames || job.Used != job.Expected-frames {
		o.t.Errorf("%d of %d frames were used and %d rejected, want %d rejected", job.Used, job.Expected, job.Rejected, frames)
	}
}

func TestNormalizeNamesItsMistakes(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 1, 1)
	l.refusesToReduce([]string{`"I0"`, `did you mean "i0"`}, binRadially, "use: normalize, monitor: I0")
	l.refusesToReduce([]string{"say what to normalise by"}, binRadially, "use: normalize")
	l.refusesToReduce([]string{"frame_stats has nothing to normalise"}, "use: frame_stats", byMonitor)
	l.scan("scan", testscan.Scan{Frames: 6, Pixels: even(8), Extra: map[string]any{"/entry/i0": ones(4)}})
	l.refusesToReduce([]string{"i0", "4", "6"}, binRadially, byMonitor)
}
