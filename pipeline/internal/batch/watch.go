package batch

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/roll"
	"jobrunner/internal/spec"
	"jobrunner/internal/table"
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
	// Ran, if set, hears of each run, one at a time. The run counts as in progress until it returns.
	Ran func(*Result)
	// Stalled, if set, hears why nothing can run, and then "" once that is put right. It is never called together with Ran.
	Stalled func(output, cause string)
}

const (
	pollEvery  = 300 * time.Millisecond
	retryEvery = 5 * time.Second
)

// Watcher follows a pipeline's inputs. It lists only the jobs that are arriving, those that have failed and the latest
// of the others, so that a scan costs the same however many came before it.
type Watcher struct {
	WatchOptions
	runner   *Runner
	path     string
	registry spec.Registry

	work     *Work // as the last load found it, with the jobs of its view
	family   lookout.Family
	formats  map[string]table.Format // by table
	jobs     map[string]*watched     // by name
	stayed   int                     // finished jobs that were not retired
	loads    int
	reviews  int
	outdated bool            // the list of jobs may be
	lost     bool            // so may what is known of the jobs that are not on it
	unread   map[string]bool // files that may have other entries than the list

	stated, littering roll.Roll // the jobs with a state, and with a temporary file, in the output folder

	folders     lookout.Folders // that the patterns search
	sources     lookout.Files   // that decide the recipes
	shared      lookout.Files   // whose entries are jobs
	inputs      lookout.Files   // of the jobs at rest
	otherInputs lookout.Files   // of those that have failed

	flights []*flight
	landed  chan struct{}
	telling sync.Mutex // Ran, Stalled and Progress are called one at a time

	complaint string // of the last poll

	audit   *audit // in progress
	audits  int
	audited time.Time
	cleared map[uint64]bool // the signs of suspects that have been judged
}

// Watch polls until ctx ends or no device is left. A mistake that is there from the start is an error too.
func (r *Runner) Watch(ctx context.Context, path string, registry spec.Registry, options WatchOptions) error {
	w, err := r.NewWatcher(ctx, path, registry, options)
	if err != nil {
		return err
	}
	for {
		start := time.Now()
		err := w.Poll(ctx)
		// However long a poll takes, the file server gets a pause.
		pause, landed := max(pollEvery-time.Since(start), pollEvery/4), w.landed
		switch {
		case ctx.Err() != nil || r.engine.failure() != nil:
			w.Wait()
			return cmp.Or(context.Cause(ctx), r.engine.failure())
		case err != nil:
			pause, landed = retryEvery, nil
		}
		w.complain(err)
		if !w.isBehind() {
			landed = nil
		}
		select {
		case <-ctx.Done():
		case <-landed:
		case <-time.After(pause):
		}
	}
}

// complain tells of a poll's failure, or of its end, unless that is no news.
func (w *Watcher) complain(err error) {
	cause := ""
	if err != nil {
		cause = err.Error()
	}
	if cause == w.complaint {
		return
	}
	if w.complaint = cause; err != nil {
		w.runner.machine.Log.Error("nothing runs until this is put right", zap.Error(err))
	}
	if w.Stalled != nil {
		w.telling.Lock()
		defer w.telling.Unlock()
		w.Stalled(w.work.Output, cause)
	}
}

// isBehind reports whether jobs may be waiting for a run to end.
func (w *Watcher) isBehind() bool { return len(w.flights) >= maxFlights || w.isCatchingUp() }

func (w *Watcher) isCatchingUp() bool {
	return slices.ContainsFunc(w.flights, func(f *flight) bool { return f.backlog })
}

// NewWatcher finds what is due already, and opens the devices.
func (r *Runner) NewWatcher(ctx context.Context, path string, registry spec.Registry, options WatchOptions) (*Watcher, error) {
	w := &Watcher{
		WatchOptions: options, runner: r, path: path, registry: registry, formats: map[string]table.Format{}, jobs: map[string]*watched{},
		otherInputs: lookout.Files{Leisurely: true}, landed: make(chan struct{}, 1), audited: time.Now(),
	}
	absolute, failure := filepath.Abs(path)
	if failure != nil {
		return nil, failure
	}
	if !r.await(ctx, func() {
		w.sources.Add(absolute)
		if failure = w.review(ctx); failure == nil {
			_, failure = r.start()
		}
	}) {
		return nil, context.Cause(ctx)
	}
	return w, failure
}

func (w *Watcher) options() Options {
	options := Options{Shard: w.Shard}
	if w.Progress != nil {
		options.Progress = func(p Progress) {
			w.telling.Lock()
			defer w.telling.Unlock()
			w.Progress(p)
		}
	}
	return options
}

// Poll looks for changes once, and starts runs of the jobs that are ready. They share the devices with those in progress.
func (w *Watcher) Poll(ctx context.Context) error {
	if err := w.land(); err != nil {
		return err
	}
	var fresh, backlog []*watched
	var failure error
	if !w.runner.await(ctx, func() { fresh, backlog, failure = w.gather(ctx) }) || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure != nil {
		return failure
	}
	if failure = w.launch(ctx, fresh, false); failure == nil {
		failure = w.launch(ctx, backlog, true)
	}
	w.lost = w.lost || failure != nil // another run may have taken a table
	return failure
}

// gather gives the jobs that are ready, the latest first.
func (w *Watcher) gather(ctx context.Context) (fresh, backlog []*watched, err error) {
	w.tendAudit(ctx)
	w.retire()
	if err := w.update(ctx); err != nil {
		return nil, nil, err
	}
	listed, unseen := w.folders.Covered(), 0
	for _, j := range w.arriving() {
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		a, ready := j.arrival, &fresh
		if a.backlog {
			if ready = &backlog; len(a.files) == 0 {
				unseen++
			}
			if len(a.files) == 0 && unseen > maxBatch || len(a.files) > 0 && len(backlog) == maxBatch {
				continue // so that a backlog makes no poll long
			}
		}
		switch still := j.look(listed, w.Settle); {
		case a.ungrouped && !a.whole && (still || !a.readable):
			w.outdated = true
		case still && len(*ready) < maxBatch:
			*ready = append(*ready, j)
		}
	}
	return fresh, backlog, nil
}

// arriving gives the jobs that could be started, the latest first.
func (w *Watcher) arriving() (jobs []*watched) {
	catchingUp := w.isCatchingUp()
	for _, j := range w.jobs {
		if j.arrival != nil && !j.running && (!j.arrival.backlog || !catchingUp) {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, func(a, b *watched) int {
		return cmp.Or(b.arrival.noticed.Compare(a.arrival.noticed), cmp.Compare(b.place, a.place))
	})
	return jobs
}
