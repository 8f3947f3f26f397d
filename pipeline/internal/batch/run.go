package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/pipeline/internal/outdir"
)

// Result is a run that has ended.
type Result struct {
	record.Run
	Dir    string       `json:"dir"`              // of its record
	Report string       `json:"report,omitempty"` // the page, unless it could not be written
	Jobs   []record.Job `json:"job_list"`
}

// Interrupt is the cause with which to cancel a run's context on a signal. The exit status is then 128 plus its number.
type Interrupt syscall.Signal

func (i Interrupt) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// run is a run in progress.
type run struct {
	*survey
	runner *Runner
	record *record.Writer
	plots  *report.Store
	log    *zap.Logger
	ledger *ledger
	kept   map[string]string // the calibration files
	ready  chan struct{}     // closed when prepare is done
	engine *line
}

// Run runs the jobs that are due. An error means that nothing was run.
func (r *Runner) Run(ctx context.Context, work *Work, options Options) (*Result, error) {
	result := &Result{Run: r.describe(work, options)}
	owner := result.Name // of what is displaced
	if t := work.task; t != nil {
		owner, options.Force = t.run, t.force
		result.Name, result.Shard = path.Join(t.run, tasksFolder, result.Name), t.shard
	}
	s, err := r.survey(ctx, work, options, owner)
	if err != nil {
		return nil, err
	}
	return r.execute(ctx, s, result)
}

// execute records a run of what the survey found due.
func (r *Runner) execute(ctx context.Context, s *survey, result *Result) (*Result, error) {
	result.Calibration = s.calibration.names(s.verdicts)
	start := record.Start
	if s.task != nil {
		start = record.StartPart
	}
	writer, err := start(r.FS, &result.Run)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the output folder: %w", err)
	}
	result.Dir = writer.Dir
	n := &run{survey: s, runner: r, record: writer, log: writer.Tee(r.machine.Log), ledger: newLedger(s)}
	n.kept, n.ready, n.plots = result.Calibration, make(chan struct{}), report.NewStore(r.FS, &result.Run)
	for _, warning := range s.warnings() {
		n.log.Warn(warning)
	}
	var refusal, trouble error
	if r.await(ctx, func() {
		if refusal = n.loop(ctx); refusal == nil && ctx.Err() == nil {
			trouble = n.tidy()
		}
	}) {
		n.finish(ctx, result, refusal, trouble)
		if refusal != nil && ctx.Err() == nil {
			return nil, refusal
		}
	} else {
		n.finish(ctx, result, nil, nil)
	}
	return result, nil
}

// survey decides what is due. If ctx ends first, every job is taken as due, and so as cancelled.
func (r *Runner) survey(ctx context.Context, work *Work, options Options, run string) (*survey, error) {
	jobs, err := options.share(work.jobs)
	if err != nil {
		return nil, err
	}
	return r.surveyOf(ctx, &survey{Work: work, Options: options}, jobs, run)
}

func (r *Runner) surveyOf(ctx context.Context, s *survey, jobs []*job, run string) (*survey, error) {
	s.folder, s.memory = outdir.Open(r.FS, s.Output, run), r.machine.Memory
	var failure error
	if r.await(ctx, func() { failure = s.take(ctx, jobs) }) && ctx.Err() == nil {
		return s, failure
	}
	unseen := &survey{Work: s.Work, Options: s.Options, folder: outdir.Open(r.FS, s.Output, run)}
	for _, j := range jobs {
		v := verdict{job: j, refusal: j.mistake}
		for _, p := range j.products {
			v.findings = append(v.findings, finding{product: p, reason: "not looked at"})
		}
		unseen.verdicts = append(unseen.verdicts, v)
	}
	return unseen, nil
}

func (r *Runner) describe(work *Work, options Options) record.Run {
	run := record.Run{
		Start: time.Now(), PID: os.Getpid(), Command: os.Args, Pipeline: work.from, Output: work.Output,
		Shard: options.Shard, Threads: r.machine.Threads, Memory: r.machine.Memory,
	}
	run.Name = record.NewName(run.Start)
	run.Host, _ = os.Hostname() // the record does without
	if build, ok := debug.ReadBuildInfo(); ok {
		run.Version = build.Main.Version
	}
	return run
}

