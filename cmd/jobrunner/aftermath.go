package main

import (
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/disk"
	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/pipeline"
)

// aftermath does what follows a watch's runs, aside, so that the next scan does not wait for it.
type aftermath struct {
	announcements chan *pipeline.Result
	stale         chan notice // if the report is
	stall         string
	ending        chan struct{}
	group         sync.WaitGroup
}

// notice is an output folder, and why nothing runs there, if that is so.
type notice struct{ output, stall string }

// maxUnannounced bounds the memory that a slow on_finish can take. Beyond it, the watch waits.
const maxUnannounced = 1000

func startAftermath(m *machine) *aftermath {
	a := &aftermath{announcements: make(chan *pipeline.Result, maxUnannounced), stale: make(chan notice, 1), ending: make(chan struct{})}
	a.group.Go(func() {
		for result := range a.announcements {
			m.announce(result)
		}
	})
	a.group.Go(func() { a.refresh(m.Log) })
	return a
}

func (a *aftermath) add(result *pipeline.Result) {
	a.outdate(result.Output)
	a.announcements <- result
}

func (a *aftermath) stalled(output, cause string) {
	a.stall = cause
	a.outdate(output)
}

func (a *aftermath) outdate(output string) {
	select {
	case <-a.stale:
	default:
	}
	a.stale <- notice{output, a.stall}
}

// listedJobs bounds the finished jobs on a watch's page, and so the memory and time that it takes.
const listedJobs = 1000

// refresh keeps one report of all the output folder's jobs, and spends at most a tenth of the time on it.
func (a *aftermath) refresh(log *zap.Logger) {
	histories := map[string]*report.History{}
	for n := range a.stale {
		output := n.output
		if histories[output] == nil {
			histories[output] = report.NewHistory(output, listedJobs)
		}
		h := histories[output]
		err := h.Update()
		start := time.Now()
		if err == nil {
			h.Stall = n.stall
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
