package batch_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/pipeline/internal/batch"
)

const settle = time.Minute

// vigil is a watch on an empty folder, under a simulated clock.
type vigil struct {
	*world
	stop  func()
	heard chan record.Job
	runs  atomic.Int64
}

func watching(t *testing.T, test func(*vigil)) {
	synctest.Test(t, func(t *testing.T) {
		v := &vigil{world: newWorld(t), heard: make(chan record.Job, 1000)}
		v.remove("raw")
		v.write("raw/notes.txt", "")
		v.edit("pipeline.yaml", "raw/*.scan", `"raw/**/*.{scan,num,entries}"`)
		v.stop = func() {}
		defer func() { v.stop() }()
		test(v)
	})
}

func (v *vigil) start() {
	v.stop()
	ctx, cancel := context.WithCancel(v.ctx)
	runner, ended := v.runner(), make(chan error, 1)
	go func() {
		ended <- runner.Watch(ctx, v.path("pipeline.yaml"), v.registry(), batch.WatchOptions{Settle: settle, Ran: func(result *batch.Result) {
			v.runs.Add(1)
			for _, job := range result.Jobs {
				v.heard <- job
			}
		}})
	}()
	v.stop = func() {
		cancel()
		if err := errors.Join(<-ended, runner.Close()); !errors.Is(err, context.Canceled) {
			v.Errorf("the watch ended with %v", err)
		}
	}
	synctest.Wait()
}

// after lets time pass, and expects these jobs to have ended in it.
func (v *vigil) after(d time.Duration, want ...string) {
	v.Helper()
	time.Sleep(d)
	synctest.Wait()
	var jobs []record.Job
	for len(v.heard) > 0 {
		jobs = append(jobs, <-v.heard)
	}
	v.compare(jobs, 0, 0, want)
}

func TestAWholeScanStartsWithinTwoSecondsOfItsLastFile(t *testing.T) {
	watching(t, func(v *vigil) {
		var opened atomic.Int64
		v.device = func() (backend.Opened, error) {
			opened.Add(1)
			return opens(cpu.Open())()
		}
		v.start()
		v.write("raw/a.scan", "1 @a1.data @a2.data .")
		v.after(settle / 2)
		v.write("raw/a1.data", "2")
		v.after(settle * 3 / 4)
		v.write("raw/a2.data", "3")
		v.after(2*time.Second, "a done: new input")
		v.column("out/curves/a.parquet", "value", 1, 2, 3)
		v.write("raw/new/folder/b.scan", "4 .")
		v.after(2*time.Second, "new__folder__b done")
		v.write("raw/a.scan", "7 8 .")
		v.after(2*time.Second, "a done: input changed")
		v.after(11 * time.Minute)
		if runs := testenv.Must(record.List(v.path("out")))(v.TB); len(runs) != 3 || opened.Load() != 1 || v.open.Load() != 0 {
			v.Errorf("%d runs opened the device %d times, and left %d inputs open", len(runs), opened.Load(), v.open.Load())
		}
		v.same(v.tables("out"), v.clean())
	})
}

func TestAGrowingScanWaitsUntilItHasSettled(t *testing.T) {
	for name, grow := range map[string]func(v *vigil, n int){
		"one file":      func(v *vigil, n int) { v.write("raw/a.scan", strings.Repeat("1 ", n)) },
		"a series":      func(v *vigil, n int) { v.write(fmt.Sprintf("raw/a_%d.num", n), "1") },
		"a linked file": func(v *vigil, n int) { v.write("raw/linked.data", strings.Repeat("1 ", n)) },
		"a search":      func(v *vigil, n int) { v.write(fmt.Sprintf("raw/part%d.data", n), "1") },
	} {
		t.Run(name, func(t *testing.T) {
			watching(t, func(v *vigil) {
				if link := map[string]string{"a linked file": "@linked.data", "a search": "@part*.data"}[name]; link != "" {
					v.write("raw/a.scan", link)
				}
				v.start()
				for n := 1; n <= 3; n++ {
					grow(v, n)
					v.after(settle - time.Second)
				}
				v.after(3*time.Second, "a done")
				v.column("out/curves/a.parquet", "value", 1, 1, 1)
			})
		})
	}
}

func TestAnEntrySettlesWhileItsFileGrows(t *testing.T) {
	watching(t, func(v *vigil) {
		v.start()
		v.write("raw/f.entries", "[a] 1 .")
		v.after(2*time.Second, "f__a done")
		text := "[a] 1 . [b] 2 [c] bad . [d] 3"
		v.write("raw/f.entries", text)
		v.after(2*time.Second, "f__c failed")
		v.write("raw/f.entries", text+" 4")
		v.after(settle/2 + time.Second)
		v.write("raw/f.entries", text+" 4 5")
		v.after(settle/2, "f__b done")
		v.after(settle/2+2*time.Second, "f__d done")
	})
}

func TestAFailedScanWaitsForAChange(t *testing.T) {
	watching(t, func(v *vigil) {
		v.write("raw/bad.scan", "@bad.data .")
		v.write("raw/bad.data", "damaged")
		v.write("raw/short.scan", "@late.data .")
		v.start()
		v.after(2*time.Second, "bad failed")
		v.after(settle, "short incomplete")
		v.write("raw/good.scan", "1 .")
		v.after(11*time.Minute, "good done")
		v.write("raw/late.data", "1")
		v.after(2*time.Second, "short done")
		v.write("mask.txt", "0.25")
		v.after(2*time.Second, "bad failed", "good done: tag.file content changed", "short done")
		v.write("raw/bad.data", "1")
		v.after(2*time.Second, "bad done")
	})
}

