package batch

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
)

// end puts a job that has been tried to rest. It watches what the try touched, and what the probes had found.
func (w *watched) end(touched []provenance.File, failed bool) {
	found := w.arrival.files
	for _, f := range touched {
		delete(found, f.Source)
	}
	for path, stamp := range found {
		if !w.shares(path) {
			touched = append(touched, provenance.File{Source: path, Stamp: stamp})
		}
	}
	w.rest(touched, failed)
}

// keptFiles is how many files of a finished job are watched: those that are missing, and then the latest.
const keptFiles = 4

// rest leaves the job alone while its files stay as given.
func (w *watched) rest(files []provenance.File, failed bool) {
	w.arrival, w.failed, w.rested = nil, failed, time.Now()
	time := func(f provenance.File) int64 { return cmp.Or(f.Time, math.MaxInt64) } // a missing file has none
	slices.SortFunc(files, func(a, b provenance.File) int { return cmp.Compare(time(b), time(a)) })
	if w.lacking = len(files) > 0 && files[0].Missing; !failed {
		files = slices.DeleteFunc(files, func(f provenance.File) bool { return f.Folder || f.Entry != "" })
		files = files[:min(len(files), keptFiles)]
	}
	w.files = make([]provenance.File, len(files))
	copy(w.files, files)
}

// isOpen reports whether a file that is new since the folders were last covered could be the job's, whatever its name.
func (w *watched) isOpen(covered time.Time) bool {
	return w.arrival != nil || w.lacking || w.mistake != nil || w.rested.After(covered) && !w.idle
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
	j.idle = true
	w.stated.Add(j.name)
	w.guard(j)
	return true
}

// guard has the polls look at the files of a job that has come to rest.
func (w *Watcher) guard(j *watched) {
	for i, file := range j.files {
		if i < keptFiles || file.Missing || file.Folder {
			w.inputs.Expect(file.Source, file.Stamp)
		} else {
			w.otherInputs.Expect(file.Source, file.Stamp)
		}
	}
}

// wake stirs the jobs at rest that have reason to, among those with a changed file.
func (w *Watcher) wake(changed, others map[string]bool) {
	if maps.Copy(changed, others); len(changed) == 0 {
		return
	}
	for _, j := range w.jobs {
		if j.moved(changed) {
			w.stir(j)
		}
	}
}

func (w *Watcher) stir(j *watched) {
	j.stir(time.Now())
	w.outdated = true // it is as an earlier load found it
}

// moved reports whether a job at rest is concerned by changes to these files.
func (w *watched) moved(changed map[string]bool) bool {
	for i := range w.files {
		f := &w.files[i]
		if !changed[f.Source] {
			continue
		}
		now := provenance.Stat(f.Source)
		if now != f.Stamp && w.matters(*f, now) {
			return true
		}
		f.Stamp = now
	}
	return false
}

// matters is false for a file or folder that has only changed for the sake of other scans.
func (w *watched) matters(f provenance.File, now provenance.Stamp) bool {
	switch {
	case f.Folder:
		found := w.probe(provenance.Stat).files
		for _, known := range w.files {
			delete(found, known.Source)
		}
		return len(found) > 0
	case f.Entry != "":
		return f.Fate(now, func() (string, error) { return w.products[0].sample(f.Source, f.Entry) }) != provenance.Shifted
	}
	return true
}
