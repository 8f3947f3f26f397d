package batch_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/disk/disktest"
	"jobrunner/internal/record"
	"jobrunner/kernels"
	"jobrunner/pipeline/internal/batch"
)

// failing fails the nth step of a kind, or of any kind if op is empty. If it lasts, all later ones fail too.
func failing(op disktest.Op, n int, lasts bool) disktest.FS {
	var count atomic.Int64
	return func(step disktest.Op, _ string) error {
		if op != "" && step != op {
			return nil
		}
		if i := int(count.Add(1)); i == n || lasts && i > n {
			return syscall.ENOSPC
		}
		return nil
	}
}

// story is a folder that is changed at random, and the bytes that clean runs have given for it.
type story struct {
	*world
	random *rand.Rand
	want   map[string]string
	whole  map[string]bool // every file that is or was right
}

func newStory(t *testing.T, seed uint64) *story {
	s := &story{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), whole: map[string]bool{}}
	s.write("raw/scan3.scan", "7 8 9")
	s.write("pipeline.yaml", strings.Replace(nightly, "stats,", "stats, format: csv,", 1))
	s.settle()
	return s
}

func (s *story) settle() {
	s.want = s.clean()
	for _, bytes := range s.want {
		s.whole[bytes] = true
	}
}

func (s *story) change() {
	switch n := s.random.IntN(3); s.random.IntN(4) {
	case 0:
		s.write("mask.txt", strconv.Itoa(n))
	case 1:
		s.write("raw/scan2.data", strings.Repeat("3 ", n))
	case 2:
		s.remove("out/curves/scan10.parquet")
	default:
		s.remove("out")
	}
	s.settle()
}

// audit holds after any mishap: only whole files have final names, and a job that counts as finished has the right ones.
func (s *story) audit(result *batch.Result) {
	s.Helper()
	have := s.tables("out")
	for name, bytes := range have {
		if !strings.HasSuffix(name, ".tmp") && !s.whole[bytes] {
			s.Fatalf("%s is not a whole table", name)
		}
	}
	if result == nil {
		return
	}
	for _, job := range result.Jobs {
		for _, name := range []string{"curves/" + job.Name + ".parquet", "stats/" + job.Name + ".csv"} {
			if job.Status.Finished() && have[name] != s.want[name] {
				s.Fatalf("%s is %s, but %s is not right", job.Name, job.Status, name)
			}
		}
		if !job.Status.Finished() && *result.ExitStatus == 0 {
			s.Fatalf("%s is %s, but the exit status is 0", job.Name, job.Status)
		}
	}
}

func (s *story) suffer(change func(*world)) {
	s.Helper()
	w := s.with(change)
	result, _ := w.try(w.load())
	s.audit(result)
}

func (s *story) resume() {
	s.Helper()
	s.expect(0, "scan2 ", "scan3 ", "scan10 ")
	s.same(s.tables("out"), s.want)
	s.expect(0, "scan2 up_to_date", "scan3 up_to_date", "scan10 up_to_date")
	if left := slices.IndexFunc(slices.Collect(maps.Keys(s.files("out"))), func(name string) bool { return strings.HasSuffix(name, ".tmp") }); left >= 0 {
		s.Fatal("a temporary file is left")
	}
}

func TestAResumeAfterAnyMishapGivesTheBytesOfACleanRun(t *testing.T) {
	ops := []disktest.Op{disktest.Create, disktest.Write, disktest.Close, disktest.Sync, disktest.Rename, disktest.Mkdir}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newStory(t, seed)
			for range 4 {
				for range 3 {
					if s.random.IntN(2) == 0 {
						// Failing every step from the nth on leaves the disk as a kill at that point would.
						s.suffer(func(w *world) { w.fs = failing("", 1+s.random.IntN(110), true) })
					} else {
						s.suffer(func(w *world) {
							w.fs = failing(ops[s.random.IntN(len(ops))], 1+s.random.IntN(18), s.random.IntN(2) == 0)
						})
					}
					if s.random.IntN(2) == 0 {
						s.change()
					}
				}
				s.resume()
				s.change()
			}
		})
	}
}

const victimVariable = "JOBRUNNER_TEST_VICTIM"

// runAsVictim is the child's part: it kills its own process at a step.
func runAsVictim(t *testing.T, orders string) {
	step, dir, _ := strings.Cut(orders, " ")
	n, _ := strconv.Atoi(step)
	w, fail := newWorld(t), failing("", n, true)
	w.must(os.RemoveAll(w.dir))
	w.dir, w.fs = dir, disktest.FS(func(op disktest.Op, path string) error {
		if fail(op, path) != nil {
			w.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		}
		return nil
	})
	w.expect(0)
}

