package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/disk"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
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
			Overrides: r.overrides, Shard: r.options.Shard, Settle: m.settle,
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
			p.lines(when+" "+p.paint(statusStyles[job.Status], statusWords(job.Status))+" ", printable(what))
		}
	}
	if result.Error != "" {
		p.styled(red, "%s %s", when, result.Error)
	}
}

// aftermath does what follows a watch's runs, aside, so that the next scan does not wait for it.
type aftermath struct {
	announcements chan *pipeline.Result
	stale         chan string // the output folder, if its report is
	ending        chan struct{}
	group         sync.WaitGroup
}

// maxUnannounced bounds the memory that a slow on_finish can take. Beyond it, the watch waits.
const maxUnannounced = 1000

func startAftermath(m *machine) *aftermath {
	a := &aftermath{announcements: make(chan *pipeline.Result, maxUnannounced), stale: make(chan string, 1), ending: make(chan struct{})}
	a.group.Go(func() {
		for result := range a.announcements {
			m.announce(result)
		}
	})
	a.group.Go(func() { a.refresh(m.Log) })
	return a
}

func (a *aftermath) add(result *pipeline.Result) {
	select {
	case <-a.stale:
	default:
	}
	a.stale <- result.Output
	a.announcements <- result
}

// refresh keeps one report of all the output folder's jobs, and spends at most a tenth of the time on it.
func (a *aftermath) refresh(log *zap.Logger) {
	histories := map[string]*report.History{}
	for output := range a.stale {
		if histories[output] == nil {
			histories[output] = report.NewHistory(output)
		}
		h := histories[output]
		err := h.Update()
		start := time.Now()
		if err == nil {
			err = h.Save(disk.OS{}, filepath.Join(output, record.ReportFile))
		}
		if err != nil {
			log.Warn("the report was not refreshed", zap.Error(err))
		}
		select {
		case <-time.After(9 * time.Since(start)):
		case <-a.ending:
		}
	}
}

func (a *aftermath) wait() {
	close(a.announcements)
	close(a.stale)
	close(a.ending)
	a.group.Wait()
}
