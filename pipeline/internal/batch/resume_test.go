package batch_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/provenance"
)

func TestFirstRunWritesEveryTable(t *testing.T) {
	w := finished(t)
	w.holds("out/curves/*", "scan10.parquet", "scan2.parquet")
	w.column("out/curves/scan2.parquet", "value", 1, 2, 3, 4)
	w.column("out/curves/scan10.parquet", "tag", 1000.5, 1000.5)
	w.column("out/stats/scan10.parquet", "value", 5, 6)
	w.holds("out/_old/*")
	if n := w.open.Load(); n != 0 {
		t.Errorf("%d inputs were never released", n)
	}
}

func TestWhatDoesNotMatterRunsNothing(t *testing.T) {
	for name, change := range map[string]func(*world){
		"nothing":             func(*world) {},
		"a comment":           func(w *world) { w.edit("pipeline.yaml", "stages:", "stages: # tonight") },
		"the order of keys":   func(w *world) { w.edit("pipeline.yaml", "bins: 1000, file: mask.txt", "file: mask.txt, bins: 1000") },
		"a default left out":  func(w *world) { w.edit("pipeline.yaml", "bins: 1000, ", "") },
		"threads and memory":  func(w *world) { w.machine.Threads, w.machine.Memory = 5, 1<<20 },
		"a stamp off by 1 ms": func(w *world) { w.restamp("raw/scan2.data", time.Millisecond, nil) },
		"a table's stamp":     func(w *world) { w.restamp("out/curves/scan2.parquet", time.Hour, nil) },
		"data on tape":        func(w *world) { w.remove("raw/scan2.data") },
		"data on tape and a master touched": func(w *world) {
			w.remove("raw/scan2.data")
			w.restamp("raw/scan2.scan", time.Hour, nil)
		},
		"calibration copied afresh": func(w *world) {
			w.write("copy/other.txt", "0.5")
			w.edit("pipeline.yaml", "mask.txt", "copy/other.txt")
		},
		"everything moved": func(w *world) {
			moved := w.TempDir() + "/moved"
			w.must(os.Rename(w.dir, moved))
			w.dir = moved
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := finished(t)
			before := w.tables("out")
			w.device = func() (backend.Opened, error) { return backend.Opened{}, errors.New("no device should be needed") }
			change(w)
			if job := w.expect(0, "scan2 up_to_date", "scan10 up_to_date").Jobs[0]; job.Expected != 4 || job.Used != 4 {
				t.Errorf("the account of an up-to-date job is %+v", job.Account)
			}
			w.same(w.tables("out"), before)
		})
	}
}

func TestWhatMattersRunsAgainAndSaysWhy(t *testing.T) {
	const kept = "scan10 up_to_date"
	both := func(reason string) []string { return []string{"scan2 done: " + reason, "scan10 done: " + reason} }
	for name, c := range map[string]struct {
		change func(*world)
		jobs   []string
	}{
		"a parameter":      {func(w *world) { w.edit("pipeline.yaml", "1000", "2000") }, both("tag.bins 1000 -> 2000")},
		"a mask's content": {func(w *world) { w.write("mask.txt", "0.7") }, both("tag.file content changed")},
		"an algorithm":     {func(w *world) { w.tagVersion = 2 }, both("tag.use tag v1 -> tag v2")},
		"the format":       {func(w *world) { w.edit("pipeline.yaml", "curves", "curves, format: csv") }, both("write_curves.format parquet -> csv")},
		"a new table":      {func(w *world) { w.write("pipeline.yaml", nightly+"  - {use: write, table: more}") }, both("new table more")},
		"--force":          {func(w *world) { w.Force = true }, both("forced")},
		"a lost state":     {func(w *world) { w.remove("out/_state") }, both("table file has no state")},
		"a new scan":       {func(w *world) { w.write("raw/scan3.scan", "7") }, []string{"scan2 up_to_date", "scan3 done: new input", kept}},
		"a deleted table":  {func(w *world) { w.remove("out/stats/scan2.parquet") }, []string{"scan2 done: table file missing", kept}},
		"a damaged table":  {func(w *world) { w.write("out/stats/scan2.parquet", "PAR1") }, []string{"scan2 done: table file changed", kept}},
		"a longer data file": {
			func(w *world) { w.write("raw/scan2.data", "3 4 5") }, []string{"scan2 done: input changed: scan2.data", kept},
		},
		"other content within 2 s": {
			func(w *world) { w.restamp("raw/scan2.data", time.Second, func() { w.write("raw/scan2.data", "3 5") }) },
			[]string{"scan2 done: input changed: scan2.data", kept},
		},
		"a stamp off by 2 s": {
			func(w *world) { w.restamp("raw/scan2.data", -2*time.Second, nil) }, []string{"scan2 done: input changed (time stamp): scan2.data", kept},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := finished(t)
			c.change(w)
			w.expect(0, c.jobs...)
			w.Force = false
			w.same(w.tables("out"), w.clean())
			for _, job := range w.expect(0, make([]string, len(c.jobs))...).Jobs {
				if job.Status != "up_to_date" {
					t.Errorf("%s ran once more: %s", job.Name, job.Reason)
				}
			}
		})
	}
}