func TestAResumeAfterSIGKILL(t *testing.T) {
	if orders := os.Getenv(victimVariable); orders != "" {
		runAsVictim(t, orders)
	}
	s := newStory(t, 1)
	for step := 1; step < 90; step += 1 + s.random.IntN(16) {
		s.remove("out")
		victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), fmt.Sprintf("%s=%d %s", victimVariable, step, s.dir), "TMPDIR="+t.TempDir())
		s.mentions(victim.Run(), "killed")
		s.audit(nil)
		s.resume()
	}
}

// borrowed is a device that the test closes.
type borrowed struct{ device.Device }

func (borrowed) Close() error { return nil }

func emulated(t *testing.T, options standin.Options) device.Device {
	return borrowed{devicetest.Emulated(t, standin.CUDA, kernels.Code(), options)}
}

func opens(devices ...device.Device) func() (backend.Opened, error) {
	return func() (backend.Opened, error) { return backend.Opened{Devices: devices}, nil }
}

func TestAResumeAfterAFailedAllocationOrCopy(t *testing.T) {
	for _, call := range []string{"alloc", "upload", "download"} {
		for n := 1; n <= 3; n++ {
			t.Run(fmt.Sprint(call, " ", n), func(t *testing.T) {
				s := newStory(t, 0)
				s.suffer(func(w *world) { w.device = opens(emulated(t, standin.Options{FailOnly: call, FailCall: n})) })
				if n == 1 && maps.Equal(s.tables("out"), s.want) {
					t.Error("nothing failed")
				}
				s.resume()
			})
		}
	}
}

func TestAFullDiskLeavesNothingUnderAFinalName(t *testing.T) {
	for _, full := range []string{".tmp", ".open"} {
		w := newWorld(t)
		w.with(func(w *world) {
			w.fs = disktest.FS(func(op disktest.Op, path string) error {
				if op == disktest.Write && strings.HasSuffix(path, full) && strings.Contains(path, "/stats/") {
					return syscall.ENOSPC
				}
				return nil
			})
		}).expect(1, "scan2 failed", "scan10 failed")
		w.same(w.tables("out"), nil)
		w.expect(0, "scan2 done", "scan10 done")
		w.upToDate()
	}
}

func TestAKillBetweenTableAndStateLeavesNothingStale(t *testing.T) {
	w := newWorld(t).withSheet()
	w.edit("sheet.csv", "20", "30")
	var killed atomic.Bool
	victim := w.with(func(w *world) {
		w.fs = disktest.FS(func(_ disktest.Op, path string) error {
			if killed.CompareAndSwap(false, strings.HasSuffix(path, ".open")); killed.Load() {
				return syscall.EIO
			}
			return nil
		})
	})
	_, err := victim.try(victim.load())
	w.must(err)
	w.column("out/curves/scan10.parquet", "bins", 30, 30)
	w.edit("sheet.csv", "30", "20")
	w.expect(0, "scan2 up_to_date", "scan10 done: table file changed")
	w.same(w.tables("out"), w.clean())
}

func TestAJobIsSyncedOnceForEachTableAndBeforeItsRename(t *testing.T) {
	w := newWorld(t)
	const jobs = 200
	for i := range jobs - 2 {
		w.write(fmt.Sprintf("raw/more%d.scan", i), "1")
	}
	var mu sync.Mutex
	synced, syncs := map[string]bool{}, 0
	w.fs = disktest.FS(func(op disktest.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if op == disktest.Sync {
			synced[path], syncs = true, syncs+1
		} else if op == disktest.Rename && strings.HasSuffix(path, ".tmp") {
			delete(synced, w.path("out/curves"))
			if !synced[path] {
				t.Errorf("%s was renamed before it was synced", path)
			}
		}
		return nil
	})
	w.expect(0, make([]string, jobs)...)
	if t.Logf("%d syncs", syncs); syncs > 2*jobs+50 || !synced[w.path("out/curves")] {
		t.Errorf("%d jobs of two tables took %d syncs; the folder's came last: %v", jobs, syncs, synced[w.path("out/curves")])
	}
}

// meanwhile is a world whose run does something when it first syncs a table of the job.
func (w *world) meanwhile(job string, interlude func()) *world {
	once := sync.OnceFunc(interlude)
	return w.with(func(w *world) {
		w.fs = disktest.FS(func(op disktest.Op, path string) error {
			if op == disktest.Sync && strings.Contains(path, "/."+job+".") {
				once()
			}
			return nil
		})
	})
}

