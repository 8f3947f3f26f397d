package batch

import (
	"time"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/provenance"
	"jobrunner/pipeline/internal/lookout"
)

// watched is a job of a watch. It is either arriving, or at rest until one of its files changes.
type watched struct {
	*job
	key      uint64
	place    int  // in the order of the jobs
	load     int  // the last that found it
	unjudged bool // that load put it on the list
	arrival  *arrival
	running  bool // it is still arriving then

	files   []provenance.File // at rest, those to keep an eye on; Source is the path
	rested  time.Time
	failed  bool
	lacking bool // some of its files were missing
	idle    bool // it was found up to date
}

// arrival is a job that may still be growing.
type arrival struct {
	extent
	fingerprint string    // of its entry, which stands in for the stamp of a file that other scans share
	noticed     time.Time // when it was first seen
	since       time.Time // when it was last seen to change
	unprobed    bool      // it has changed since its headers were read
	// ungrouped is set if its first file has changed since the jobs were listed. What a file holds can decide its jobs.
	ungrouped bool
	nextLook  time.Time
	backlog   bool // it came with too many others for one run
}

// key is equal for jobs with the same files and recipes.
func (j *job) key() uint64 {
	key := uint64(0)
	for _, path := range j.input.Paths {
		key = xxh3.HashStringSeed(path, key)
	}
	for _, p := range j.products {
		key = xxh3.HashStringSeed(p.origin.Digest, key)
	}
	if j.mistake != nil {
		key = xxh3.HashStringSeed(j.mistake.Error(), key)
	}
	return key
}

// stir notes that the job has changed, or is new.
func (w *watched) stir(now time.Time) {
	if w.arrival == nil {
		w.arrival = &arrival{noticed: now, extent: extent{files: map[string]provenance.Stamp{}}}
	}
	w.arrival.since, w.arrival.unprobed, w.files, w.failed, w.idle = now, true, nil, false, false
}

// look reports whether the job is ready: unchanged since the last look if it is whole, and otherwise for settle.
// The job's list of files was known to be right at the time listed.
func (w *watched) look(listed time.Time, settle time.Duration) (ready bool) {
	a, start := w.arrival, time.Now()
	if start.Before(a.nextLook) {
		return false
	}
	changed := w.restamp()
	settled := !changed && listed.Sub(a.since) >= settle
	// The headers of a growing scan that declares no length have no news before it has settled.
	if a.unprobed && (settled || a.whole || !a.readable) {
		changed = w.reprobe() || changed
	}
	if changed {
		a.since = time.Now()
	}
	if !a.whole { // so that a series of many files takes at most a quarter of the time
		a.nextLook = time.Now().Add(3 * time.Since(start))
	}
	return !changed && (a.whole || settled)
}

// restamp reports whether a known file has changed.
func (w *watched) restamp() (changed bool) {
	a := w.arrival
	for _, path := range w.input.Paths {
		if _, known := a.files[path]; !known {
			a.files[path] = provenance.Stamp{}
		}
	}
	for path, stamp := range a.files {
		if now := lookout.Fresh(path); now != stamp {
			a.files[path] = now
			a.unprobed = true
			changed = w.differs(path, now) || changed
		}
	}
	return changed
}

// reprobe reads the headers, and reports whether they lead to other files or stamps than were known.
func (w *watched) reprobe() (changed bool) {
	a, known := w.arrival, w.arrival.files
	a.extent, a.unprobed = w.probe(lookout.Fresh), false
	for path, stamp := range a.files {
		changed = stamp != known[path] && w.differs(path, stamp) || changed
	}
	return changed
}

// differs reports whether a new stamp means a change to this job. Other scans change the folders that its stages
// search, and the file of which it is an entry.
func (w *watched) differs(path string, stamp provenance.Stamp) bool {
	w.arrival.ungrouped = w.arrival.ungrouped || path == w.input.Paths[0]
	if !w.shares(path) || w.mistake != nil {
		return !stamp.Folder
	}
	old := w.arrival.fingerprint
	w.arrival.fingerprint, _ = w.products[0].sample(w.input.Paths[0], w.input.Entry) // a failure is a fingerprint like any other
	return w.arrival.fingerprint != old
}

// shares reports whether the job is only one entry of the file.
func (j *job) shares(path string) bool { return j.input.Entry != "" && path == j.input.Paths[0] }
