package batch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/pipeline/internal/batch"
)

func (w *world) recall(name string, options batch.RerunOptions) (*batch.Work, error) {
	w.remove("again")
	options.Output = w.path("again")
	return batch.Recall(w.path(name), w.registry(), options)
}

func (w *world) rerun(name string, sets []string, jobs ...string) *batch.Work {
	w.Helper()
	work, err := w.recall(name, batch.RerunOptions{Sets: sets})
	w.must(err)
	w.expectOf(work, 0, jobs...)
	return work
}

func TestARerunNeedsNeitherPipelineNorCalibration(t *testing.T) {
	w := newWorld(t)
	w.edit("pipeline.yaml", "stats,", "stats, format: csv,")
	w.withSheet()
	want, run := w.tables("out"), w.expect(0, "scan2 up_to_date", "scan10 up_to_date").Name
	for _, name := range []string{"pipeline.yaml", "mask.txt", "sheet.csv"} {
		w.remove(name)
	}
	moved := t.TempDir() + "/moved"
	w.must(os.Rename(w.dir, moved))
	w.dir = moved

	if work := w.rerun("out", nil, "scan2 done", "scan10 done"); work.Warnings != nil {
		t.Errorf("nothing has changed, but the warnings are %q", work.Warnings)
	}
	w.same(w.tables("again"), want)
	w.same(w.files("again/_calibration"), w.files("out/_calibration"))
	w.rerun("out/_runs/"+run, nil, "scan2 done", "scan10 done")
	w.same(w.tables("again"), want)
	w.rerun("out/curves", nil, "scan2 done", "scan10 done")
	w.holds("again/[a-z]*", "curves")
	for _, file := range []string{"curves/scan2.parquet", "stats/scan2.csv"} {
		w.rerun("out/"+file, nil, "scan2 done")
		w.same(w.tables("again"), map[string]string{file: want[file]})
	}
}

func TestARerunOfWhatWasDisplaced(t *testing.T) {
	w := newWorld(t).withSheet()
	old := w.files("out/curves")
	w.edit("sheet.csv", "20", "30")
	oneFile := w.expect(0, "scan2 up_to_date", "scan10 done").Name
	w.write("mask.txt", "7")
	folder := w.expect(0, "scan2 done", "scan10 done").Name

	w.rerun("out/_old/"+oneFile+"/curves/scan10.parquet", nil, "scan10 done")
	w.same(w.files("again/curves"), map[string]string{"scan10.parquet": old["scan10.parquet"]})
	w.rerun("out/_old/"+folder, nil, "scan2 done", "scan10 done")
	w.same(w.tables("again"), w.tables("out/_old/"+folder))
}

func TestARerunWithANewCalibration(t *testing.T) {
	w := finished(t)
	w.remove("out/_calibration")
	_, err := w.recall("out", batch.RerunOptions{})
	w.mentions(err, "calibration file", "--set")
	_, err = w.recall("out", batch.RerunOptions{Sets: []string{"tga.bins=1"}})
	w.mentions(err, "tga")

	w.write("new.txt", "0.25")
	w.rerun("out", []string{"tag.file=" + w.path("new.txt")}, "scan2 done", "scan10 done")
	w.column("again/curves/scan10.parquet", "tag", 1000.25, 1000.25)
	w.same(w.files("again/stats"), w.files("out/stats"))
}

func TestARerunRefusesADamagedCalibrationCopy(t *testing.T) {
	w := finished(t)
	copies, _ := filepath.Glob(w.path("out/_calibration/*"))
	w.must(os.WriteFile(copies[0], []byte("9"), 0o666))
	_, err := w.recall("out", batch.RerunOptions{})
	w.mentions(err, "no longer has the content")
}

func TestARerunWarnsOfWhatHasChanged(t *testing.T) {
	w := finished(t)
	w.write("raw/scan2.data", "8 9")
	w.tagVersion = 2
	warnings := strings.Join(w.rerun("out", nil, "scan2 done", "scan10 done").Warnings, "\n")
	if strings.Count(warnings, "\n") != 1 || !strings.Contains(warnings, "scan2.data has changed") || !strings.Contains(warnings, "version 1") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestARerunOfARunIncludesItsFailedJobs(t *testing.T) {
	w := newWorld(t)
	w.remove("raw/scan2.data")
	run := w.expect(1, "scan2 incomplete", "scan10 done").Name
	w.write("raw/scan2.data", "3 4")
	w.rerun("out/_runs/"+run, nil, "scan2 done", "scan10 done")
	w.same(w.tables("again"), w.clean())
}

func TestARerunFindsMovedRawDataByRoot(t *testing.T) {
	w := finished(t)
	w.must(os.Rename(w.path("raw"), w.path("restored")))
	work, err := w.recall("out", batch.RerunOptions{})
	w.must(err)
	w.expectOf(work, 1, "scan2 incomplete", "scan10 incomplete")
	work, err = w.recall("out", batch.RerunOptions{Root: w.path("restored")})
	w.must(err)
	w.expectOf(work, 0, "scan2 done", "scan10 done")
	w.same(w.tables("again"), w.tables("out"))
}

func TestARerunOfSomethingElseSaysSo(t *testing.T) {
	w := finished(t)
	for name, want := range map[string]string{"raw": "holds no job", "absent": "no such file", "mask.txt": "not a Parquet"} {
		_, err := w.recall(name, batch.RerunOptions{})
		w.mentions(err, want)
	}
}
