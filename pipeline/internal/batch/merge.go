package batch

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"jobrunner/internal/disk"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/pipeline/internal/outdir"
)

// merger makes one run of the records of a submission's tasks.
type merger struct {
	*frozen
	fs     disk.FS
	result *Result
	record *record.Writer
	ended  map[string]record.Job
	fates  map[int]string // what became of each task that began
}

// Merge completes the record of a submitted run whose tasks have all ended. A job that its task did not end has
// failed, and lastWords may add what the task said. If the record is complete already, Merge only reads it.
func (r *Runner) Merge(dir string, lastWords func(task int) string) (*Result, error) {
	f, err := readFrozen(dir)
	if err != nil {
		return nil, err
	}
	m := &merger{frozen: f, fs: r.FS, result: &Result{Run: f.run, Dir: f.dir}, ended: map[string]record.Job{}, fates: map[int]string{}}
	if f.run.ExitStatus != nil {
		return m.result, m.reread()
	}
	if m.record, err = record.Restart(r.FS, &m.result.Run); err != nil {
		return nil, fmt.Errorf("cannot write to the output folder: %w", err)
	}
	trouble := m.absorbAll()
	m.account(lastWords)
	return m.result, m.finish(trouble)
}

func (m *merger) reread() (err error) {
	if page := filepath.Join(m.dir, record.ReportFile); !provenance.Stat(page).Missing {
		m.result.Report = page
	}
	m.result.Jobs, err = record.ReadJobs(m.dir)
	return err
}

// absorbAll takes the tasks in the order in which they started. One that was requeued has several records.
func (m *merger) absorbAll() error {
	dirs, trouble := record.ListIn(filepath.Join(m.dir, tasksFolder))
	var first, last time.Time
	for _, dir := range dirs {
		run, err := record.ReadRun(dir)
		if err == nil {
			err = m.absorb(dir, run)
		}
		if trouble = cmp.Or(trouble, err); run.SteadySeconds > 0 {
			if began := run.End.Add(-time.Duration(run.SteadySeconds * float64(time.Second))); first.IsZero() || began.Before(first) {
				first = began
			}
			if run.End.After(last) {
				last = run.End
			}
		}
	}
	m.result.SteadySeconds = last.Sub(first).Seconds()
	return trouble
}

func (m *merger) absorb(dir string, run record.Run) error {
	before, _, _ := strings.Cut(run.Shard, "/")
	task, _ := strconv.Atoi(before) // a record of no task fits no order
	m.fates[task] = fate(run)
	label := fmt.Sprintf(" (task %d)", task)
	for _, d := range run.Devices {
		d.Name += label
		m.result.Devices = append(m.result.Devices, d)
	}
	m.result.Unit, m.result.WhyCPU, m.result.Threads = cmp.Or(run.Unit, m.result.Unit), cmp.Or(run.WhyCPU, m.result.WhyCPU), run.Threads
	jobs, err := record.ReadJobs(dir)
	if err != nil {
		jobs, _ = record.ReadEnded(dir) // without a log it has ended none
	}
	for _, job := range jobs {
		if job.Status != record.Cancelled && (job.Status != record.UpToDate || m.ended[job.Name].Status != record.Done) {
			m.ended[job.Name] = job
		}
	}
	return m.record.Absorb(dir, label)
}

func fate(run record.Run) string {
	switch {
	case run.ExitStatus == nil:
		return "was killed on " + run.Host
	case *run.ExitStatus > 128:
		return fmt.Sprintf("was stopped on %s by a signal: %v", run.Host, syscall.Signal(*run.ExitStatus-128))
	}
	return fmt.Sprintf("failed on %s: %s", run.Host, run.Error)
}

// account gives every job its row.
func (m *merger) account(lastWords func(task int) string) {
	reasons := map[int]string{}
	for _, o := range m.Jobs {
		row, ended := m.ended[o.Name]
		switch {
		case o.Task == 0:
			row = o.Job
		case !ended:
			if reasons[o.Task] == "" {
				reasons[o.Task] = m.excuse(o.Task, lastWords(o.Task))
			}
			row = record.Job{Name: o.Name, Status: record.Failed, Reason: reasons[o.Task]}
		case row.Status == record.Done:
			row.Reason = o.Reason // the task found the tables moved already
			m.result.Records += row.Expected
		}
		row.Source = o.Source
		m.result.Jobs = append(m.result.Jobs, row)
	}
}

func (m *merger) excuse(task int, words string) string {
	if words != "" {
		words = " (" + words + ")"
	}
	return fmt.Sprintf("task %d %s%s; run submit again to finish what is missing", task, cmp.Or(m.fates[task], "never began its jobs"), words)
}

// finish writes the record and the report.
func (m *merger) finish(trouble error) error {
	folder, result := outdir.Open(m.fs, m.output, m.run.Name), m.result
	states, index, err := m.outcomes(folder)
	trouble = cmp.Or(trouble, err, m.record.Close(&result.Run, result.Jobs), folder.SaveRun(m.dir, states), folder.Close())
	result.End, index.Timeline = time.Now(), m.record.Timeline
	result.conclude(context.Background(), nil, trouble)
	if err := m.record.Finish(&result.Run); err != nil {
		return err
	}
	if err := result.writeReport(m.fs, report.NewStore(m.fs, &m.run), index); err != nil {
		result.Error = cmp.Or(result.Error, "the run has no report: "+err.Error())
	}
	return nil
}

// outcomes are the states of the jobs' tables, and where their plots are.
func (m *merger) outcomes(folder *outdir.Folder) (states []*outdir.State, index report.Index, trouble error) {
	tables := make([]*outdir.Table, len(m.Tables))
	for i, name := range m.Tables {
		var err error
		tables[i], err = folder.Survey(name)
		trouble = cmp.Or(trouble, err)
	}
	for job := range m.result.Jobs {
		row := &m.result.Jobs[job]
		for i, state := range m.states[row.Name] {
			if tables[i] != nil && row.Status.Finished() {
				if made := tables[i].State(row.Name); made != nil && made.Origin.Digest == state.Origin.Digest {
					state = made
				}
			}
			if row.Reasons == nil && row.Counts == nil && state.Account.Used == row.Used && state.Account.Rejected == row.Rejected {
				row.Account = state.Account // a killed task's log has only the totals
			}
			states = append(states, state)
			index.Add(job, m.Tables[i], state.Origin.Settings.Shared(), state.Plots)
		}
	}
	return states, index, trouble
}