func TestAnInputWithItsSizeAndStampIsNotOpened(t *testing.T) {
	w := finished(t)
	w.restamp("raw/scan2.data", time.Millisecond, nil)
	w.upToDate()
	w.restamp("raw/scan2.data", 0, func() { w.write("raw/scan2.data", "8 9") })
	w.upToDate()
}

func TestAChangedBranchMovesOnlyItsOwnTable(t *testing.T) {
	w := finished(t)
	old := w.files("out/curves")
	w.edit("pipeline.yaml", "1000", "2000")
	result := w.expect(0, "scan2 done", "scan10 done")
	w.holds("out/_old/*/[a-z]*", "curves")
	w.same(w.files("out/_old/"+result.Name+"/curves"), old)
	w.column("out/curves/scan10.parquet", "tag", 2000.5, 2000.5)
}

func TestATrialDoesNotMoveTheProductionFolder(t *testing.T) {
	w := finished(t)
	set := w.with(func(w *world) { w.Sets = []string{"tag.bins=2000"} })
	set.refused("tag.bins 1000 -> 2000", "--set", "--output")

	w.edit("pipeline.yaml", "1000", "3000")
	one := w.with(func(w *world) { w.Inputs = []string{w.path("raw/scan2.scan")} })
	one.refused("scan10", "--output")
	w.with(func(w *world) { w.Shard, w.Force = "1/1", true }).refused("shard", "--output")

	one.Force = true
	one.expect(0, "scan2 done: tag.bins 1000 -> 3000")
	w.holds("out/curves/*", "scan2.parquet")
	w.holds("out/_old/*/curves/*", "scan10.parquet", "scan2.parquet")
}

func TestAFolderWithoutStateIsStillGuarded(t *testing.T) {
	w := finished(t)
	w.remove("out/_state")
	w.Sets = []string{"tag.bins=2000"}
	w.refused("tag.bins 1000 -> 2000")
}

func TestAMissingDeviceMovesNothing(t *testing.T) {
	w := finished(t)
	before := w.tables("out")
	w.edit("pipeline.yaml", "1000", "2000")
	w.device = func() (backend.Opened, error) { return backend.Opened{}, errors.New("no such card") }
	_, err := w.try(w.load())
	w.mentions(err, "no such card")
	w.same(w.tables("out"), before)
}

func TestTablesOutliveTheirRawData(t *testing.T) {
	w := finished(t)
	before := w.tables("out")
	w.remove("raw/scan10.scan")
	w.expect(0, "scan2 up_to_date")
	w.remove("raw/scan2.data")
	w.Force = true
	w.expect(1, "scan2 incomplete: load: scan2.data is missing")
	w.same(w.tables("out"), before)
}

func TestATableOfAChangedInputGoesEvenIfItsJobFails(t *testing.T) {
	w := finished(t)
	w.write("raw/scan2.data", "3 damaged")
	w.expect(1, "scan2 failed: load: record 3 is damaged", "scan10 up_to_date")
	w.holds("out/[a-z]*/*", "scan10.parquet", "scan10.parquet")
	w.holds("out/_old/*/*/*", "scan2.parquet", "scan2.parquet")
}

