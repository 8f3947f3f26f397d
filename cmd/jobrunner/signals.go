package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"jobrunner/pipeline"
)

// echoTime is how long a repeated signal counts as the same one. timeout(1) signals a process and then its group.
const echoTime = 100 * time.Millisecond

// signals ends the process on a signal: at once, unless a run has its record to complete.
type signals struct{ running atomic.Bool }

func watchSignals(cancel context.CancelCauseFunc, screen *console) *signals {
	s, received := &signals{}, make(chan os.Signal, 2)
	signal.Notify(received, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(received, syscall.SIGHUP)
	}
	go func() {
		number := (<-received).(syscall.Signal)
		if s.running.Load() {
			cancel(pipeline.Interrupt(number))
			for first := time.Now(); time.Since(first) < echoTime; {
				number = (<-received).(syscall.Signal)
			}
		}
		screen.abandon()
		os.Exit(128 + int(number))
	}()
	return s
}
