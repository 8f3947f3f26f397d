package batch_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/disk"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/batch"
)

func TestABadScanFailsAlone(t *testing.T) {
	w := newWorld(t)
	w.write("raw/scan3.scan", "1 damaged 3")
	w.write("raw/scan4.scan", "panic")
	result := w.expect(1, "scan2 done", "scan3 failed: load: record 1 is damaged", "scan4 failed: internal error", "scan10 done")
	w.holds("out/curves/*", "scan10.parquet", "scan2.parquet")
	if job := result.Jobs[1]; job.Expected != 3 || job.Used != 0 || job.Rejected != 3 {
		t.Errorf("the account of a failed job is %+v", job.Account)
	}
	if reason := result.Jobs[2].Reason; strings.Contains(reason, "\n") || !strings.Contains(w.files("out/_runs/" + result.Name)["log.jsonl"], "goroutine") {
		t.Errorf("the stack belongs in the log, not in the reason %q", reason)
	}
	if n := w.open.Load(); n != 0 {
		t.Errorf("%d inputs were never released", n)
	}
}

func TestTheRecordTellsTheRun(t *testing.T) {
	w := newWorld(t)
	core, heard := observer.New(zap.InfoLevel)
	var last batch.Progress
	w.machine.Log, w.Progress = zap.New(core), func(p batch.Progress) { last = p }
	w.happen = func(string, string) {
		if runs, err := record.List(w.path("out")); err != nil || len(runs) != 1 {
			t.Errorf("no run.json while the run works: %v", err)
		}
	}
	result := w.expect(0, "scan2 done", "scan10 done")
	if last.Jobs != 2 || last.Ended != 2 || last.Records != 6 || last.Expected != 6 {
		t.Errorf("the last progress is %+v", last)
	}
	run, err := record.ReadRun(result.Dir)
	w.must(err)
	if *run.ExitStatus != 0 || run.Counts[record.Done] != 2 || run.Records != 6 || run.Rate() <= 0 || run.Devices[0].Name != "cpu" || len(run.Calibration) != 1 {
		t.Errorf("run.json holds %+v", run)
	}
	if !slices.ContainsFunc(run.Phases, func(p record.PhaseTime) bool { return p.Stage == "load" && p.Phase == "read" && p.Bytes == 6*8 }) {
		t.Errorf("the phases do not show six numbers read: %+v", run.Phases)
	}
	lines := strings.Split(strings.TrimSpace(w.files("out/_runs/" + result.Name)["log.jsonl"]), "\n")
	if len(lines) != 2 || heard.Len() != 2 || !json.Valid([]byte(lines[0])) {
		t.Errorf("the caller heard %d lines, and log.jsonl has %q", heard.Len(), lines)
	}
}

func TestNoJobsIsSuccess(t *testing.T) {
	w := finished(t)
	w.edit("pipeline.yaml", "[raw/*.scan]", "[raw/*.none]\nallow_empty: true")
	w.expect(0)
	w.holds("out/curves/*", "scan10.parquet", "scan2.parquet")
}

// dying is a device that is lost once the flag is set.
type dying struct {
	device.Device
	lost *atomic.Bool
}

type dyingQueue struct {
	device.Queue
	lost *atomic.Bool
}

func (d dying) NewQueue() (device.Queue, error) {
	queue, err := d.Device.NewQueue()
	return dyingQueue{queue, d.lost}, err
}

func (q dyingQueue) Sync() ([]time.Time, error) {
	if stamps, err := q.Queue.Sync(); !q.lost.Load() {
		return stamps, err
	}
	return nil, device.ErrLost
}

func TestALostDeviceFailsTheRemainingJobsInOneLine(t *testing.T) {
	w := newWorld(t)
	want := []string{"scan2 done", "scan10 failed"}
	for i := 11; i < 30; i++ {
		w.write(fmt.Sprintf("raw/scan%d.scan", i), "1")
		want = append(want, fmt.Sprintf("scan%d failed", i))
	}
	core, heard := observer.New(zap.ErrorLevel)
	card, first := dying{cpu.Open(), &atomic.Bool{}}, make(chan struct{})
	w.machine.Log, w.device = zap.New(core), opens(card)
	w.Progress = func(p batch.Progress) {
		if p.Job != nil && !card.lost.Swap(true) {
			close(first)
		}
	}
	w.happen = func(event, job string) {
		if event == "read" && job != "scan2" {
			<-first
		}
	}
	if last := w.expect(1, want...).Jobs[len(want)-1]; heard.Len() != 1 || !strings.Contains(last.Reason, "cpu failed earlier") {
		t.Errorf("%d errors were logged, and the last job's reason is %q", heard.Len(), last.Reason)
	}
	w.holds("out/curves/*", "scan2.parquet")
}

