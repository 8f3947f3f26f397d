package batch

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/lookout"
)

// update brings a watch's list of jobs up to date.
func (w *Watcher) update(ctx context.Context) error {
	if time.Since(w.reviewed) > reviewEvery {
		return w.review(ctx)
	}
	urgent := map[string]bool{}
	for _, j := range w.arriving {
		urgent[filepath.Dir(j.input.Paths[0])] = true
	}
	if moved, edited := w.folders.Poll(urgent), w.sources.Poll(); moved || len(edited) > 0 || w.outdated {
		return w.reload()
	}
	return nil
}

// reload keeps what is known of the jobs that have not changed. The others are arriving.
func (w *Watcher) reload() error {
	w.outdated = true
	chosen, ownFiles, err := w.load()
	if err != nil {
		return err
	}
	old, now := w.jobs, time.Now()
	w.jobs, w.arriving, w.outdated = make(map[string]*watched, len(chosen)), map[string]*watched{}, false
	for _, path := range ownFiles {
		w.follow(path)
	}
	for i, job := range chosen {
		j, key := old[job.name], job.key()
		if j == nil {
			j = &watched{}
		}
		if j.job, j.place = job, i; j.key != key {
			j.key = key
			j.stir(now)
		}
		if w.jobs[job.name] = j; j.arrival != nil {
			w.arriving[job.name], j.arrival.ungrouped = j, false
		}
		if job.input.Entry != "" {
			w.follow(job.input.Paths[0])
		}
	}
	return nil
}

// follow watches a file that has just been read for the list of jobs. The first time, it may have changed since.
func (w *Watcher) follow(path string) { w.outdated = w.sources.Add(path) || w.outdated }

func (w *Watcher) load() (chosen []*job, ownFiles []string, _ error) {
	p, err := pipefile.LoadLive(w.path, w.registry, w.Overrides, w.folders.List)
	if err != nil {
		return nil, nil, err
	}
	known := calibration{}
	if w.work != nil {
		maps.Copy(known, w.work.calibration)
		maps.DeleteFunc(known, func(path string, file hashedFile) bool { return provenance.Stat(path) != file.stamp })
	}
	work, err := newWork(p, known)
	if err != nil {
		return nil, nil, err
	}
	for path, file := range known {
		w.sources.Expect(path, file.stamp)
	}
	if w.work != nil && work.Output != w.work.Output {
		w.jobs = nil // none has been run into that folder
	}
	w.work = work
	chosen, err = w.options().share(work.jobs)
	return chosen, p.Files(), err
}

// review judges every job as a run would, with nothing taken from earlier polls but which jobs have failed.
func (w *Watcher) review(ctx context.Context) error {
	w.folders, w.sources, w.inputs = lookout.Folders{}, lookout.Files{}, lookout.Files{}
	if err := w.reload(); err != nil {
		return err
	}
	s, err := w.survey(ctx, slices.Collect(maps.Values(w.jobs)), "")
	if err != nil {
		return err
	}
	for _, v := range s.verdicts {
		switch j := w.jobs[v.name]; {
		case w.restIfUpToDate(v) || j.arrival != nil:
		case j.failed:
			w.guard(j)
		default:
			w.stir(j)
		}
	}
	w.reviewed = time.Now()
	return nil
}

func (w *Watcher) survey(ctx context.Context, chosen []*watched, run string) (*survey, error) {
	jobs := make([]*job, len(chosen))
	for i, j := range chosen {
		jobs[i] = j.job
	}
	s, err := w.runner.surveyOf(ctx, w.work, jobs, w.options(), run)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return s, err
}

func (w *Watcher) restIfUpToDate(v verdict) bool {
	if row, _ := v.settled(); row.Status != record.UpToDate {
		return false
	}
	var files []provenance.File
	for _, f := range v.findings {
		for _, file := range f.state.Files {
			file.Source = provenance.Path(f.origin.Root, file.Source)
			files = append(files, file)
		}
	}
	j := w.jobs[v.name]
	j.rest(files, false)
	for i := range j.files { // some may have gone to tape, which the survey has just allowed
		j.files[i].Stamp = provenance.Stat(j.files[i].Source)
	}
	w.guard(j)
	return true
}

// guard has the polls look at the files of a job that has come to rest.
func (w *Watcher) guard(j *watched) {
	delete(w.arriving, j.name)
	for _, file := range j.files {
		w.inputs.Expect(file.Source, file.Stamp)
	}
}

// wake stirs the jobs at rest that have reason to, among those with a changed file.
func (w *Watcher) wake(changed map[string]bool) {
	for _, j := range w.jobs {
		if j.moved(changed) {
			w.stir(j)
		}
	}
}

func (w *Watcher) stir(j *watched) {
	j.stir(time.Now())
	w.arriving[j.name] = j
}
