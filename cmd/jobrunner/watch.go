package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"jobrunner/internal/device"
	"jobrunner/internal/record"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

func (a *app) watchCommand() *cobra.Command {
	r := &request{}
	cmd := &cobra.Command{
		Use:   "watch PIPELINE [INPUT...]",
		Short: "Run each scan as soon as it is complete",
		Long: `Watch polls the pipeline's inputs, and runs each scan once it is complete, until it is stopped.
A scan that declares its length starts as soon as it has all its frames. Any other must first stay unchanged for --settle.
A scan that fails is tried again when one of its files, or the pipeline, changes.

After a restart, the same command goes on where it stopped.`,
		Example: `  jobrunner watch beamtime.yaml
  jobrunner watch beamtime.yaml --settle 10s --device cuda:all`,
	}
	r.addPipelineFlags(cmd)
	r.addJobFlags(cmd)
	r.addShardFlag(cmd)
	return a.withRunner(cmd, watchSettings(), func(m *machine, runner *pipeline.Runner, args []string) error {
		r.overrides.Inputs = args[1:]
		after := startAftermath(m)
		defer after.wait()
		a.signals.running.Store(true)
		err := runner.Watch(cmd.Context(), args[0], stages.Registry(), pipeline.WatchOptions{
			Overrides: r.overrides, Shard: r.options.Shard, Settle: m.settle, Stalled: after.stalled,
			Ran: func(result *pipeline.Result) {
				a.tell(result, r.quiet)
				after.add(result)
			},
		})
		if signal, stopped := errors.AsType[pipeline.Interrupt](err); stopped {
			return exitStatus(128 + signal)
		}
		if errors.Is(err, device.ErrLost) {
			a.complain(err)
			return statusFailed
		}
		return err
	})
}

// tell prints a line for each job of a watch's run, or the run as one line of JSON.
func (a *app) tell(result *pipeline.Result, quiet bool) {
	p := a.out.page()
	if a.json {
		line, _ := json.Marshal(result) // it holds only text and finite numbers
		p.line("%s", line)
	} else {
		p.arrivals(result, quiet)
	}
	_ = p.print() // the scans matter more than the screen
}

func (p *page) arrivals(result *pipeline.Result, quiet bool) {
	when := result.End.Format(time.DateTime)
	for _, job := range result.Jobs {
		if !quiet || !job.Status.Finished() {
			what := fmt.Sprintf("%s: %d/%d used; %s", job.Name, job.Used, job.Expected, reason(job))
			p.lines(when+" "+p.paint(statusStyles[job.Status], statusWords(job.Status))+" ", record.Printable(what))
		}
	}
	if result.Error != "" {
		p.styled(red, "%s %s", when, result.Error)
	}
}