func TestSeveralDevicesGiveTheBytesOfOne(t *testing.T) {
	w := newWorld(t)
	want := w.clean()
	w.device = opens(cpu.Open(), emulated(t, standin.Options{}))
	if result := w.expect(0, "scan2 done", "scan10 done"); !slices.ContainsFunc(result.Phases, func(p record.PhaseTime) bool { return p.Phase == "upload" }) {
		t.Error("the second device took no job")
	}
	w.same(w.tables("out"), want)
}

func TestTilesShrinkToTheBudgetOrTheJobIsRefused(t *testing.T) {
	w := newWorld(t)
	w.edit("pipeline.yaml", "use: load", "{use: load, width: 100000}")
	want := w.clean()
	w.machine.Memory = 300_000
	if pass := w.check(0, "scan2 done", "scan10 done").Jobs[0].Passes[0]; pass.Tiles != 4 || pass.HostBytes > w.machine.Memory {
		t.Errorf("the pass is %+v", pass)
	}
	w.expect(0, "scan2 done", "scan10 done")
	w.same(w.tables("out"), want)

	w.edit("pipeline.yaml", "100000", "10000000")
	w.check(1, "scan2 failed: it needs 2000", "scan10 failed")
	w.expect(1, "scan2 failed: it needs 2000", "scan10 failed")
}

// check expects a forecast as expect does a run, and nothing to be read or written.
func (w *world) check(status int, want ...string) *batch.Forecast {
	w.Helper()
	before := w.files(".")
	checker := w.with(func(c *world) {
		c.fs, c.happen = nil, func(event, job string) {
			if event == "read" {
				w.Errorf("%s was read", job)
			}
		}
	})
	runner := checker.runner()
	forecast, err := runner.Check(w.ctx, checker.load(), w.Options)
	w.must(err)
	w.must(runner.Close())
	var jobs []record.Job
	for _, job := range forecast.Jobs {
		jobs = append(jobs, job.Job)
	}
	w.compare(jobs, forecast.ExitStatus, status, want)
	w.same(w.files("."), before)
	return forecast
}

func TestCheckForetellsTheRun(t *testing.T) {
	w := finished(t)
	w.check(0, "scan2 up_to_date", "scan10 up_to_date")
	w.edit("pipeline.yaml", "1000", "2000")
	w.write("raw/scan3.scan", "@absent.data")
	w.write("raw/scan4.scan", "#other 1")
	want := []string{"scan2 done: tag.bins 1000 -> 2000", "scan3 incomplete: load: absent.data", "scan4 failed: its columns differ", "scan10 done"}
	forecast := w.check(1, want...)
	job := forecast.Jobs[0]
	if job.Expected != 4 || !slices.Equal(job.Tables, []batch.TableForecast{{Name: "curves", Format: "parquet", Rows: 4, Bytes: 64}}) ||
		!slices.Equal(job.Passes[0].Stages, []string{"load", "write_curves"}) || !slices.Equal(forecast.Replaces, []string{"curves"}) {
		t.Errorf("the forecast is %+v", forecast)
	}

	trial := w.with(func(w *world) { w.Sets = []string{"tag.bins=5"} })
	_, err := trial.runner().Check(w.ctx, trial.load(), w.Options)
	w.mentions(err, "--output")
	w.expect(1, want...)
}

// manyJobs is a world of one-record scans with one table.
func manyJobs(b *testing.B, count int) *world {
	w := newWorld(b)
	w.machine.Threads = 0
	w.remove("raw")
	w.edit("pipeline.yaml", "  - {use: write, table: stats, from: load}\n", "")
	for i := range count {
		w.write(fmt.Sprintf("raw/scan%d.scan", i), "1")
	}
	return w
}

func BenchmarkTenThousandNewJobs(b *testing.B) {
	w := manyJobs(b, 10_000)
	work := w.load()
	w.fs = disk.OS{}
	for b.Loop() {
		_, err := w.try(work)
		w.must(err)
		b.StopTimer()
		w.remove("out")
		b.StartTimer()
	}
}

func BenchmarkTenThousandJobsUpToDate(b *testing.B) {
	w := manyJobs(b, 10_000)
	work := w.load()
	_, err := w.try(work)
	w.must(err)
	w.fs = disk.OS{}
	raw, _ := filepath.Glob(w.path("raw/*"))
	tables, _ := filepath.Glob(w.path("out/curves/*"))
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"stat their files", func() {
			for _, path := range slices.Concat(raw, tables) {
				_, err = os.Stat(path)
			}
		}},
		{"decide", func() { _, err = w.runner().Check(w.ctx, work, w.Options) }},
		{"load, decide and record", func() { _, err = w.try(w.load()) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				if step.do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
