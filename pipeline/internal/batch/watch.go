package batch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/record"
	"jobrunner/internal/spec"
	"jobrunner/pipeline/internal/lookout"
)

// WatchOptions are those of a watch.
type WatchOptions struct {
	Overrides pipefile.Overrides
	// Shard and Progress are as in the Options of a run.
	Shard    string
	Progress func(Progress)
	// Settle is how long a scan must stay unchanged, unless it declares its length and has all of it.
	Settle time.Duration
	// Ran, if set, hears of each run. The watch waits for it.
	Ran func(*Result)
}

const (
	pollEvery = 300 * time.Millisecond
	// A review finds what polls do not look for, such as a deleted table.
	reviewEvery = 10 * time.Minute
	retryEvery  = 5 * time.Second
	// maxBatch lets a new scan overtake a backlog.
	maxBatch = 100
)

// Watcher follows a pipeline's inputs. Polls that find nothing new read no pipeline, table or state.
type Watcher struct {
	WatchOptions
	runner   *Runner
	path     string
	registry spec.Registry

	work     *Work
	jobs     map[string]*watched // by name
	arriving map[string]*watched
	outdated bool // the list of jobs may be
	reviewed time.Time

	folders lookout.Folders // that the patterns search
	sources lookout.Files   // other files that decide the list of jobs and their recipes
	inputs  lookout.Files   // of the jobs at rest
}

// Watch polls until ctx ends or no device is left. A mistake that is there from the start is an error too.
func (r *Runner) Watch(ctx context.Context, path string, registry spec.Registry, options WatchOptions) error {
	w, err := r.NewWatcher(ctx, path, registry, options)
	if err != nil {
		return err
	}
	for complaint := ""; ; {
		pause := pollEvery
		more, err := w.Poll(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.engine.failure() != nil:
			return r.engine.failure()
		case err != nil:
			if pause = retryEvery; err.Error() != complaint {
				r.machine.Log.Error("nothing runs until this is put right", zap.Error(err))
			}
			complaint = err.Error()
		case more:
			complaint, pause = "", 0
		default:
			complaint = ""
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// NewWatcher finds what is due already, and opens the devices.
func (r *Runner) NewWatcher(ctx context.Context, path string, registry spec.Registry, options WatchOptions) (*Watcher, error) {
	w := &Watcher{WatchOptions: options, runner: r, path: path, registry: registry}
	var failure error
	if !r.await(ctx, func() {
		if failure = w.review(ctx); failure == nil {
			_, failure = r.start()
		}
	}) {
		return nil, context.Cause(ctx)
	}
	return w, failure
}

func (w *Watcher) options() Options { return Options{Shard: w.Shard, Progress: w.Progress} }

// Poll looks for changes once, and runs the jobs that are ready. It reports whether it has left some for the next.
func (w *Watcher) Poll(ctx context.Context) (more bool, err error) {
	var ready []*watched
	var failure error
	if !w.runner.await(ctx, func() { ready, failure = w.gather(ctx) }) || ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if failure != nil || len(ready) == 0 {
		return false, failure
	}
	slices.SortFunc(ready, func(a, b *watched) int {
		return cmp.Or(b.arrival.noticed.Compare(a.arrival.noticed), cmp.Compare(b.place, a.place))
	})
	return len(ready) > maxBatch, w.run(ctx, ready[:min(len(ready), maxBatch)])
}

// gather gives the jobs that are ready.
func (w *Watcher) gather(ctx context.Context) (ready []*watched, err error) {
	listed := time.Now()
	if err := w.update(ctx); err != nil {
		return nil, err
	}
	if changed := w.inputs.Poll(); len(changed) > 0 {
		w.wake(changed)
	}
	for _, j := range w.arriving {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		switch a, still := j.arrival, j.look(listed, w.Settle); {
		case a.ungrouped && !a.whole && (still || !a.readable):
			w.outdated = true
		case still:
			ready = append(ready, j)
		}
	}
	return ready, nil
}

// run takes ready jobs through one run, which is not recorded if they turn out to be up to date.
func (w *Watcher) run(ctx context.Context, ready []*watched) error {
	slices.SortFunc(ready, func(a, b *watched) int { return cmp.Compare(a.place, b.place) })
	result := &Result{Run: w.runner.describe(w.work, w.options())}
	result.Watch = true
	s, err := w.survey(ctx, ready, result.Name)
	if err != nil {
		return err
	}
	if s.verdicts = slices.DeleteFunc(s.verdicts, w.restIfUpToDate); len(s.verdicts) == 0 {
		return nil
	}
	s.ended = func(a *attempt, status record.Status) { w.jobs[a.name].end(a.evidence.all(), !status.Finished()) }
	if result, err = w.runner.execute(ctx, s, result); err != nil {
		for _, v := range s.verdicts { // each try would leave a record
			w.jobs[v.name].arrival.nextLook = time.Now().Add(reviewEvery)
		}
		return err
	}
	if w.Ran != nil {
		w.Ran(result)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, v := range s.verdicts {
		if v.refusal != nil {
			w.jobs[v.name].end(nil, true)
		}
		w.guard(w.jobs[v.name])
	}
	return nil
}
