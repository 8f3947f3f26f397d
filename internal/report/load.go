// Package report makes a run's report: one HTML page that needs nothing beside it.
//
// A Tee sketches each table as it is written, and a Store keeps the sketches in the run's folder.
// A Page shows them, for that run and for later ones that find the tables up to date.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"jobrunner/internal/record"
)

// Page is the report of one run, or of several taken as one.
type Page struct {
	Jobs []record.Job
	// Plotted, if set, picks the jobs whose plots the page holds.
	Plotted func(job string) bool
	// Stall is why a watch runs nothing, or empty.
	Stall string

	runs     string // the folder of all the output folder's runs
	parts    []part
	tables   []Table // with places by position in Jobs
	unlisted int     // finished jobs that are not in Jobs
}

// part is one of a page's runs.
type part struct {
	record.Run
	timeline record.Timeline
}

// Runs are those that the page shows.
func (p *Page) Runs() (runs []record.Run) {
	for _, part := range p.parts {
		runs = append(runs, part.Run)
	}
	return runs
}

// New is the page of the run whose record is in dir.
func New(dir string, run record.Run, jobs []record.Job, index Index) *Page {
	return &Page{Jobs: jobs, runs: filepath.Dir(dir), parts: []part{{run, index.Timeline}}, tables: index.Tables}
}

// Load reads runs of one output folder as one page, in which each job is as the last run that had it left it.
// The output folder itself stands for its latest run or, if that was a shard, for the latest run of every shard.
// After a watch, it stands for its History.
func Load(folders ...string) (*Page, error) {
	p, rows := &Page{}, map[string]int{}
	for _, folder := range folders {
		dirs, err := runsOf(folder)
		if err != nil {
			return nil, err
		}
		if output, ok := watched(folder, dirs); ok && len(folders) == 1 {
			h := NewHistory(output, 0)
			err := h.Update()
			return h.Page, err
		}
		for _, dir := range dirs {
			if err := p.add(dir, rows); err != nil {
				return nil, err
			}
		}
	}
	if len(p.parts) == 0 {
		return nil, errors.New("a report needs a run")
	}
	return p, nil
}

// watched reports whether folder is an output folder whose latest run, the last of dirs, was a watch's.
func watched(folder string, dirs []string) (output string, ok bool) {
	last := dirs[len(dirs)-1]
	run, err := record.ReadRun(last)
	_, notARun := record.ReadRun(folder)
	return filepath.Dir(filepath.Dir(last)), err == nil && run.Watch && notARun != nil
}

func runsOf(folder string) ([]string, error) {
	folder, err := filepath.Abs(folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(folder, record.RunFile)); err == nil {
		return []string{folder}, nil
	}
	dirs, err := record.List(folder)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if len(dirs) == 0 {
		return nil, fmt.Errorf("%s holds no run: give an output folder, or a run in its %s", folder, record.Folder)
	}
	return latest(dirs)
}

// latest is the last run, after the other shards that ran since the folder last saw another kind of run.
func latest(dirs []string) (chosen []string, err error) {
	var shards []string
	for _, dir := range slices.Backward(dirs) {
		run, err := record.ReadRun(dir)
		if err != nil {
			return nil, err
		}
		if len(shards) > 0 && shardCount(run.Shard) != shardCount(shards[0]) {
			break
		}
		if !slices.Contains(shards, run.Shard) {
			shards, chosen = append(shards, run.Shard), append(chosen, dir)
		}
		if run.Shard == "" || fmt.Sprint(len(shards)) == shardCount(run.Shard) {
			break
		}
	}
	slices.Reverse(chosen)
	return chosen, nil
}

func shardCount(shard string) string {
	_, count, _ := strings.Cut(shard, "/")
	return count
}

// add takes in a run. Rows is where each job is in Jobs.
func (p *Page) add(dir string, rows map[string]int) error {
	run, err := record.ReadRun(dir)
	if err != nil {
		return err
	}
	jobs, err := record.ReadJobs(dir)
	if run.ExitStatus == nil && errors.Is(err, fs.ErrNotExist) {
		jobs, err = record.ReadEnded(dir)
	}
	if err != nil {
		return err
	}
	index := readIndex(dir)
	p.runs, p.parts = filepath.Dir(dir), append(p.parts, part{run, index.Timeline})
	for _, job := range jobs {
		if _, known := rows[job.Name]; !known {
			rows[job.Name], p.Jobs = len(p.Jobs), append(p.Jobs, job)
		}
		p.Jobs[rows[job.Name]] = job
	}
	for _, t := range index.Tables {
		places := p.table(t).Places
		for i, place := range t.Places[:min(len(t.Places), len(jobs))] {
			places[rows[jobs[i].Name]] = place
		}
	}
	return nil
}

// table finds or adds the page's table of that name, and gives it a place for every job.
func (p *Page) table(like Table) *Table {
	i := slices.IndexFunc(p.tables, func(t Table) bool { return t.Name == like.Name })
	if i < 0 {
		i, p.tables = len(p.tables), append(p.tables, Table{Name: like.Name})
	}
	t := &p.tables[i]
	t.Settings, t.Places = like.Settings, append(t.Places, make([]Place, len(p.Jobs)-len(t.Places))...)
	return t
}

// recent is as many of the runs as can be shown one by one.
func (p *Page) recent() []part {
	const most = 32
	return p.parts[max(0, len(p.parts)-most):]
}

// span is from the first start to the last end.
func (p *Page) span() (start, end time.Time) {
	start = slices.MinFunc(p.parts, func(a, b part) int { return a.Start.Compare(b.Start) }).Start
	return start, slices.MaxFunc(p.parts, func(a, b part) int { return a.End.Compare(b.End) }).End
}

// unit is what the jobs' counts are of.
func (p *Page) unit() (unit string) {
	for _, run := range p.parts {
		unit = cmp.Or(run.Unit, unit)
	}
	return unit
}
