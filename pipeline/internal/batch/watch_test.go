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
	for len(order) < 5 {
		w.poll(watcher)
	}
	overtaken := slices.DeleteFunc(slices.Clone(order), func(job string) bool { return job == "fresh" })
	if want := []string{"scan220", "scan120", "scan20", "scan0"}; !slices.Equal(overtaken, want) || order[4] == "fresh" {
		t.Errorf("the runs began with %v, want %v, and fresh before the last", order, want)
	}
}

func TestANewScanDoesNotWaitForALongOne(t *testing.T) {
	watching(t, func(v *vigil) {
		v.edit("pipeline.yaml", "use: load\n", "{use: load, width: 8000000}\n") // so that a tile has a few records
		var tiles atomic.Int64
		v.happen = func(event, job string) {
			if event == "read" && strings.HasPrefix(job, "long") {
				tiles.Add(1)
				time.Sleep(100 * time.Millisecond)
			}
		}
		v.write("raw/long1.scan", strings.Repeat("1 2 3 ", 300)+".")
		v.write("raw/long2.scan", strings.Repeat("4 5 6 ", 300)+".")
		v.start()
		v.after(time.Second)
		v.write("raw/new.scan", strings.Repeat("7 8 ", 20)+".")
		if v.after(2*time.Second, "new done"); tiles.Load() == 0 {
			v.Error("the long scan had not begun")
		}
		v.after(settle, "long1 done", "long2 done")
		v.same(v.tables("out"), v.clean())
	})
}

func TestAScanInALongQuietFolderStartsWithinTwoSeconds(t *testing.T) {
	watching(t, func(v *vigil) {
		for i := range 1800 {
			v.must(os.MkdirAll(v.path(fmt.Sprintf("raw/%d/%d", i/100, i%100)), 0o777))
		}
		v.start()
		v.after(3 * time.Second)
		for _, folder := range []string{"0/0", "11/42", "17/99", "8/1"} {
			v.write("raw/"+folder+"/a.scan", "1 .")
			v.after(2*time.Second, strings.ReplaceAll(folder, "/", "__")+"__a done")
		}
	})
}

// Most of these scans have left the watch's list, and only their states tell of them.
func TestOlderScansAreStillLookedAfter(t *testing.T) {
	watching(t, func(v *vigil) {
		v.edit("pipeline.yaml", "  - {use: write, table: stats, from: load}\n", "")
		v.write("raw/a_1.num", "1")
		v.write("raw/b.entries", "[x] 1 .")
		v.write("raw/c.scan", "@c.data .")
		v.write("raw/c.data", "1")
		v.write("raw/d.scan", "1 .")
		v.write("raw/e.scan", "1 .")
		var all []string
		for i := range 80 {
			v.write(fmt.Sprintf("raw/scan%d.scan", i), "1 .")
			all = append(all, "scan")
		}
		_, err := v.try(v.load())
		v.must(err)
		v.start()
		v.after(2 * time.Second)
		v.write("raw/b.entries", "[x] 1 . [y] 2 .")
		v.after(2*time.Second, "b__y done")
		v.write("raw/a_2.num", "2")
		v.after(settle+2*time.Second, "a done: input arrived")
		v.column("out/curves/a.parquet", "value", 1, 2)
		v.write("raw/c.data", "2 3")
		v.remove("out/curves/d.parquet")
		v.restamp("raw/e.scan", time.Millisecond, nil)
		v.after(time.Minute+3*time.Second, "c done: input changed", "d done: table file missing")
		v.after(3 * time.Minute)
		v.same(v.tables("out"), v.clean())
		v.remove("out")
		v.after(3*time.Minute, slices.Concat([]string{"b__x", "b__y", "c", "d", "e"}, all, []string{"a"})...)
	})
}

func TestAScanCostsTheSameMemoryAndWorkHoweverManyCameBefore(t *testing.T) {
	cost := func(scans int) (kept, allocated float64) {
		w, done := manyScans(t, scans, "raw/scan%d.scan"), 0
		_, err := w.try(w.load())
		w.must(err)
		before := memory()
		watcher := w.watcher(func(result *batch.Result) { done += result.Counts[record.Done] })
		feed := func(name string) {
			w.write(name, "1 .")
			for goal := done + 1; done < goal; {
				w.poll(watcher)
			}
		}
		feed("raw/first.scan")
		start := memory()
		feed("raw/second.scan")
		after := memory()
		runtime.KeepAlive(watcher)
		return float64(after.HeapAlloc) - float64(before.HeapAlloc), float64(after.Mallocs - start.Mallocs)
	}
	const few, more = 100, 600
	kept, allocated := cost(few)
	keptMore, allocatedMore := cost(few + more)
	if each := (keptMore - kept) / more; each > 100 {
		t.Errorf("the watch keeps %.0f bytes for each earlier scan", each)
	}
	if each := (allocatedMore - allocated) / more; each > 5 { // each reading of the folder takes one
		t.Errorf("a new scan takes %.1f allocations for each earlier one", each)
	}
}

func memory() (m runtime.MemStats) {
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&m)
	return m
}

func (w *world) poll(watcher *batch.Watcher) {
	w.must(watcher.Poll(w.ctx))
	watcher.Wait()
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
					w.poll(watcher)
				}
			}
			for _, total := range []int{100, 1000, 5000, 10_000} {
				const singly = 32
				for scans < total-singly {
					feed(min(100, total-singly-scans))
				}
				start := cpuTime()
				for range singly {
					feed(1)
				}
				scan := (cpuTime() - start) / singly
				const polls = 30
				for range 2 { // new folders are listed again until their stamps can be trusted
					time.Sleep(100 * time.Millisecond)
					start = cpuTime()
					for range polls {
						w.poll(watcher)
					}
				}
				poll := (cpuTime() - start) / polls
				handles, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", os.Getpid()))
				b.Logf("%5d scans: an idle poll takes %v of CPU, and one more scan %v; %.1f MiB of heap, %d handles",
					scans, poll.Round(10*time.Microsecond), scan.Round(100*time.Microsecond), float64(memory().HeapAlloc)/(1<<20), len(handles))
			}
		})
	}
}
