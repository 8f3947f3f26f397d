package batch

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/zeebo/xxh3"
	"go.uber.org/zap"

	"jobrunner/internal/provenance"
	"jobrunner/internal/roll"
	"jobrunner/internal/table"
	"jobrunner/pipeline/internal/outdir"
)

const (
	auditEvery = time.Minute
	// Every tenth audit is thorough: it has folders read that seem unchanged, and jobs search theirs for further files.
	thoroughEvery = 10
)

// audit finds what polls do not look for: a change to an older scan, or to a table. It compares the files with the states,
// one job at a time, beside the polls.
type audit struct {
	thorough bool
	review   int // of the watch, when the audit began
	expected int // jobs with a state
	done     chan struct{}

	stated   roll.Roll
	suspects map[string]suspect // by table and job
	err      error
}

// suspect is a state that its files do not match.
type suspect struct {
	job   string
	paths []string // the job's first and last
	sign  uint64   // of the files as they are now
}

func (a *audit) run(ctx context.Context, folder *outdir.Folder, formats map[string]table.Format) {
	a.suspects = map[string]suspect{}
	a.stated = roll.Of(func(yield func(string) bool) { a.visit(ctx, folder, formats, func(job string) { yield(job) }) })
}

func (a *audit) visit(ctx context.Context, folder *outdir.Folder, formats map[string]table.Format, stated func(job string)) {
	for name, format := range formats {
		if format.Folder {
			format.Extension = ""
		}
		serials := map[uint64]int64{}
		a.err = folder.Audit(name, format.Extension, func(state *outdir.State, path string) {
			job := state.Job.Name
			if latest, known := serials[xxh3.HashString(job)]; ctx.Err() != nil || known && latest > state.Serial {
				return
			}
			serials[xxh3.HashString(job)] = state.Serial
			stated(job)
			delete(a.suspects, name+"/"+job)
			if sign := a.compare(state, path); sign != 0 {
				paths := state.Job.Input(state.Origin.Root).Paths
				a.suspects[name+"/"+job] = suspect{job: job, paths: []string{paths[0], paths[len(paths)-1]}, sign: sign}
			}
		})
		if a.err != nil {
			return
		}
	}
}

// compare is 0 if the table's file is as it was, and the raw files are too or have gone.
func (a *audit) compare(state *outdir.State, path string) (sign uint64) {
	note := func(path string, now provenance.Stamp) {
		sign = xxh3.HashStringSeed(fmt.Sprint(path, now, state.Serial), sign)
	}
	if now := provenance.Stat(path); now != state.Table.Stamp || a.thorough && state.Table.TableFate(path, now) != provenance.Same {
		note(path, now)
	}
	for _, file := range state.Files {
		// The polls follow the file of which a job is an entry.
		if file.Folder && !a.thorough || file.Entry != "" && file.Source == state.Job.Sources[0] {
			continue
		}
		path := provenance.Path(state.Origin.Root, file.Source)
		if now := provenance.Stat(path); now != file.Stamp && !now.Missing {
			note(path, now)
		}
	}
	return sign
}

// tendAudit starts an audit when one is due, and acts on it once it has ended.
func (w *Watcher) tendAudit(ctx context.Context) {
	if w.audit == nil && time.Since(w.audited) > auditEvery {
		w.audits++
		a := &audit{thorough: w.audits%thoroughEvery == 0, review: w.reviews, expected: w.stated.Len(), done: make(chan struct{})}
		folder, formats := outdir.Open(nil, w.work.Output, ""), maps.Clone(w.formats)
		w.audit = a
		go func() {
			defer close(a.done)
			a.run(ctx, folder, formats)
		}()
	}
	if w.audit == nil {
		return
	}
	select {
	case <-w.audit.done:
		w.heed(w.audit)
		w.audit, w.audited = nil, time.Now()
	default:
	}
}

// heed has each suspect judged, but only once for the same cause.
func (w *Watcher) heed(a *audit) {
	switch {
	case a.err != nil:
		w.runner.machine.Log.Warn("the tables could not be compared with their inputs", zap.Error(a.err))
		return
	case a.review != w.reviews:
		return
	case a.stated.Len() < a.expected: // states have been deleted
		w.lost = true
	case a.thorough:
		w.folders.Doubt()
		w.outdated = true
	}
	w.stated.Join(a.stated)
	cleared := w.cleared
	w.cleared = make(map[uint64]bool, len(a.suspects))
	for _, s := range a.suspects {
		j := w.jobs[s.job]
		if j != nil && (j.arrival != nil || j.failed) {
			continue
		}
		if w.cleared[s.sign] = true; !cleared[s.sign] {
			delete(w.jobs, s.job)
			w.folders.Recall(s.paths[0])
			w.folders.Recall(s.paths[1])
			w.outdated = true
		}
	}
}
