package stages_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// detectorFile writes the lab's detector as pyFAI saves it, with square pixels of the size in metres.
func (l *lab) detectorFile(name string, pixel float64) {
	out := testenv.Must(os.Create(filepath.Join(l.dir, name)))(l.T)
	file := h5write.New(out)
	detector := file.Subgroup("entry/detector")
	detector.Attr("NX_class", "NXdetector")
	detector.Dataset("pixel_size", []float64{pixel, pixel})
	detector.Dataset("shape", []int64{height, width})
	if err := errors.Join(file.Close(), out.Close()); err != nil {
		l.Fatal(err)
	}
}

func TestADetectorFileThatAPONINamesIsPartOfTheRecipe(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(3)})
	l.file("named.poni", []byte("Detector: /calibrating/machine/pixels.h5\nDistance: 0.02\nPoni1: 0\nPoni2: 0\n"))
	path := l.pipeline([]string{"use: load_frames", "use: integrate, poni: named.poni, unit: r_mm, bins: 1, split: none", "use: write, table: t"})
	output, runner := t.TempDir(), testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(t)
	defer func() { _ = runner.Close() }()
	run := func(pixel float64) outcome {
		l.detectorFile("pixels.h5", pixel)
		return outcome{Result: testenv.Must(runPipeline(path, output, pipeline.Machine{Device: "cpu"}))(t), t: t}
	}
	radius := run(1e-4).table("t")[0].list("radial")[0]
	second := run(2e-4)
	near(t, "the radius with pixels twice as large", second.table("t")[0].list("radial")[0], 2*radius, 1e-6)
	if reason := second.Jobs[0].Reason; !strings.Contains(reason, "integrate.poni content changed") {
		t.Errorf("the reason is %q", reason)
	}

	if err := errors.Join(os.Remove(filepath.Join(l.dir, "pixels.h5")), os.Remove(filepath.Join(l.dir, "named.poni"))); err != nil {
		t.Fatal(err)
	}
	rerun := func(sets ...string) outcome {
		p := testenv.Must(pipeline.Rerun(output, stages.Registry(), pipeline.RerunOptions{Output: t.TempDir(), Sets: sets}))(t)
		return outcome{Result: testenv.Must(runner.Run(t.Context(), p, pipeline.Options{}))(t), t: t}
	}
	if !maps.Equal(tableFiles(t, rerun().Output), tableFiles(t, output)) {
		t.Error("a rerun without the calibration files gives other bytes")
	}
	other := l.file("other.poni", []byte("PixelSize1: 1e-4\nPixelSize2: 1e-4\nDistance: 0.02\nPoni1: 0\nPoni2: 0\n"))
	near(t, "the radius with a new PONI's own pixels", rerun("integrate.poni=" + other).table("t")[0].list("radial")[0], radius, 1e-6)
}
