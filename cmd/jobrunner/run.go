package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"jobrunner/pipeline"
	"jobrunner/stages"
)

// request is what a command that takes jobs is asked to do.
type request struct {
	overrides pipeline.Overrides
	options   pipeline.Options
	quiet     bool
	machine   *machine
}

type (
	loader func(args []string) (*pipeline.Pipeline, error)
	action func(context.Context, *pipeline.Runner, *pipeline.Pipeline, *request) error
)

func (a *app) runCommand() *cobra.Command {
	return a.pipelineCommand(a.run, &cobra.Command{
		Use:   "run PIPELINE [INPUT...]",
		Short: "Run the jobs that are new or have changed",
		Long: `Run takes each input through the pipeline's stages, unless its tables are up to date.
A job that fails does not stop the others. After an interruption or a crash, the same command resumes.

Inputs given here replace those in the file.`,
		Example: `  jobrunner run night.yaml
  jobrunner run night.yaml --var night=2026-12-25 --device cuda:all
  jobrunner run night.yaml raw/lyso_master.h5 --set integrate.bins=2000 --output trial`,
	}, finishSettings()...)
}

// pipelineCommand completes a command that takes a pipeline file and inputs.
func (a *app) pipelineCommand(act action, cmd *cobra.Command, extra ...setting) *cobra.Command {
	r := &request{}
	r.addPipelineFlags(cmd)
	return a.jobsCommand(cmd, r, act, r.loadPipeline, extra)
}

func (a *app) rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun RESULTS --output DIR",
		Short: "Repeat earlier jobs from their results alone",
		Long: `Rerun repeats every job of an output folder, a table's folder or a run, or the one job of a table file.
It needs the raw data, but neither the pipeline file nor the original calibration files.
It warns if a raw input has changed.`,
		Example: `  jobrunner rerun reduced/november --output again --set integrate.poni=better.poni
  jobrunner rerun reduced/november/curves/lyso.parquet --output proof --root /mnt/restored`,
		Args: takes(cobra.ExactArgs(1)),
	}
	r := &request{}
	root := cmd.Flags().String("root", "", "the `DIR` where the raw data are now, if they have moved")
	completeFlag(cmd, "root", completeFolders)
	return a.jobsCommand(cmd, r, a.run, func(args []string) (*pipeline.Pipeline, error) {
		return pipeline.Rerun(args[0], stages.Registry(), pipeline.RerunOptions{Output: r.overrides.Output, Sets: r.overrides.Sets, Root: *root})
	}, finishSettings())
}

var pipelineEndings = []string{"yaml", "yml", "json"}

func (r *request) addPipelineFlags(cmd *cobra.Command) {
	cmd.Args, cmd.ValidArgsFunction = takes(cobra.MinimumNArgs(1)), completeFile(pipelineEndings...)
	cmd.Flags().StringArrayVar(&r.overrides.Vars, "var", nil, "replace one of the pipeline's vars: `NAME=VALUE`")
	completeFlag(cmd, "var", cobra.NoFileCompletions)
}

func (r *request) loadPipeline(args []string) (*pipeline.Pipeline, error) {
	r.overrides.Inputs = args[1:]
	p, err := pipeline.Load(args[0], stages.Registry(), r.overrides)
	if err != nil && !slices.Contains(pipelineEndings, strings.TrimPrefix(filepath.Ext(args[0]), ".")) {
		err = fmt.Errorf("%w\nthe first argument must be a pipeline file, such as the pipeline.yaml that jobrunner init writes; inputs follow it", err)
	}
	return p, err
}

func (r *request) addJobFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&r.overrides.Output, "output", "o", "", "write to the folder `DIR`")
	flags.StringArrayVar(&r.overrides.Sets, "set", nil, "replace a field of a stage: `ID.FIELD=VALUE`")
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print nothing unless something is wrong")
	completeFlag(cmd, "output", completeFolders)
	completeFlag(cmd, "set", completeSet)
}

func (r *request) addForceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.options.Force, "force", false, "run jobs that are up to date too, and let a table's recipe be replaced")
}

func (r *request) addShardFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.options.Shard, "shard", "", "take only the share `I/N` of the jobs, counting from 1")
	completeFlag(cmd, "shard", cobra.NoFileCompletions)
}

// jobsCommand completes a command that loads jobs and then acts on them.
func (a *app) jobsCommand(cmd *cobra.Command, r *request, act action, load loader, extra []setting) *cobra.Command {
	r.addJobFlags(cmd)
	r.addForceFlag(cmd)
	r.addShardFlag(cmd)
	return a.withRunner(cmd, extra, func(m *machine, runner *pipeline.Runner, args []string) error {
		p, err := load(args)
		if err != nil {
			return err
		}
		r.machine = m
		return act(cmd.Context(), runner, p, r)
	})
}

// withRunner completes a command that takes the machine settings, and some of its own.
func (a *app) withRunner(cmd *cobra.Command, extra []setting, do func(*machine, *pipeline.Runner, []string) error) *cobra.Command {
	addMachineFlags(a.withJSON(cmd), extra)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := readMachine(cmd.Flags())
		if err != nil {
			return err
		}
		m.useThreads()
		m.Log = newLogger(a.err, m)
		runner, err := pipeline.NewRunner(m.Machine)
		if err != nil {
			return err
		}
		outcome := do(&m, runner, args)
		if err := runner.Close(); err != nil {
			m.Log.Warn("a device could not be closed", zap.Error(err))
		}
		return outcome
	}
	return cmd
}

func (a *app) run(ctx context.Context, runner *pipeline.Runner, p *pipeline.Pipeline, r *request) error {
	stop := func() {}
	if !r.quiet {
		r.options.Progress, stop = showProgress(a.err)
	}
	a.signals.running.Store(true)
	result, err := runner.Run(ctx, p, r.options)
	stop()
	if err != nil {
		return err
	}
	defer r.machine.announce(result)
	return a.conclude(result, r.quiet)
}

func (a *app) conclude(result *pipeline.Result, quiet bool) error {
	status := exitStatus(*result.ExitStatus)
	return a.answer(result, status, func(p *page) {
		if status != 0 || !quiet {
			p.summary(result)
		}
	})
}
