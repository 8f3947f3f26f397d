package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"jobrunner/internal/record"
	"jobrunner/internal/slurm"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// submission is a run that has been given to Slurm or, without ids, would be.
type submission struct {
	*pipeline.Submission
	ArrayID     string `json:"array_id,omitempty"`
	MergeID     string `json:"merge_id,omitempty"`
	ArrayScript string `json:"array_script"`
	MergeScript string `json:"merge_script"`
}

func (a *app) submitCommand() *cobra.Command {
	r := &request{}
	cmd := &cobra.Command{
		Use:   "submit PIPELINE [INPUT...]",
		Short: "Run the jobs that are new or have changed on a Slurm cluster",
		Long: `Submit freezes the pipeline, its calibration files and its list of jobs, and divides the jobs that are due by their bytes.
It submits a Slurm array for them, and a last step that merges the tasks' records into one run with one report.
The unfinished jobs of a task that was killed show as failed. Submit again to finish only those.

The nodes must see this program, the raw data and the output folder under the same paths.`,
		Example: `  jobrunner submit night.yaml --partition gpu --gpus 1 --cpus 8 --time 30 --dry-run
  jobrunner submit night.yaml --tasks 16 --wait`,
	}
	r.addPipelineFlags(cmd)
	r.addJobFlags(cmd)
	r.addForceFlag(cmd)
	dry := cmd.Flags().Bool("dry-run", false, "print the scripts, and write and submit nothing")
	wait := cmd.Flags().Bool("wait", false, "wait for the run to end, and give its summary and exit status")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "wait")
	return a.withRunner(cmd, append(clusterSettings(), finishSettings()...), func(m *machine, runner *pipeline.Runner, args []string) error {
		p, err := r.loadPipeline(args)
		if err != nil {
			return err
		}
		s := &submission{}
		if s.Submission, err = runner.Divide(cmd.Context(), p, r.options.Force, m.cluster.tasks); err != nil {
			return err
		}
		switch r.machine = m; {
		case *dry:
			return a.rehearse(s, m)
		case len(s.Tasks) == 0: // only a record is left to write, which takes no node
			return a.run(cmd.Context(), runner, p, r)
		}
		if err := s.submit(cmd.Context(), m); err != nil {
			return err
		}
		if !*wait {
			return a.answer(s, 0, func(p *page) { p.submission(s, r.quiet) })
		}
		return a.await(cmd.Context(), runner, s, r)
	})
}

func (p *page) submission(s *submission, quiet bool) {
	if quiet {
		return
	}
	var jobs int
	var bytes, most int64
	for _, task := range s.Tasks {
		jobs, bytes, most = jobs+task.Jobs, bytes+task.Bytes, max(most, task.Bytes)
	}
	p.line("%s with %s in %s of up to %s; %d up to date", count(jobs, "jobs"), size(bytes), count(len(s.Tasks), "tasks"), size(most), s.UpToDate)
	if len(s.Replaces) > 0 {
		p.line("made with another recipe, and so for _old: %s", strings.Join(s.Replaces, ", "))
	}
	if s.ArrayID != "" {
		p.line("submitted: array %s, and then merge %s", s.ArrayID, s.MergeID)
		p.line("record: %s", nearby(s.Dir))
	}
}

func (a *app) note(s *submission, quiet bool) {
	p := a.err.page()
	p.submission(s, quiet)
	_ = p.print() // it is only a remark
}

// rehearse prints the scripts. Only a terminal gets them made printable, since that would change their paths.
func (a *app) rehearse(s *submission, m *machine) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if a.note(s, a.json); len(s.Tasks) > 0 {
		s.ArrayScript, s.MergeScript = m.array(program, s.Dir, len(s.Tasks)).Script(), m.merge(program, s.Dir, "ARRAY_ID").Script()
	}
	return a.answer(s, 0, func(p *page) {
		if scripts := strings.TrimLeft(s.ArrayScript+"\n"+s.MergeScript, "\n"); p.console.terminal {
			p.lines("", scripts)
		} else {
			p.text.WriteString(scripts)
		}
	})
}

// submit leaves no run behind, in the queue or in the output folder, unless it succeeds.
func (s *submission) submit(ctx context.Context, m *machine) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	array := m.array(program, s.Dir, len(s.Tasks))
	if len(s.Replaces) > 0 { // nothing may move for a run that Slurm refuses
		if err := array.Try(ctx); err != nil {
			return err
		}
	}
	if err = s.Freeze(); err == nil {
		s.ArrayID, err = array.Submit(ctx)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(s.Dir))
	}
	merge := m.merge(program, s.Dir, s.ArrayID)
	if s.MergeID, err = merge.Submit(ctx, m.onFinish.environment()...); err != nil {
		return errors.Join(fmt.Errorf("the merge step: %w", err), slurm.Cancel(ctx, s.ArrayID), os.RemoveAll(s.Dir))
	}
	s.ArrayScript, s.MergeScript = array.Script(), merge.Script()
	for name, script := range map[string]string{"task.sh": s.ArrayScript, "merge.sh": s.MergeScript} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(script), 0o666); err != nil {
			m.Log.Warn("no copy of the script was kept", zap.Error(err))
		}
	}
	return nil
}

// askEvery spares Slurm's controller. The run's own record is looked at every second.
const askEvery = 20 * time.Second

// await waits until Slurm is done with the run. If the merge step never ran, the merge happens here.
func (a *app) await(ctx context.Context, runner *pipeline.Runner, s *submission, r *request) error {
	a.note(s, r.quiet || a.json)
	for asked := time.Now(); ; time.Sleep(time.Second) {
		ended := hasEnded(s.Dir)
		if !ended && time.Since(asked) < askEvery {
			continue
		}
		queued, err := slurm.Queued(ctx, s.ArrayID, s.MergeID)
		if asked = time.Now(); !queued && (err == nil || ended) {
			if words := mergeLog(s.Dir).LastWords(0); strings.Contains(words, hookFailed) {
				r.machine.Log.Error("in the merge step: " + words)
			}
			return a.merge(runner, s.Dir, r)
		}
		if err != nil {
			r.machine.Log.Warn("Slurm does not answer; still waiting", zap.Error(err))
		}
	}
}

func hasEnded(dir string) bool {
	run, err := record.ReadRun(dir)
	return err == nil && run.ExitStatus != nil
}

func (a *app) merge(runner *pipeline.Runner, dir string, r *request) error {
	known := hasEnded(dir)
	result, err := runner.Merge(dir, taskLogs(dir).LastWords)
	if err != nil {
		return err
	}
	if !known {
		defer r.machine.announce(result)
	}
	return a.conclude(result, r.quiet)
}

func (a *app) mergeCommand() *cobra.Command {
	return a.withRunner(&cobra.Command{
		Use: "merge RUN", Short: "Complete the record of a submitted run, once none of its tasks is left in the queue",
		Hidden: true, Args: takes(cobra.ExactArgs(1)),
	}, finishSettings(), func(m *machine, runner *pipeline.Runner, args []string) error {
		return a.merge(runner, args[0], &request{machine: m})
	})
}

func (a *app) taskCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "task RUN NUMBER", Short: "Run one task of a submitted run", Hidden: true, Args: takes(cobra.ExactArgs(2))}
	return a.withRunner(cmd, nil, func(m *machine, runner *pipeline.Runner, args []string) error {
		number, err := strconv.Atoi(args[1])
		if err != nil {
			return usageError(cmd, err)
		}
		p, err := pipeline.LoadTask(args[0], number, stages.Registry())
		if err != nil {
			return err
		}
		return a.run(cmd.Context(), runner, p, &request{machine: m})
	})
}
