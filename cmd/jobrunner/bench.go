package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"jobrunner/cmd/jobrunner/internal/bench"
	"jobrunner/internal/device/backend"
	"jobrunner/kernels"
	"jobrunner/pipeline"
)

// benchRequest is what bench is asked to do.
type benchRequest struct {
	bench.Options
	samples   string
	processes int
	process   int // which of those this is, or 0 for the one that starts them
}

func (a *app) benchCommand() *cobra.Command {
	r := &benchRequest{}
	cmd := a.withJSON(&cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Measure what this machine can do, and what limits it",
		Long: `Bench times reading, the bus and the kernels on data that it makes itself, in about a minute.
Every result is checked before and after the timing, and a wrong one gives exit status 1.

The benchmarks: ` + strings.Join(bench.Names(), ", ") + ".",
		Example: `  jobrunner bench
  jobrunner bench read bus integrate --file raw/lyso_data_000001.h5
  jobrunner bench reduce --device cuda:1 --samples reduce.csv`,
		ValidArgsFunction: completeWords(bench.Names()...),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := readMachine(cmd.Flags())
			if r.Rounds < 1 || r.processes < 1 {
				err = errors.New("--rounds and --processes must be at least 1")
			}
			r.Names, r.Memory, r.Threads = args, m.Memory, m.useThreads()
			if err = cmp.Or(err, r.Check()); err != nil {
				return err
			}
			if r.process > 0 {
				return a.takeSamples(m, r)
			}
			return a.bench(cmd.Context(), r, cmd.Flags())
		},
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.File, "file", "", "time the reading of `FILE`, also from its storage, and not of a temporary one")
	flags.StringVar(&r.samples, "samples", "", "write every sample to `FILE` as CSV")
	flags.IntVar(&r.Rounds, "rounds", 30, "take `N` samples of each variant in each process")
	flags.IntVar(&r.processes, "processes", 3, "repeat it all in `N` processes, one after another")
	flags.IntVar(&r.process, "process", 0, "")
	flags.Lookup("process").Hidden = true
	addMachineFlags(cmd, nil)
	return cmd
}

func (a *app) bench(ctx context.Context, r *benchRequest, flags *pflag.FlagSet) error {
	if err := checkReplaceable(r.samples, nil); err != nil {
		return err
	}
	a.signals.running.Store(true) // so that a signal ends the child first
	var reports []*bench.Report
	for process := range r.processes {
		args := append([]string{"bench", fmt.Sprint("--process=", process+1)}, r.Names...)
		flags.Visit(func(f *pflag.Flag) { args = append(args, "--"+f.Name+"="+f.Value.String()) })
		report, err := sampleInChild(ctx, args)
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	report, err := bench.Merge(reports)
	if err != nil {
		return err
	}
	if err = writeSamples(r.samples, report); err != nil {
		a.complain(err)
	}
	return a.answer(report, failedIf(err != nil), func(p *page) { p.benchmarks(report) })
}

func sampleInChild(ctx context.Context, args []string) (report *bench.Report, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, self, args...)
	child.Stderr = os.Stderr
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	output, err := child.Output()
	if number, ok := errors.AsType[pipeline.Interrupt](context.Cause(ctx)); ok {
		return nil, exitStatus(128 + int(number))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil, exitStatus(exit.ExitCode())
	}
	if err != nil {
		return nil, fmt.Errorf("a process of the benchmark: %w", err)
	}
	return report, json.Unmarshal(output, &report)
}

// takeSamples is the work of one child.
func (a *app) takeSamples(m machine, r *benchRequest) error {
	choice, err := backend.Parse(m.Device)
	if err != nil {
		return err
	}
	choice.All, choice.Cards = false, choice.Cards[:min(1, len(choice.Cards))] // one card is measured
	opened, err := backend.Open(choice, kernels.Code(), kernels.SelfTest)
	if err != nil {
		return err
	}
	report, err := bench.Run(opened.Devices[0], r.Options, func(name string) {
		if runtime.GC(); a.err.terminal { // the last benchmark's garbage is not to be collected during this one
			a.err.show(fmt.Sprintf("process %d of %d: %s", r.process, r.processes, name))
		}
	})
	a.err.show("")
	if err = errors.Join(err, opened.Devices[0].Close()); err != nil {
		a.complain(err)
		return statusFailed
	}
	report.WhyCPU = opened.WhyCPU
	return json.NewEncoder(a.out).Encode(report)
}

func writeSamples(path string, report *bench.Report) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(report.WriteSamples(file), file.Close())
}
