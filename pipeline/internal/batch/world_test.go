package batch_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/disk"
	"jobrunner/internal/disk/disktest"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/record"
	"jobrunner/internal/table"
	"jobrunner/pipeline/internal/batch"
)

const nightly = `
inputs: [raw/*.scan]
root: raw
output: out
stages:
  - use: load
  - {use: tag, bins: 1000, file: mask.txt}
  - {use: write, table: curves}
  - {use: write, table: stats, from: load}
`

// world is a folder with a pipeline and two scans, and the settings of the next run.
type world struct {
	testing.TB
	dir string

	batch.Options
	pipefile.Overrides
	machine    batch.Machine
	fs         disk.FS
	device     func() (backend.Opened, error)
	ctx        context.Context
	tagVersion int
	happen     func(event, job string)

	open *atomic.Int64 // inputs that have not been released
}

func newWorld(tb testing.TB) *world {
	w := &world{
		TB: tb, dir: tb.TempDir(), machine: batch.Machine{Device: "cpu", Threads: 2}, ctx: context.Background(), tagVersion: 1,
		fs: disktest.FS(func(disktest.Op, string) error { return nil }), happen: func(string, string) {}, open: &atomic.Int64{},
	}
	w.write("pipeline.yaml", nightly)
	w.write("mask.txt", "0.5")
	w.write("raw/scan2.scan", "1 2 @scan2.data")
	w.write("raw/scan2.data", "3 4")
	w.write("raw/scan10.scan", "5 6")
	return w
}

// finished is a world after its first run.
func finished(tb testing.TB) *world {
	w := newWorld(tb)
	w.expect(0, "scan2 done: new input", "scan10 done: new input")
	return w
}

// with is a copy of w for one run with other settings.
func (w *world) with(change func(*world)) *world {
	other := *w
	change(&other)
	return &other
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o666))
}

func (w *world) edit(name, old, replacement string) {
	w.Helper()
	text, err := os.ReadFile(w.path(name))
	if w.must(err); !strings.Contains(string(text), old) {
		w.Fatalf("%s lacks %q", name, old)
	}
	w.write(name, strings.Replace(string(text), old, replacement, 1))
}

func (w *world) remove(name string) { w.must(os.RemoveAll(w.path(name))) }

// restamp changes a file, and then sets its time stamp relative to the one before.
func (w *world) restamp(name string, by time.Duration, change func()) {
	info, err := os.Stat(w.path(name))
	if w.must(err); change != nil {
		change()
	}
	w.must(os.Chtimes(w.path(name), time.Time{}, info.ModTime().Add(by)))
}

func (w *world) load() *batch.Work {
	w.Helper()
	work, err := batch.Load(w.path("pipeline.yaml"), w.registry(), w.Overrides)
	w.must(err)
	return work
}

func (w *world) runner() *batch.Runner {
	runner, err := batch.NewRunner(w.machine)
	w.must(err)
	if runner.FS = w.fs; w.device != nil {
		runner.Open = w.device
	}
	return runner
}

func (w *world) try(work *batch.Work) (*batch.Result, error) {
	runner := w.runner()
	result, err := runner.Run(w.ctx, work, w.Options)
	if err := runner.Close(); err != nil && w.device == nil {
		w.Error(err)
	}
	return result, err
}

// expect runs the pipeline. Each job's line is its name and status, and then how its reason starts.
func (w *world) expect(status int, jobs ...string) *batch.Result {
	w.Helper()
	return w.expectOf(w.load(), status, jobs...)
}

func (w *world) expectOf(work *batch.Work, status int, jobs ...string) *batch.Result {
	w.Helper()
	result, err := w.try(work)
	w.must(err)
	recorded, err := record.ReadJobs(result.Dir)
	w.must(err)
	w.compare(recorded, *result.ExitStatus, status, jobs)
	return result
}

func (w *world) compare(jobs []record.Job, status, wantStatus int, want []string) {
	w.Helper()
	var got []string
	for _, job := range jobs {
		got = append(got, job.Name+" "+string(job.Status)+": "+job.Reason)
	}
	if status != wantStatus || !slices.EqualFunc(got, want, strings.HasPrefix) {
		w.Fatalf("exit status %d, want %d; jobs:\n%s\nwant:\n%s", status, wantStatus, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (w *world) upToDate() {
	w.Helper()
	w.expect(0, "scan2 up_to_date", "scan10 up_to_date")
}

// refused expects a run to give exit status 2, and to change nothing.
func (w *world) refused(words ...string) {
	w.Helper()
	before := w.files("out")
	_, err := w.try(w.load())
	w.mentions(err, words...)
	w.same(w.files("out"), before)
}

func (w *world) mentions(err error, words ...string) {
	w.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			w.Fatalf("the error is %v, which does not mention %q", err, word)
		}
	}
}

// files reads all that lies under a folder.
func (w *world) files(dir string) map[string]string {
	w.Helper()
	files, root := map[string]string{}, os.DirFS(w.path(dir))
	w.must(fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // a folder that is not there holds no files
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// tables is the files of an output folder's tables, temporary ones too.
func (w *world) tables(output string) map[string]string {
	files := w.files(output)
	maps.DeleteFunc(files, func(name, _ string) bool { return name[0] == '_' })
	return files
}

func (w *world) same(got, want map[string]string) {
	w.Helper()
	if !maps.Equal(got, want) {
		w.Fatalf("the files, or their bytes, differ:\n%q\nwant:\n%q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// clean is the tables that a run into an empty folder gives.
func (w *world) clean() map[string]string {
	w.Helper()
	w.remove("clean")
	fresh := w.with(func(w *world) { w.Overrides.Output = w.path("clean") })
	_, err := fresh.try(fresh.load())
	w.must(err)
	return w.tables("clean")
}

// holds expects exactly these names to match a pattern.
func (w *world) holds(pattern string, want ...string) {
	w.Helper()
	got, err := filepath.Glob(w.path(pattern))
	for i := range got {
		got[i] = filepath.Base(got[i])
	}
	if w.must(err); !slices.Equal(got, want) {
		w.Fatalf("%s matches %q, want %q", pattern, got, want)
	}
}

func (w *world) column(file, name string, want ...float64) {
	w.Helper()
	reader, err := table.Open(w.path(file))
	w.must(err)
	rows, err := reader.Read()
	w.must(err)
	if got := rows.Column(rows.Schema().FieldIndices(name)[0]).(*array.Float64).Float64Values(); !slices.Equal(got, want) {
		w.Errorf("%s of %s is %v, want %v", name, file, got, want)
	}
	w.must(reader.Close())
}
