package stages_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

func TestReferenceIsTheMeanOfAllItsFrames(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 100, 1, 2)
	l.exact("buffer1", 10, 1, 2, 4)
	l.exact("buffer2", 50, 1)
	const reference = ", reference: buffer*_master.h5, scale: 2"
	for use, want := range map[string]float64{"use: subtract": 60, "use: divide": 2.5} {
		got := l.reduced(binRadially+", sums: true", byMonitor, use+reference)[1]
		flatAt(t, got.list("intensity"), want)
		near(t, "the sums' ratio", got.list("sum_signal")[5]/got.list("sum_normalization")[5], want, 1e-6)
		near(t, "the sums' sigma", math.Sqrt(got.list("sum_variance")[5])/got.list("sum_normalization")[5], got.list("sigma")[5], 1e-6)
		flatAt(t, l.reduced(byMonitor, use+reference)[1].list("signal"), want)
	}
	// The variances are 100/2 for the frame, and (10/1 + 10/2 + 10/4 + 50)/4² for the reference.
	flatAt(t, l.reduced(byMonitor, "use: subtract"+reference)[1].list("variance"), 50+4*67.5/16)
	flatAt(t, l.reduced(byMonitor, "use: divide"+reference)[1].list("variance"), 2.5*2.5*(50/1e4+67.5/16/400))
	merged := l.reduced(binRadially+", sums: true", "use: subtract"+reference, "use: merge")[0]
	near(t, "the merged sums' sigma", math.Sqrt(merged.list("sum_variance")[5])/merged.list("sum_normalization")[5], merged.list("sigma")[5], 1e-6)
}

func TestUnusableReferenceFailsTheJob(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 100, 1)
	l.exact("dead", 0, 0)
	l.scan("other", testscan.Scan{Height: 40, Width: 120, Frames: 1, Pixels: even(1), Extra: map[string]any{"/entry/i0": ones(1)}})
	l.refusesToReduce([]string{"other_master.h5", "axes differ", "range such as"}, plain+"bins: 10", "use: subtract, reference: other_master.h5")
	l.refusesToReduce([]string{"other_master.h5", "40", "60"}, "use: subtract, reference: other_master.h5")
	l.refusesToReduce([]string{"dead_master.h5", "no usable frame"}, binRadially, byMonitor, "use: subtract, reference: dead_master.h5")
	l.refusesToReduce([]string{"either reference"}, "use: divide")
	if got := l.reduced(binRadially, "use: divide, reference: dead_master.h5")[0]; !allNaN(got.list("intensity")) {
		t.Errorf("dividing by 0 gives %v", got.list("intensity"))
	}
}

func TestSheetNamesEachJobsReference(t *testing.T) {
	l := newLab(t)
	for name, level := range map[string]float64{"scan_a": 100, "scan_b": 100, "scan_c": 100, "water": 10, "salt": 30} {
		l.exact(name, level, 1)
	}
	l.file("sheet.csv", []byte("job,buffer,mm\nscan_a,water_master.h5,1\nscan_b,salt_master.h5,1\nscan_c,water_master.h5,2\n"))
	path := l.pipeline([]string{"use: load_frames", binRadially, "use: normalize, thickness: mm", `use: subtract, reference: "${buffer}"`, writeResult})
	l.file("pipeline.yaml", append(testenv.Must(os.ReadFile(path))(t), "per_job: sheet.csv\n"...))
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(t)
	defer func() { _ = runner.Close() }()
	gives := func(statuses string, levels ...float64) {
		t.Helper()
		p := testenv.Must(pipeline.Load(path, stages.Registry(), pipeline.Overrides{}))(t)
		o := outcome{Result: testenv.Must(runner.Run(context.Background(), p, pipeline.Options{}))(t), t: t}
		if got := fmt.Sprint(o.Jobs[0].Status, " ", o.Jobs[1].Status, " ", o.Jobs[2].Status); got != statuses {
			t.Fatalf("the jobs are %s, want %s: %v", got, statuses, failures(o.Result))
		}
		for i, got := range o.table("result") {
			flatAt(t, got.list("intensity"), levels[i])
		}
	}
	gives("done done done", 90, 70, 45)

	// Only the data file changes, and the runner still holds the old mean.
	other := newLab(t)
	other.exact("water", 20, 1)
	l.file(testscan.DataFile("water", 1), testenv.Must(os.ReadFile(filepath.Join(other.dir, testscan.DataFile("water", 1))))(t))
	gives("done up_to_date done", 80, 70, 40)
}

