package batch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
)

const (
	// maxBatch is the most jobs of a run. More than that at once are a backlog, which takes one run after another.
	maxBatch = 100
	// maxFlights is the most runs that share the devices. If scans come faster than that, a further one would gain nothing.
	maxFlights = 8
	// After a run that could not start, its jobs wait, since each try leaves a record.
	refusedFor = 10 * time.Minute
)

// flight is a run of a watch, which goes on beside the polls. It leaves the list of jobs to them.
type flight struct {
	jobs    map[*watched]uint64 // with the keys that they had
	backlog bool
	done    chan struct{}

	mu      sync.Mutex
	endings map[string]ending // by job
	err     error
}

type ending struct {
	touched []provenance.File
	failed  bool
}

// launch starts a run of ready jobs, unless they turn out to be up to date.
func (w *Watcher) launch(ctx context.Context, ready []*watched, backlog bool) error {
	if len(ready) == 0 || len(w.flights) >= maxFlights {
		return nil
	}
	slices.SortFunc(ready, func(a, b *watched) int { return cmp.Compare(a.place, b.place) })
	result := &Result{Run: w.runner.describe(w.work, w.options())}
	result.Watch = true
	s, err := w.survey(ctx, ready, result.Name, true)
	if err != nil {
		return err
	}
	for _, t := range s.tables {
		if t.Moves(t.recipe) && len(w.flights) > 0 {
			return nil // the runs of the earlier recipe end first
		}
	}
	if s.verdicts = slices.DeleteFunc(s.verdicts, w.restIfUpToDate); len(s.verdicts) == 0 {
		return nil
	}
	f := &flight{jobs: map[*watched]uint64{}, backlog: backlog, done: make(chan struct{}), endings: map[string]ending{}}
	for _, v := range s.verdicts {
		j := w.jobs[v.name]
		if f.jobs[j], j.running = j.key, true; v.refusal != nil {
			f.endings[v.name] = ending{failed: true}
		}
	}
	s.ended = func(a *attempt, status record.Status) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.endings[a.name] = ending{a.evidence.all(), !status.Finished()}
	}
	w.flights = append(w.flights, f)
	go w.fly(ctx, f, s, result)
	return nil
}

func (w *Watcher) fly(ctx context.Context, f *flight, s *survey, result *Result) {
	if result, f.err = w.runner.execute(ctx, s, result); f.err == nil && w.Ran != nil {
		w.telling.Lock()
		w.Ran(result)
		w.telling.Unlock()
	}
	close(f.done)
	select {
	case w.landed <- struct{}{}:
	default:
	}
}

// Wait returns when the runs that the polls have started have ended.
func (w *Watcher) Wait() {
	for _, f := range w.flights {
		<-f.done
	}
}

// land puts the jobs of the runs that have ended to rest. An error is that of a run which could not start.
func (w *Watcher) land() (err error) {
	w.flights = slices.DeleteFunc(w.flights, func(f *flight) bool {
		select {
		case <-f.done:
		default:
			return false
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		for j, key := range f.jobs {
			end, ended := f.endings[j.name]
			if j.running = false; ended && !end.failed && w.jobs[j.name] == j {
				w.stated.Add(j.name)
			}
			switch {
			case j.key != key: // it is arriving again
			case f.err != nil:
				j.arrival.nextLook = time.Now().Add(refusedFor)
			case ended:
				j.end(end.touched, end.failed)
				w.guard(j)
			}
		}
		err = cmp.Or(err, f.err)
		return true
	})
	return err
}
