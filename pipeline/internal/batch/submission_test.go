package batch_test

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
	"jobrunner/pipeline/internal/batch"
)

func (w *world) freeze(tasks int) *batch.Submission {
	s := testenv.Must(w.runner().Divide(w.ctx, w.load(), w.Force, tasks))(w.TB)
	w.must(s.Freeze())
	return s
}

func (w *world) task(s *batch.Submission, number int) (*batch.Result, error) {
	return w.with(func(w *world) { w.Force = false }).try(testenv.Must(batch.LoadTask(s.Dir, number, w.registry()))(w.TB))
}

func (w *world) merged(s *batch.Submission, status int, jobs ...string) {
	w.Helper()
	for range 2 { // the second time only reads
		result := testenv.Must(w.runner().Merge(s.Dir, func(task int) string { return fmt.Sprint("words of ", task) }))(w.TB)
		w.compare(result.Jobs, *result.ExitStatus, status, jobs)
	}
}

func TestAMergeAccountsForEveryJob(t *testing.T) {
	w := finished(t)
	w.write("raw/big.scan", "@big.data")
	w.write("raw/big.data", "1 2 3 4 5 6 7 8 9")
	w.write("raw/bad.scan", "damaged")
	w.write("raw/tiny.scan", "1")
	s := w.freeze(8)
	if len(s.Tasks) != 3 || s.Tasks[0].Bytes != 26 || s.UpToDate != 2 {
		t.Fatalf("the submission is %+v", s)
	}
	w.write("mask.txt", "99")
	for _, number := range []int{1, 1, 2} { // Slurm may start a task again
		testenv.Must(w.task(s, number))(t)
	}
	w.merged(s, 1, "bad failed: load: record 0", "big done: new input", "scan2 up_to_date", "scan10 up_to_date",
		"tiny failed: task 3 never began its jobs (words of 3); run submit again")
	w.write("mask.txt", "0.5")
	w.remove("raw/bad.scan")
	w.expect(0, "big up_to_date", "scan2 up_to_date", "scan10 up_to_date", "tiny done")
	w.same(w.tables("out"), w.clean())

	again := testenv.Must(batch.Recall(s.Dir, w.registry(), batch.RerunOptions{Output: w.path("again")}))(t)
	w.expectOf(again, 1, "bad incomplete", "big done", "scan2 done", "scan10 done", "tiny done")
}

func TestAForcedTaskThatIsStoppedFailsItsOtherJobs(t *testing.T) {
	w := finished(t)
	w.Force = true
	s := w.freeze(1)
	ctx, cancel := context.WithCancelCause(w.ctx)
	cancel(batch.Interrupt(syscall.SIGTERM))
	testenv.Must(w.with(func(w *world) { w.ctx = ctx }).task(s, 1))(t)
	w.merged(s, 1, "scan2 failed: task 1 was stopped", "scan10 failed: task 1 was stopped")

	s = w.freeze(1)
	testenv.Must(w.task(s, 1))(t)
	w.merged(s, 0, "scan2 done: forced", "scan10 done: forced")
}

func TestATaskRefusesWhatWasNotSubmitted(t *testing.T) {
	w := newWorld(t)
	s := w.freeze(2)
	for words, load := range map[string]func() (*batch.Work, error){
		"no task 3":           func() (*batch.Work, error) { return batch.LoadTask(s.Dir, 3, w.registry()) },
		"not the folder of a": func() (*batch.Work, error) { return batch.LoadTask(filepath.Dir(s.Dir), 1, w.registry()) },
		"tag v1 -> tag v2": func() (*batch.Work, error) {
			return batch.LoadTask(s.Dir, 1, w.with(func(w *world) { w.tagVersion = 2 }).registry())
		},
	} {
		_, err := load()
		w.mentions(err, words)
	}
	w.edit("pipeline.yaml", "1000", "2000")
	newer := w.expect(0, "scan2 done", "scan10 done")
	_, err := w.task(s, 1)
	if w.mentions(err, "after this run was submitted"); newer.Counts[record.Done] != len(w.files("out/curves")) {
		t.Error("the task moved a newer recipe's tables")
	}
}
