// Package pipeline loads, checks, runs and repeats pipelines. It has no stages of its own: they come in a Registry.
package pipeline

import (
	"context"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/record"
	"jobrunner/internal/spec"
	"jobrunner/pipeline/internal/batch"
)

// Registry is a set of stages. A copy is independent of its original.
type Registry = spec.Registry

// Overrides change a pipeline as the command line does. Their paths are relative to the working folder.
type Overrides = pipefile.Overrides

// Pipeline is a checked pipeline with its jobs, as they were when it was loaded.
type Pipeline struct{ work *batch.Work }

// Load reads a pipeline file, finds its inputs and hashes its calibration files. It reports every mistake at once.
func Load(path string, registry Registry, overrides Overrides) (*Pipeline, error) {
	work, err := batch.Load(path, registry, overrides)
	if err != nil {
		return nil, err
	}
	return &Pipeline{work}, nil
}

// RerunOptions say where a rerun writes (Output), what it changes (Sets) and, if the raw data have moved, their Root.
type RerunOptions = batch.RerunOptions

// Rerun loads the jobs of an output folder, a table's folder or a run, or the one job of a table file, as they were
// recorded. It needs neither the pipeline file nor the original calibration files.
func Rerun(path string, registry Registry, options RerunOptions) (*Pipeline, error) {
	work, err := batch.Recall(path, registry, options)
	if err != nil {
		return nil, err
	}
	return &Pipeline{work}, nil
}

// Output is the absolute path of the output folder.
func (p *Pipeline) Output() string { return p.work.Output }

type (
	// Machine is how a Runner may use the computer: Device, Memory, Threads and Log. The zero value takes the defaults.
	Machine = batch.Machine
	// Options are those of one run: Force, Shard and a Progress function.
	Options = batch.Options
	// Progress is how far a run has come.
	Progress = batch.Progress
	// Interrupt is a signal as the cause of a context's cancellation, which makes the exit status 128 plus its number.
	Interrupt = batch.Interrupt

	// Result is a run that has ended: the content of its run.json, with ExitStatus set, and its Jobs.
	Result = batch.Result
	// Job is what became of one job, as in jobs.parquet.
	Job = record.Job
	// Status is how a job ended.
	Status = record.Status
	// Forecast is what a run would do: for each job its status and reason, its passes and the size of its tables.
	Forecast = batch.Forecast
)

// The ways in which a job ends.
const (
	Done       = record.Done
	UpToDate   = record.UpToDate
	Incomplete = record.Incomplete
	Failed     = record.Failed
	Cancelled  = record.Cancelled
)

// Runner runs pipelines, one at a time. It opens a device when a job first needs one, and keeps it and its set-up until Close.
type Runner struct{ runner *batch.Runner }

// NewRunner fails only if a setting is malformed.
func NewRunner(machine Machine) (*Runner, error) {
	runner, err := batch.NewRunner(machine)
	if err != nil {
		return nil, err
	}
	return &Runner{runner}, nil
}

// Run runs the jobs that are not up to date, and records the run in the output folder. A job that fails is no error
// here, but part of the result. An error means that nothing was run, which is exit status 2.
// When ctx ends, Run returns within two seconds, with finished jobs kept and the record complete.
func (r *Runner) Run(ctx context.Context, p *Pipeline, options Options) (*Result, error) {
	return r.runner.Run(ctx, p.work, options)
}

// WatchOptions are Options, with the Overrides of the pipeline, the time to Settle, and functions that hear what Ran and why it has Stalled.
type WatchOptions = batch.WatchOptions

// Watch runs each job of a pipeline file once its input is complete, until ctx ends or every device is lost.
// Jobs that are ready together make one run, beside those in progress. It follows changes to the file, and logs a mistake that comes up later.
func (r *Runner) Watch(ctx context.Context, path string, registry Registry, options WatchOptions) error {
	return r.runner.Watch(ctx, path, registry, options)
}

// Check says what Run would do. It reads only headers, and writes nothing.
func (r *Runner) Check(ctx context.Context, p *Pipeline, options Options) (*Forecast, error) {
	return r.runner.Check(ctx, p.work, options)
}

// Submission is a run whose due jobs are divided among Tasks, for other machines to take once Freeze has stored them in Dir.
type Submission = batch.Submission

// Divide shares the jobs that are due, or with force all, among at most this many tasks by their bytes. It writes nothing.
func (r *Runner) Divide(ctx context.Context, p *Pipeline, force bool, tasks int) (*Submission, error) {
	return r.runner.Divide(ctx, p.work, force, tasks)
}

// LoadTask loads a task, counted from 1, of the frozen submission in dir.
func LoadTask(dir string, task int, registry Registry) (*Pipeline, error) {
	work, err := batch.LoadTask(dir, task, registry)
	if err != nil {
		return nil, err
	}
	return &Pipeline{work}, nil
}

// Merge makes one run of a submission whose tasks have ended. A job that its task did not end has failed,
// and lastWords may add to the reason.
func (r *Runner) Merge(dir string, lastWords func(task int) string) (*Result, error) {
	return r.runner.Merge(dir, lastWords)
}

// Close frees the devices.
func (r *Runner) Close() error { return r.runner.Close() }
