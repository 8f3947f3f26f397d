package batch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"jobrunner/internal/disk"
	"jobrunner/internal/parallel"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
)

// A submitted run's folder has a folder for its tasks: their orders, the frozen jobs, and a record for each start of one.
const (
	tasksFolder = "tasks"
	ordersFile  = "orders.json"
)

// Submission is a run whose due jobs are divided among tasks, for other machines to take.
type Submission struct {
	Dir      string   `json:"dir"` // of the run's record
	Tasks    []Share  `json:"tasks"`
	UpToDate int      `json:"up_to_date"`
	Replaces []string `json:"replaces,omitempty"` // tables that Freeze moves to _old

	fs     disk.FS
	survey *survey
	run    record.Run
	orders orders
}

// Share is the size of one task.
type Share struct {
	Jobs  int   `json:"jobs"`
	Bytes int64 `json:"bytes"` // of raw data
}

// orders say what each task is to do, and what the merged record needs besides.
type orders struct {
	Force  bool     `json:"force"`
	Tasks  int      `json:"tasks"`
	Tables []string `json:"tables"` // in the order of a job's frozen states
	Jobs   []order  `json:"jobs"`
}

// order is a job that is settled already, or its task from 1 and the reason why it is due.
type order struct {
	record.Job
	Task int `json:"task,omitempty"`
}

// Divide shares the due jobs among at most this many tasks, by their bytes. It reads headers, and writes nothing.
func (r *Runner) Divide(ctx context.Context, work *Work, force bool, tasks int) (*Submission, error) {
	if tasks < 1 {
		return nil, fmt.Errorf("the jobs cannot be divided among %d tasks", tasks)
	}
	options := Options{Force: force}
	run := r.describe(work, options)
	s, err := r.survey(ctx, work, options, run.Name)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	run.Calibration = work.calibration.names(s.verdicts)
	b := &Submission{Dir: run.Folder(), fs: r.FS, survey: s, run: run, Replaces: s.replaced()}
	var due []int
	for i := range s.verdicts {
		row, settled := s.verdicts[i].settled()
		if !settled {
			due, row.Reason = append(due, i), s.verdicts[i].reason()
		} else if row.Status == record.UpToDate {
			b.UpToDate++
		}
		b.orders.Jobs = append(b.orders.Jobs, order{Job: row})
	}
	b.balance(due, min(tasks, len(due)))
	b.orders.Force, b.orders.Tasks = force, len(b.Tasks)
	return b, nil
}

// jobCost is what a job is worth, in bytes, apart from its data. It spreads jobs that are tiny or cannot be read.
const jobCost = 1 << 20

// balance gives each job, the largest first, to the task that has least so far.
func (b *Submission) balance(due []int, tasks int) {
	sizes := make([]int64, len(b.orders.Jobs))
	parallel.Among(surveyors, len(due), func(k int) {
		for _, stamp := range b.survey.verdicts[due[k]].probe(provenance.Stat).files {
			sizes[due[k]] += stamp.Size
		}
	})
	slices.SortStableFunc(due, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	b.Tasks = make([]Share, tasks)
	loads := make([]int64, tasks)
	for _, i := range due {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += sizes[i] + jobCost
		b.Tasks[least].Jobs++
		b.Tasks[least].Bytes += sizes[i]
		b.orders.Jobs[i].Task = least + 1
	}
}

// Freeze starts the run's record, and stores all that its tasks need but the raw data.
// It claims the tables too, since tasks never move one.
func (b *Submission) Freeze() error {
	s, dir := b.survey, filepath.Join(b.Dir, tasksFolder)
	var states []*outdir.State
	for _, j := range s.jobs {
		for _, p := range j.products {
			states = append(states, &outdir.State{Job: provenance.NewJob(j.name, j.input, p.origin.Root), Origin: p.origin})
			if !slices.Contains(b.orders.Tables, p.table) {
				b.orders.Tables = append(b.orders.Tables, p.table)
			}
		}
	}
	steps := []func() error{
		func() error { return record.Announce(b.fs, &b.run) },
		func() error { return b.fs.MkdirAll(dir) },
		func() error { return s.folder.Keep(b.run.Calibration) },
		func() error { return s.folder.SaveRun(dir, states) },
		func() error { return disk.Write(b.fs, filepath.Join(dir, ordersFile), disk.JSON(b.orders)) },
	}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		steps = append(steps, func() error { return s.tables[name].Claim(s.tables[name].recipe) })
	}
	for _, step := range append(steps, s.folder.Close) {
		if err := step(); err != nil {
			return fmt.Errorf("cannot write to the output folder: %w", err)
		}
	}
	return nil
}