// prepare opens the devices before it claims the tables, so that nothing moves for a run that cannot start.
func (n *run) prepare(ctx context.Context) (*engine, error) {
	start := time.Now()
	e, err := n.runner.start()
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	if e.whyCPU != "" {
		n.log.Info("using the CPU", zap.String("reason", e.whyCPU))
	}
	n.ledger.use(e)
	n.record.Time(record.Timing{Tile: -1, Stage: "device", Phase: "setup", Device: e.lanes[0].device.Info().Name, Start: start, Duration: time.Since(start)})
	if err := n.folder.Keep(n.kept); err != nil {
		return nil, fmt.Errorf("cannot keep a calibration file: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(n.tables)) {
		t := n.tables[name]
		if t.replace {
			n.log.Info("moving the table to _old", zap.String("table", name), zap.String("reason", t.changes()))
		}
		if err := t.Claim(t.recipe); err != nil {
			return nil, fmt.Errorf("cannot prepare the table %s: %w", name, err)
		}
	}
	return e, nil
}

// tidy does what is left once the jobs have ended: it saves new stamps and removes leftovers.
// These go last because a run that started earlier, and may own them, has then most likely finished.
func (n *run) tidy() error {
	err := n.folder.Keep(n.kept)
	refreshed := map[*target][]*outdir.State{}
	for i := range n.verdicts {
		v := &n.verdicts[i]
		for _, f := range v.findings {
			t := n.tables[f.table]
			if f.refresh && f.reason == "" {
				refreshed[t] = append(refreshed[t], f.state)
			}
			err = cmp.Or(err, t.Sweep(v.name))
		}
	}
	for t, states := range refreshed {
		err = cmp.Or(err, t.Save(states...))
	}
	return err
}

// finish completes the record. A refusal kept the run from starting, and trouble came after its jobs.
func (n *run) finish(ctx context.Context, result *Result, refusal, trouble error) {
	states := n.ledger.seal(result, cmp.Or(context.Cause(ctx), refusal))
	trouble = cmp.Or(trouble, n.folder.Close())
	if result.Records > 0 {
		result.SteadySeconds = time.Since(n.ledger.firstRead).Seconds()
	}
	saved := make(chan error)
	go func() { saved <- n.folder.SaveRun(result.Dir, states) }()
	trouble = cmp.Or(trouble, n.record.Close(&result.Run, result.Jobs), <-saved)
	result.End = time.Now()
	result.conclude(ctx, refusal, trouble)
	if err := n.record.Finish(&result.Run); err != nil {
		result.conclude(ctx, refusal, cmp.Or(trouble, err))
	}
	if n.task != nil { // the merge makes the page
		_ = n.plots.Close(report.Index{}) // which does without the plots that are not there
	} else if err := n.report(result, states); err != nil {
		n.log.Warn("the run has no report", zap.Error(err))
	}
}

func (r *Result) conclude(ctx context.Context, refusal, trouble error) {
	status := 0
	switch signal, signalled := errors.AsType[Interrupt](context.Cause(ctx)); {
	case signalled:
		status = 128 + int(signal)
	case refusal != nil && ctx.Err() == nil:
		status = 2
	case trouble != nil || r.Counts[record.Done]+r.Counts[record.UpToDate] < len(r.Jobs):
		status = 1
	}
	r.ExitStatus = &status
	if err := cmp.Or(refusal, trouble); err != nil {
		r.Error = err.Error()
	}
}

// states are what it takes to run the job again. A table that was not made has only the job and the recipe.
func (v *verdict) states(states []*outdir.State, made map[*product]*outdir.State) []*outdir.State {
	for _, f := range v.findings {
		state := made[f.product]
		if f.reason == "" && v.refusal == nil {
			state = f.state
		} else if state == nil {
			state = &outdir.State{Job: provenance.NewJob(v.name, v.input, f.origin.Root), Origin: f.origin}
		}
		states = append(states, state)
	}
	return states
}
