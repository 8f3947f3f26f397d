package batch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/roll"
	"jobrunner/pipeline/internal/lookout"
)

// update brings a watch's list of jobs up to date.
func (w *Watcher) update(ctx context.Context) error {
	if len(w.sources.Poll()) > 0 || w.lost {
		return w.review(ctx)
	}
	w.wake(w.inputs.Poll(), w.otherInputs.Poll())
	maps.Copy(w.unread, w.shared.Poll())
	if moved := w.folders.Poll(w.family); !moved && len(w.unread) == 0 && !w.outdated {
		return nil
	}
	jobs, err := w.reload(false)
	// The others are on the list for a reason, or cannot be up to date.
	if jobs = slices.DeleteFunc(jobs, func(j *watched) bool { return !j.unjudged || !w.stated.Has(j.name) }); len(jobs) > 0 {
		_, err = w.judge(ctx, jobs)
	}
	w.lost = w.lost || err != nil // what was new has not got onto the list
	return err
}

// review lists and judges every job as a run would, with nothing taken from earlier polls but which jobs have failed.
func (w *Watcher) review(ctx context.Context) error {
	w.folders, w.lost = lookout.Folders{}, false
	clear(w.formats)
	var s *survey
	jobs, err := w.reload(true)
	if err == nil {
		s, err = w.judge(ctx, slices.DeleteFunc(jobs, func(j *watched) bool { return j.running }))
	}
	if err != nil {
		w.lost = true
		return err
	}
	w.stated, w.littering, w.reviews = roll.Roll{}, roll.Roll{}, w.reviews+1
	for _, t := range s.tables {
		t.Enrol(&w.stated, &w.littering)
	}
	return nil
}

// judge puts the jobs that are up to date to rest. The others are arriving, unless they have failed.
func (w *Watcher) judge(ctx context.Context, jobs []*watched) (*survey, error) {
	s, err := w.survey(ctx, jobs, "", false)
	if err != nil {
		return nil, err
	}
	for i, v := range s.verdicts {
		if j := jobs[i]; !w.restIfUpToDate(v) && j.arrival == nil && !j.failed {
			w.stir(j)
		}
	}
	return s, nil
}

// reload searches what is new in the folders, beside the files of the jobs that are still open. It gives the jobs
// that it finds there. Those that are new to the list, or have changed, are arriving.
func (w *Watcher) reload(everything bool) (found []*watched, _ error) {
	view := w.folders.View()
	var open []*watched
	for _, j := range w.jobs {
		if everything || j.isOpen(w.folders.Covered()) {
			open = append(open, j)
			for _, path := range j.input.Paths {
				view.Show(path)
			}
		}
	}
	for path := range w.unread {
		view.Show(path)
	}
	chosen, err := w.load(view)
	if err != nil {
		return nil, err
	}
	w.outdated, w.unread = false, map[string]bool{}
	w.loads++
	found = w.enlist(chosen)
	for _, j := range open {
		if j.load != w.loads && !j.running {
			delete(w.jobs, j.name)
		}
	}
	return found, nil
}

func (w *Watcher) enlist(chosen []*job) (found []*watched) {
	var stirred []*watched
	now := time.Now()
	for i, job := range chosen {
		j, key := w.jobs[job.name], job.key()
		if j == nil {
			j = &watched{}
			w.jobs[job.name] = j
		}
		j.unjudged = j.job == nil
		if j.job, j.place, j.load = new(*job), i, w.loads; j.key != key { // a copy, or it would keep all the others in memory
			j.key, stirred = key, append(stirred, j)
			j.stir(now)
		}
		if j.arrival != nil {
			j.arrival.ungrouped = false
		}
		if path := job.input.Paths[0]; job.input.Entry != "" && w.shared.Add(path) {
			w.unread[path] = true // it may have changed since it was read
		}
		for _, p := range job.products {
			w.formats[p.table] = p.format
		}
		found = append(found, j)
	}
	for _, j := range stirred {
		j.arrival.backlog = len(stirred) > maxBatch
	}
	return found
}

func (w *Watcher) load(view *lookout.View) ([]*job, error) {
	p, err := pipefile.LoadLive(w.path, w.registry, w.Overrides, view.List)
	if err != nil {
		return nil, err
	}
	known := calibration{}
	if w.work != nil {
		maps.Copy(known, w.work.calibration)
		maps.DeleteFunc(known, func(path string, file hashedFile) bool { return provenance.Stat(path) != file.stamp })
	}
	work, err := newWork(p, known)
	if err != nil {
		return nil, err
	}
	for path, file := range known {
		w.sources.Expect(path, file.stamp)
	}
	for _, path := range p.Files() {
		w.lost = w.sources.Add(path) || w.lost // the first time, it may have changed since it was read
	}
	if w.work != nil && work.Output != w.work.Output {
		clear(w.jobs) // none has been run into that folder
	}
	w.work, w.family = work, p.Family()
	return w.options().share(work.jobs)
}

// survey takes only a glance at the tables if it may, and if they can hold nothing of the jobs.
func (w *Watcher) survey(ctx context.Context, chosen []*watched, run string, glance bool) (*survey, error) {
	jobs := make([]*job, len(chosen))
	for i, j := range chosen {
		jobs[i], glance = j.job, glance && !w.stated.Has(j.name) && !w.littering.Has(j.name)
	}
	s, err := w.runner.surveyOf(ctx, &survey{Work: w.work, Options: w.options(), strangers: glance}, jobs, run)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return s, err
}

// keptJobs is about how many finished jobs stay on the list, so that a change to their files is seen at once.
const keptJobs = 64

// retire takes the older finished jobs off the list, which leaves them to the audits.
func (w *Watcher) retire() {
	var finished []*watched
	covered := w.folders.Covered()
	for _, j := range w.jobs {
		if !j.failed && !j.isOpen(covered) {
			finished = append(finished, j)
		}
	}
	if len(finished) < w.stayed+keptJobs {
		return
	}
	slices.SortFunc(finished, func(a, b *watched) int { return cmp.Or(b.rested.Compare(a.rested), cmp.Compare(b.place, a.place)) })
	growing := map[string]bool{} // each change to a file lists all its entries again
	w.stayed = 0
	for i, j := range finished {
		if path := j.input.Paths[0]; i < keptJobs || growing[path] {
			growing[path], w.stayed = true, w.stayed+1
		} else {
			delete(w.jobs, j.name)
		}
	}
	jobs := make(map[string]*watched, len(w.jobs)) // a map never shrinks
	w.inputs, w.otherInputs = lookout.Files{}, lookout.Files{Leisurely: true}
	for name, j := range w.jobs {
		jobs[name] = j
		w.guard(j)
	}
	w.jobs, w.outdated = jobs, true // the last load may have had them all
}
