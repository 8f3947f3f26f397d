package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"jobrunner/internal/disk"
	"jobrunner/internal/record"
	"jobrunner/internal/spec"
	"jobrunner/pipeline/internal/outdir"
)

// task is the place of some work in a submitted run.
type task struct {
	run   string
	shard string // I/N
	force bool
}

// frozen is a submitted run, as Freeze left it.
type frozen struct {
	orders
	dir, output string
	run         record.Run
	states      map[string][]*outdir.State // by job, for each table
}

func readFrozen(dir string) (_ *frozen, err error) {
	f := &frozen{states: map[string][]*outdir.State{}}
	if f.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	f.output = filepath.Dir(filepath.Dir(f.dir))
	tasks := filepath.Join(f.dir, tasksFolder)
	if err := disk.ReadJSON(filepath.Join(tasks, ordersFile), &f.orders); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the folder of a submitted run, or cannot be seen from this machine", dir)
	} else if err != nil {
		return nil, err
	}
	if f.run, err = record.ReadRun(f.dir); err != nil {
		return nil, err
	}
	f.run.Name, f.run.Output = filepath.Base(f.dir), f.output
	states, err := outdir.ReadRun(tasks)
	if err != nil {
		return nil, err
	}
	for _, state := range states {
		f.states[state.Job.Name] = append(f.states[state.Job.Name], state)
	}
	for _, o := range f.Jobs {
		if n := len(f.states[o.Name]); n != len(f.Tables) && (n > 0 || o.Status != record.Failed) {
			return nil, fmt.Errorf("the frozen jobs in %s are damaged; submit again", tasks)
		}
	}
	return f, nil
}

func (f *frozen) shard(task int) string { return fmt.Sprintf("%d/%d", task, f.Tasks) }

// LoadTask loads one task's jobs, with the recipes and calibration files that they had when they were submitted.
func LoadTask(dir string, number int, registry spec.Registry) (*Work, error) {
	f, err := readFrozen(dir)
	if err != nil {
		return nil, err
	}
	if number < 1 || number > f.Tasks {
		return nil, fmt.Errorf("%s has tasks 1 to %d, and no task %d", dir, f.Tasks, number)
	}
	w := &Work{from: f.run.Pipeline, Output: f.output, calibration: calibration{}, task: &task{f.run.Name, f.shard(number), f.Force}}
	a := &archive{homes: []string{f.output}, originals: map[string]string{}}
	for path, name := range f.run.Calibration {
		a.originals[name] = path
	}
	r := newRecall(w, RerunOptions{}, a, registry)
	for _, o := range f.Jobs {
		if o.Task == number {
			if err := r.thaw(f.states[o.Name]); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

// thaw adds one job.
func (r *recall) thaw(states []*outdir.State) error {
	for i, state := range states {
		r.RerunOptions.Root = state.Origin.Root
		if err := r.add(state); err != nil {
			return err
		}
		if now := r.jobs[len(r.jobs)-1].products[i].origin; now.Digest != state.Origin.Digest {
			return fmt.Errorf("the recipe is no longer the submitted one (%s); submit again", spellChanges(now.Settings.Changes(state.Origin.Settings)))
		}
	}
	return nil
}