func TestAWatchResumesWithoutOpeningFinishedScans(t *testing.T) {
	watching(t, func(v *vigil) {
		v.write("raw/a.scan", "@a.data .")
		v.write("raw/a.data", "1")
		v.start()
		v.after(2*time.Second, "a done")
		v.stop()
		v.stop = func() {}
		v.remove("raw/a.data") // to tape
		v.write("raw/b.scan", "2 .")
		var looks atomic.Int64
		v.happen = func(_, job string) {
			if job == "a" {
				looks.Add(1)
			}
		}
		v.start()
		v.after(2*settle, "b done")
		v.remove("out/stats/b.parquet")
		v.after(10*time.Minute, "b done: table file missing")
		if looks.Load() > 0 {
			v.Errorf("the finished scan was opened %d times", looks.Load())
		}
	})
}

func TestAWatchOutlivesAMistakeInItsPipeline(t *testing.T) {
	watching(t, func(v *vigil) {
		core, heard := observer.New(zap.ErrorLevel)
		v.machine.Log = zap.New(core)
		v.start()
		v.edit("pipeline.yaml", "bins:", "binz:")
		v.write("raw/a.scan", "1 .")
		if v.after(settle); heard.Len() != 1 || !strings.Contains(fmt.Sprint(heard.All()[0].ContextMap()), "binz") {
			v.Errorf("the log has %v", heard.All())
		}
		v.edit("pipeline.yaml", "binz:", "bins:")
		v.after(10*time.Second, "a done")
		v.write("sheet.csv", "job,mass\na,1\n")
		v.edit("pipeline.yaml", "output: out", "output: other\nper_job: sheet.csv")
		v.write("raw/b.scan", "1 .")
		v.after(2*settle, "a done", "b failed: sheet.csv: no row")
		v.write("sheet.csv", "job,mass\na,1\nb,2\n")
		v.after(2*time.Second, "b done")
	})
}

func TestANewScanOvertakesABacklog(t *testing.T) {
	w := manyScans(t, 320, "raw/scan%d.scan")
	var order []string
	watcher := w.watcher(func(result *batch.Result) {
		if order = append(order, result.Jobs[0].Name); len(order) == 1 {
			w.write("raw/fresh.scan", "1 .")
		}
	})
	for len(order) < 4 {
		testenv.Must(watcher.Poll(w.ctx))(t)
	}
	if want := []string{"scan220", "scan120", "fresh", "scan0"}; !slices.Equal(order, want) {
		t.Errorf("the runs began with %v, want %v", order, want)
	}
}

// manyScans is a world of whole one-record scans with one table.
func manyScans(tb testing.TB, count int, pattern string) *world {
	w := newWorld(tb)
	w.remove("raw")
	w.edit("pipeline.yaml", "  - {use: write, table: stats, from: load}\n", "")
	w.edit("pipeline.yaml", "raw/*", "raw/**/*")
	for i := range count {
		w.write(fmt.Sprintf(pattern, i), "1 .")
	}
	return w
}

func (w *world) watcher(ran func(*batch.Result)) *batch.Watcher {
	runner := w.runner()
	w.Cleanup(func() { w.must(runner.Close()) })
	return testenv.Must(runner.NewWatcher(w.ctx, w.path("pipeline.yaml"), w.registry(), batch.WatchOptions{Settle: settle, Ran: ran}))(w.TB)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkWatch feeds one watch 10,000 scans, and prints what it costs on the way.
func BenchmarkWatch(b *testing.B) {
	for layout, pattern := range map[string]string{"one folder": "raw/scan%d.scan", "a folder each": "raw/%d/a.scan"} {
		b.Run(layout, func(b *testing.B) {
			w, scans, done := manyScans(b, 1, pattern), 1, 0
			watcher := w.watcher(func(result *batch.Result) { done += result.Counts[record.Done] })
			feed := func(count int) {
				for range count {
					w.write(fmt.Sprintf(pattern, scans), "1 .")
					scans++
				}
				for done < scans {
					testenv.Must(watcher.Poll(w.ctx))(b)
				}
			}
			for _, total := range []int{100, 1000, 5000, 10_000} {
				for scans < total-1 {
					feed(min(100, total-1-scans))
				}
				start := cpuTime()
				feed(1)
				scan := cpuTime() - start
				const polls = 100
				for range 2 { // new folders are listed again until their stamps can be trusted
					time.Sleep(2100 * time.Millisecond)
					start = cpuTime()
					for range polls {
						testenv.Must(watcher.Poll(w.ctx))(b)
					}
				}
				poll := (cpuTime() - start) / polls
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				handles, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", os.Getpid()))
				b.Logf("%5d scans: an idle poll takes %v of CPU, and one more scan %v; %.1f MiB of heap, %d handles",
					scans, poll.Round(10*time.Microsecond), scan.Round(time.Millisecond), float64(memory.HeapAlloc)/(1<<20), len(handles))
			}
		})
	}
}