func TestALateDataFileRunsItsJobAgain(t *testing.T) {
	w := newWorld(t)
	w.remove("raw/scan2.data")
	w.expect(1, "scan2 incomplete: load: scan2.data is missing", "scan10 done")
	w.holds("out/curves/*", "scan10.parquet")

	w.edit("pipeline.yaml", "use: load", "{use: load, allow_partial: true}")
	job := w.expect(0, "scan2 done", "scan10 done").Jobs[0]
	if job.Expected != 3 || job.Used != 2 || job.Rejected != 1 || job.Reasons[0].Name != "missing" {
		t.Errorf("the account is %+v", job.Account)
	}
	made, err := provenance.Read(w.path("out/curves/scan2.parquet"))
	if w.must(err); len(made.Partial) != 1 || made.Partial[0] != "scan2.data is missing" {
		t.Errorf("the metadata say that the table lacks %q", made.Partial)
	}
	w.upToDate()

	w.write("raw/scan2.data", "3 4")
	w.expect(0, "scan2 done: input arrived: scan2.data", "scan10 up_to_date")
	w.same(w.tables("out"), w.clean())
}

func TestASeriesRunsAgainWhenItGrowsButNotWhenItShrinks(t *testing.T) {
	w := newWorld(t)
	w.edit("pipeline.yaml", "*.scan", "*.num")
	w.write("raw/s_1.num", "1")
	w.expect(0, "s done")
	w.write("raw/s_2.num", "2")
	w.expect(0, "s done: input arrived: s_2.num")
	w.remove("raw/s_1.num")
	w.expect(0, "s up_to_date")
	w.column("out/stats/s.parquet", "value", 1, 2)

	w.write("raw/s_3.num", "3")
	w.expect(1, "s incomplete: input arrived: s_3.num, but the inputs no longer hold s_1.num")
	w.column("out/stats/s.parquet", "value", 1, 2)
	w.with(func(w *world) { w.Force = true }).expect(0, "s done")
	w.column("out/stats/s.parquet", "value", 2, 3)
}

func TestAFolderThatAStageSearchesMattersOnlyForWhatItFinds(t *testing.T) {
	w := newWorld(t)
	w.write("raw/scan2.scan", "@scan2*.data")
	w.with(func(w *world) {
		w.happen = func(event, job string) { w.write("raw/"+event+job+".txt", "") }
	}).expect(0, "scan2 done", "scan10 done")
	w.write("raw/notes.txt", "")
	w.restamp("raw", time.Hour, nil)
	w.upToDate()
	w.same(w.tables("out"), w.clean())
	w.write("raw/scan2b.data", "5")
	w.expect(0, "scan2 done: input arrived: scan2b.data", "scan10 up_to_date")
}

func TestAppendingAScanToAFileRunsNoOther(t *testing.T) {
	w := newWorld(t)
	w.edit("pipeline.yaml", "*.scan", "*.entries")
	w.write("raw/day.entries", "[1.1] 1 2")
	w.expect(0, "day__1.1 done")
	w.happen = func(event, job string) {
		if event == "read" && job == "day__2.1" {
			w.write("raw/day.entries", "[1.1] 1 2 [2.1] 3 [3.1] 4")
		}
	}
	w.write("raw/day.entries", "[1.1] 1 2 [2.1] 3")
	w.expect(0, "day__1.1 up_to_date", "day__2.1 done: new input")
	w.happen = func(string, string) {}
	w.edit("raw/day.entries", "3 [", "3 5 [")
	w.expect(0, "day__1.1 up_to_date", "day__2.1 done: input changed: day.entries", "day__3.1 done")
	w.same(w.tables("out"), w.clean())
}

func TestWhatChangesWhileItIsReadIsNeverDone(t *testing.T) {
	for file, want := range map[string]string{
		"raw/scan2.data": "scan2 incomplete: scan2.data changed while the job read it",
		"mask.txt":       "scan2 failed: the calibration file",
	} {
		w := newWorld(t)
		w.remove("raw/scan10.scan")
		w.happen = func(event, _ string) {
			if event == "read" {
				w.write(file, "12345")
			}
		}
		w.expect(1, want)
		w.same(w.tables("out"), nil)
	}
}

