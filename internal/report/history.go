package report

import (
	"errors"
	"os"
	"path/filepath"

	"jobrunner/internal/record"
)

// History is the page of all the runs of an output folder, as a watch needs it. It reads each run once.
type History struct {
	*Page // nil until a run has ended

	output string
	rows   map[string]int
	read   map[string]bool
}

// NewHistory reads nothing yet.
func NewHistory(output string) *History {
	return &History{output: output, rows: map[string]int{}, read: map[string]bool{}}
}

// Update takes in the runs that have ended since the last call. It passes over a record that cannot be read.
func (h *History) Update() error {
	runs, err := os.ReadDir(filepath.Join(h.output, record.Folder))
	for _, entry := range runs {
		if dir := filepath.Join(h.output, record.Folder, entry.Name()); !h.read[entry.Name()] && hasEnded(dir) {
			h.read[entry.Name()] = true
			h.take(dir)
		}
	}
	if err == nil && h.Page == nil {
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
}
