package stages_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// foretells demands that a check gives the only job the status that a run does, with the words in its reason.
func (l *lab) foretells(status pipeline.Status, words string, steps ...string) {
	l.Helper()
	p := testenv.Must(pipeline.Load(l.pipeline(steps), stages.Registry(), pipeline.Overrides{}))(l.T)
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(l.T)
	defer func() { _ = runner.Close() }()
	forecast := testenv.Must(runner.Check(l.Context(), p, pipeline.Options{}))(l.T).Jobs[0]
	ran, _ := l.try(pipeline.Machine{}, steps...)
	if forecast.Status != status || ran.Jobs[0].Status != status || !strings.Contains(forecast.Reason, words) {
		l.Errorf("check says %s (%s) and run %s; want %s with %q", forecast.Status, forecast.Reason, ran.Jobs[0].Status, status, words)
	}
}

func TestCheckLooksAtReferences(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(5)})
	l.scan("buffer", testscan.Scan{Frames: 2, FramesPerFile: 1, Pixels: even(1)})
	l.scan("small", testscan.Scan{Frames: 1, Height: 8, Width: 8, Pixels: func(int, []float64) {}})
	less := func(reference string) []string {
		return []string{"use: load_frames", "use: subtract, reference: " + reference, "use: frame_stats", "use: write, table: t"}
	}
	l.foretells(pipeline.Done, "new input", less("buffer_master.h5")...)
	l.foretells(pipeline.Failed, "8 × 8", less("small_master.h5")...)
	if err := os.Remove(filepath.Join(l.dir, "buffer_data_000002.h5")); err != nil {
		t.Fatal(err)
	}
	l.foretells(pipeline.Incomplete, "buffer_data_000002.h5 is missing", less("buffer_master.h5")...)
}

func TestCheckLooksAtEveryFileOfASeries(t *testing.T) {
	l := newLab(t)
	l.inputs = "img*.cbf"
	whole := cbf.Encode(make([]int32, height*width), width, nil)
	for n := range 3 {
		l.file(fmt.Sprintf("img_%03d.cbf", n), whole)
	}
	steps := []string{"use: load_frames", "use: frame_stats", "use: write, table: t"}
	l.file("img_001.cbf", whole[:len(whole)/4])
	l.foretells(pipeline.Incomplete, "img_001.cbf is cut short", steps...)
	l.file("img_001.cbf", cbf.Encode(make([]int32, 64), 8, nil))
	l.foretells(pipeline.Failed, "img_001.cbf", steps...)
}