func TestAReferenceBelongsToTheInputsOfItsBranch(t *testing.T) {
	w := newWorld(t)
	w.write("raw/blank.ref", "10 @blank.data")
	w.write("raw/blank.data", "20")
	w.edit("pipeline.yaml", "file: mask.txt", "reference: raw/blank.ref")
	if job := w.expect(0, "scan2 done", "scan10 done").Jobs[1]; job.Expected != 2 || job.Counts[0].Count != 7 {
		t.Errorf("the reference has entered the account: %+v", job.Account)
	}
	w.column("out/curves/scan10.parquet", "tag", 1030, 1030)
	w.write("raw/blank.data", "200")
	w.expect(0, "scan2 done: input changed: blank.data", "scan10 done: input changed: blank.data")
	w.holds("out/_old/*/*", "curves")
	w.same(w.tables("out"), w.clean())
}

// withSheet gives each scan its own bins.
func (w *world) withSheet() *world {
	w.edit("pipeline.yaml", "bins: 1000", `bins: "${bins}"`)
	w.edit("pipeline.yaml", "root:", "per_job: sheet.csv\nroot:")
	w.write("sheet.csv", "job,bins\nscan2,10\nscan10,20\n")
	w.expect(0, "scan2 done", "scan10 done")
	return w
}

func TestEditingARowOfTheSheetRunsOneJob(t *testing.T) {
	w := newWorld(t).withSheet()
	w.edit("sheet.csv", "20", "30")
	w.expect(0, "scan2 up_to_date", "scan10 done: tag.bins 20 -> 30, per_job.bins 20 -> 30")
	w.column("out/stats/scan10.parquet", "bins", 30, 30)
	w.edit("sheet.csv", "scan2,10\n", "")
	w.expect(1, "scan2 failed", "scan10 up_to_date")
	w.holds("out/curves/*", "scan10.parquet", "scan2.parquet")
}

func TestAnEmptyCellIsNoNewRecipe(t *testing.T) {
	w := newWorld(t).withSheet()
	w.edit("sheet.csv", "scan2,10", "scan2,")
	w.edit("pipeline.yaml", "root:", "vars: {bins: 1000}\nroot:")
	w.expect(0, "scan2 done: tag.bins 10 -> 1000", "scan10 up_to_date")
}

func TestAFolderHasOneSchema(t *testing.T) {
	w := newWorld(t)
	w.write("raw/scan10.scan", "#other 5")
	const odd = "scan10 failed: its columns differ from those of the other jobs in the table curves: it has other (float64) and lacks value (float64)"
	w.expect(1, "scan2 done", odd)
	w.expect(1, "scan2 up_to_date", odd)

	w.remove("raw/scan2.scan")
	w.remove("out/curves/scan2.parquet")
	w.remove("out/stats/scan2.parquet")
	w.expect(0, "scan10 done")
}

func TestAJobDoesNotTakeTheNameOfAnEarlierOne(t *testing.T) {
	w := newWorld(t)
	w.write("raw/a__b.scan", "1")
	w.write("raw/a/b.scan", "2")
	w.Inputs = []string{w.path("raw/a__b.scan")}
	w.expect(0, "a__b done")
	w.Inputs = []string{w.path("raw/a/b.scan")}
	w.expect(1, "a__b failed: a/b.scan and the earlier a__b.scan")
	w.column("out/stats/a__b.parquet", "value", 1)
}

func TestTablesDoNotDependOnPlaceOrMachine(t *testing.T) {
	a, b := finished(t), newWorld(t)
	b.machine.Threads, b.machine.Memory = 1, 4096
	b.restamp("raw/scan2.data", time.Hour, nil)
	b.expect(0, "scan2 done", "scan10 done")
	b.same(b.tables("out"), a.tables("out"))
	for name, bytes := range a.tables("out") {
		if strings.Contains(bytes, a.dir) {
			t.Errorf("%s holds an absolute path", name)
		}
	}
}

func TestStatesOfManyRunsAreMerged(t *testing.T) {
	w := finished(t)
	for i := range 40 {
		w.write("raw/scan2.data", strings.Repeat("1 ", i+3))
		w.expect(0, "scan2 done", "scan10 up_to_date")
	}
	w.upToDate()
	if n := len(w.files("out/_state/curves")); n > 8 {
		t.Errorf("the state of two jobs lies in %d files", n)
	}
}