func TestARunSurvivesAnotherOneSweepingItsTemporaryFiles(t *testing.T) {
	w := newWorld(t)
	w.remove("raw/scan10.scan")
	w.meanwhile("scan2", func() { w.expect(0, "scan2 done") }).expect(0, "scan2 done")
	w.same(w.tables("out"), w.clean())
	w.expect(0, "scan2 up_to_date")
}

func TestARunStopsWritingToAFolderThatAnotherRecipeHasTaken(t *testing.T) {
	w := newWorld(t)
	w.remove("raw/scan10.scan")
	other := w.with(func(w *world) { w.Sets = []string{"tag.bins=5"} })
	w.meanwhile("scan2", func() { other.expect(0, "scan2 done") }).expect(1, "scan2 failed: curves: another run has taken")
	w.same(w.tables("out"), other.clean())
}

func TestRunsAtOnceNeverMixRecipes(t *testing.T) {
	for round := range 10 {
		w := newWorld(t)
		if round%2 == 0 {
			w.expect(0, "scan2 done", "scan10 done")
		}
		var group sync.WaitGroup
		var worlds []*world
		var clean []map[string]string
		for _, bins := range []string{"1", "2", "2"} {
			other := w.with(func(w *world) { w.Sets, w.Force = []string{"tag.bins=" + bins}, true })
			worlds, clean = append(worlds, other), append(clean, other.clean())
		}
		for _, other := range worlds {
			work := other.load()
			group.Go(func() { _, _ = other.try(work) })
		}
		group.Wait()
		have := w.tables("out")
		if !slices.ContainsFunc(clean, func(want map[string]string) bool {
			mixed := maps.Clone(want)
			maps.Copy(mixed, have)
			return maps.Equal(mixed, want)
		}) {
			t.Fatalf("the folder holds no one recipe: %q", slices.Sorted(maps.Keys(have)))
		}
		worlds[0].expect(0, "scan2 done", "scan10 done")
		w.same(w.tables("out"), clean[0])
	}
}

func TestShardsAtOnceGiveTheBytesOfOneRun(t *testing.T) {
	w := newWorld(t)
	for i := range 18 {
		w.write(fmt.Sprintf("raw/more%d.scan", i), strconv.Itoa(i))
	}
	var group sync.WaitGroup
	var done atomic.Int64
	for i := range 4 {
		shard, work := w.with(func(w *world) { w.Shard = fmt.Sprintf("%d/4", i+1) }), w.load()
		group.Go(func() {
			if result, err := shard.try(work); err != nil || *result.ExitStatus != 0 || len(result.Jobs) == 0 {
				t.Errorf("shard %s: %v, %+v", shard.Shard, err, result)
			} else {
				done.Add(int64(result.Counts[record.Done]))
			}
		})
	}
	group.Wait()
	w.same(w.tables("out"), w.clean())
	if again := w.expect(0, make([]string, 20)...); done.Load() != 20 || again.Counts[record.UpToDate] != 20 {
		t.Errorf("the shards did %d of 20 jobs, and then there were %v", done.Load(), again.Counts)
	}
	for _, w.Shard = range []string{"0/4", "5/4", "1", "1/0", "a/b"} {
		w.refused("--shard")
	}
}

func TestASignalKeepsFinishedJobsAndCompletesTheRecord(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	stuck := make(chan struct{}) // a read that cannot be interrupted
	defer close(stuck)
	w.with(func(w *world) {
		w.ctx, w.Progress = ctx, func(p batch.Progress) {
			if p.Job != nil {
				cancel(batch.Interrupt(syscall.SIGTERM))
			}
		}
		w.happen = func(event, job string) {
			if event == "read" && job == "scan10" {
				<-stuck
			}
		}
	}).expect(143, "scan2 done", "scan10 cancelled: stopped by a signal: terminated")
	w.holds("out/curves/*", "scan2.parquet")
	w.holds("out/_runs/*/*", "jobs.parquet", "jobs.state", "log.jsonl", "report.html", "report.index", "report.plots", "run.json", "timings.parquet", "trace.json")
	w.expect(0, "scan2 up_to_date", "scan10 done")

	w.ctx = ctx
	w.expect(143, "scan2 cancelled", "scan10 cancelled")
}

func TestACancelledContextIsNotSuccess(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	w.ctx, w.happen = ctx, func(string, string) { cancel(errors.New("enough")) }
	w.expect(1, "scan2 cancelled: enough", "scan10 cancelled: enough")
	w.same(w.tables("out"), nil)
}