func TestStoredReferenceEqualsTheMeasuredOne(t *testing.T) {
	l := newLab(t)
	l.counted("scan", 30, 1)
	l.counted("buffer", 20, 1, 1)
	wide := strings.Replace(binRadially, "6]", "9]", 1)
	for _, c := range []struct{ format, above, values, errors string }{
		{"parquet", binFinely, "intensity", "sigma"}, {"arrow", wide, "intensity", "sigma"}, {"csv", binFinely, "intensity", "sigma"},
		{"parquet", "use: mask, circles: {x: 9, y: 9, radius: 5}", "signal", "variance"}, {"xye", "use: average}\n- {" + wide, "intensity", "sigma"},
	} {
		buffer := &lab{t, l.dir, "buffer_master.h5"}
		folder := filepath.Join(buffer.run(loadWithMonitor, c.above, writeResult+", format: "+c.format).Output, "result")
		file := append(testenv.Must(filepath.Glob(folder+"/*/*.xye"))(t), folder+"/buffer."+c.format)[0]
		got, want := l.reduced(c.above, "use: subtract, file: "+file)[0], l.reduced(c.above, "use: subtract, reference: buffer_master.h5")[0]
		for i := range want.list(c.values) {
			near(t, c.format+" "+c.values, 100+got.list(c.values)[i], 100+want.list(c.values)[i], 1e-6)
			near(t, c.format+" "+c.errors, got.list(c.errors)[i], want.list(c.errors)[i], 1e-5)
		}
	}
}

func TestStoredImageIsCountsOrExact(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 30, 1)
	for value, variance := range map[float64]float64{4: 34, 4.5: 30} {
		l.image("air.npy", func(int, int) float64 { return value })
		got := l.reduced("use: subtract, file: air.npy")[0]
		flatAt(t, got.list("signal"), 30-value)
		flatAt(t, got.list("variance"), variance)
	}
}

func TestStoredCurveMustHaveTheJobsAxis(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 30, 1)
	for text, cause := range map[string]string{
		"0.1 1\n0.35 1\n": "a point at 0.35", "0.3 1\n0.9 1\n1.5 1\n": "wider bins", "# q_nm^-1 I\n0.1 1\n0.3 1\n": "the unit q_nm^-1",
		"0.1 nan\n0.3 nan\n": "no measured value", "hello\n": "no curve",
	} {
		l.file("old.dat", []byte(text))
		l.refusesToReduce([]string{"old.dat", cause}, binRadially, "use: subtract, file: old.dat")
	}
}

// The jobs differ only in a cell of the sheet, which the stages above apply to their common reference too.
func TestJobsShareNoReferenceThatTheSheetChanges(t *testing.T) {
	const inOneBin = "use: histogram, axes: [{column: x, range: [0, 1], bins: 1}], weight: "
	for name, c := range map[string]struct {
		suffix string
		stages []string
	}{
		"derived for frames":   {"_master.h5", []string{"use: load_frames", "use: derive, columns: {path: 1 * mm}", binRadially, "use: normalize, thickness: path"}},
		"derived for events":   {".csv", []string{"use: load_events", "use: derive, columns: {w: flux / mm}", inOneBin + "w", "use: curve"}},
		"normalised histogram": {".csv", []string{"use: load_events", inOneBin + "flux", "use: normalize, thickness: mm", "use: curve"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.inputs = "scan*" + c.suffix
			for name, level := range map[string]float64{"scan_a": 100, "scan_b": 100, "water": 10} {
				l.exact(name, level, 1)
				l.file(name+".csv", fmt.Appendf(nil, "x,flux\n0.5,%g\n", level))
			}
			l.file("sheet.csv", []byte("job,mm\nscan_a,1\nscan_b,2\n"))
			path := l.pipeline(append(c.stages, "use: subtract, reference: water"+c.suffix, writeResult))
			l.file("pipeline.yaml", append(testenv.Must(os.ReadFile(path))(t), "per_job: sheet.csv\n"...))
			rows := outcome{Result: testenv.Must(runPipeline(path, t.TempDir(), pipeline.Machine{Device: "cpu"}))(t), t: t}.table("result")
			for i, want := range []float64{90, 45} {
				near(t, "the difference", rows[i].list("intensity")[0], want, 1e-6)
			}
		})
	}
}
