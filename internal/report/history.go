package report

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/record"
	"jobrunner/internal/roll"
)

// History is the page of all the runs of an output folder, as a watch needs it. It reads each run once.
type History struct {
	*Page // nil until a run has ended

	output  string
	listed  int
	rows    map[string]int
	read    roll.Roll // of the runs
	dropped roll.Roll // of the finished jobs that the page only counts
}

// NewHistory reads nothing yet. Of the finished jobs, the page lists only so many, the latest, or all if that is 0.
func NewHistory(output string, listed int) *History {
	return &History{output: output, listed: listed, rows: map[string]int{}}
}

// Update takes in the runs that have ended since the last call. It passes over a record that cannot be read.
func (h *History) Update() error {
	folder, err := os.Open(filepath.Join(h.output, record.Folder))
	if err != nil {
		return err
	}
	runs, err := folder.Readdirnames(-1)
	runs = slices.DeleteFunc(runs, h.read.Has)
	slices.Sort(runs)
	for _, run := range runs {
		if dir := filepath.Join(folder.Name(), run); hasEnded(dir) {
			h.read.Add(run)
			h.take(dir)
		}
	}
	if err = cmp.Or(err, folder.Close()); err == nil && h.Page == nil {
		return errors.New("no run has ended yet")
	}
	return err
}

// hasEnded looks for the index, which a run writes after its record.
func hasEnded(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, indexFile))
	return err == nil
}

// take keeps one part, so that the page does not grow with the number of runs: the latest, with the totals of all.
func (h *History) take(dir string) {
	p := h.Page
	if p == nil {
		p = &Page{}
	}
	known := len(p.Jobs)
	if p.add(dir, h.rows) != nil {
		return
	}
	all, last := p.parts[len(p.parts)-1], p.parts[len(p.parts)-1].Run
	all.Start, all.End = p.span()
	all.Phases, all.Unit, all.Shard = p.phases(), p.unit(), ""
	if earlier := p.parts[0]; len(p.parts) > 1 {
		all.Records, all.SteadySeconds = earlier.Records+last.Records, earlier.SteadySeconds+last.SteadySeconds
	}
	p.parts, h.Page = []part{all}, p
	for _, job := range p.Jobs[known:] {
		h.dropped.Remove(job.Name)
	}
	if h.listed > 0 && len(p.Jobs) > h.listed {
		h.shorten()
	}
	p.unlisted = h.dropped.Len()
}

// shorten drops the earliest of the finished jobs.
func (h *History) shorten() {
	excess := -h.listed
	for _, job := range h.Jobs {
		if job.Status.Finished() {
			excess++
		}
	}
	for i := range h.tables {
		h.table(h.tables[i]) // gives it a place for every job
	}
	kept := 0
	for i, job := range h.Jobs {
		if excess > 0 && job.Status.Finished() {
			excess--
			h.dropped.Add(job.Name)
			delete(h.rows, job.Name)
			continue
		}
		h.Jobs[kept], h.rows[job.Name] = job, kept
		for _, t := range h.tables {
			t.Places[kept] = t.Places[i]
		}
		kept++
	}
	h.Jobs = slices.Clone(h.Jobs[:kept])
	for i := range h.tables {
		h.tables[i].Places = slices.Clone(h.tables[i].Places[:kept])
	}
}
