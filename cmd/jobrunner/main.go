// Jobrunner reduces batches of instrument data, as a pipeline file describes, on a GPU or on the CPU.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"
)

// The exit statuses. A signal gives 128 plus its number.
const (
	statusFailed exitStatus = 1
	statusUsage  exitStatus = 2
)

// exitStatus ends a command that has already said what went wrong. Any other error is printed, and gives statusUsage.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// app is what the commands share.
type app struct {
	out, err *console
	signals  *signals
	json     bool
	profile  string
}

func main() {
	a := &app{out: newConsole(os.Stdout), err: newConsole(os.Stderr)}
	ctx, cancel := context.WithCancelCause(context.Background())
	a.signals = watchSignals(cancel, a.err)
	err := a.rootCommand().ExecuteContext(ctx)
	pprof.StopCPUProfile()
	status, told := errors.AsType[exitStatus](err)
	if err != nil && !told {
		a.complain(err)
		status = statusUsage
	}
	os.Exit(int(status))
}

func (a *app) complain(err error) {
	p := a.err.page()
	p.lines(p.paint(red, "jobrunner: "), err.Error())
	_ = p.print() // there is nowhere left to report it
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "jobrunner",
		Short: "Reduce batches of instrument data, on a GPU or on the CPU",
		Long: `Jobrunner takes every scan that a pipeline file names through its stages, and writes the results as tables.
It runs only what is new or changed, and gives the same bytes on every device.

Exit status: 0 all is done or up to date; 1 a job failed or is incomplete;
2 bad usage or pipeline, and nothing was run; 128+N stopped by signal N.`,
		Example:           "  jobrunner init demo\n  jobrunner run demo/pipeline.yaml",
		Version:           readBuild().String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.startProfile() },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().StringVar(&a.profile, "cpuprofile", "", "write a CPU profile to `FILE`")
	root.PersistentFlags().Lookup("cpuprofile").Hidden = true
	root.AddCommand(
		a.runCommand(), a.checkCommand(), a.watchCommand(), a.submitCommand(), a.taskCommand(), a.mergeCommand(),
		a.rerunCommand(), a.reportCommand(), a.diffCommand(), a.inspectCommand(),
		a.initCommand(), a.importCommand(), a.stagesCommand(), a.devicesCommand(), a.benchCommand(), a.versionCommand(), a.manualCommand(),
	)
	return root
}

func (a *app) startProfile() error {
	if a.profile == "" {
		return nil
	}
	file, err := os.Create(a.profile)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nSee %s --help", err, cmd.UseLine(), cmd.CommandPath())
}

// takes adds the usage to a complaint about the arguments.
func takes(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
}

func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return cmd
}

// answer prints a command's result, as JSON or as describe lays it out, and ends the command with status.
func (a *app) answer(result any, status exitStatus, describe func(*page)) error {
	p := a.out.page()
	if !a.json {
		describe(p)
	} else if err := p.json(result); err != nil {
		return err
	}
	if err := p.print(); err != nil {
		a.complain(err)
		status = max(status, statusFailed)
	}
	if status == 0 {
		return nil
	}
	return status
}

func failedIf(failed bool) exitStatus {
	if failed {
		return statusFailed
	}
	return 0
}
