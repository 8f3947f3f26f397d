// Package schedule streams the tiles of planned passes through a device's slots.
//
// Each tile has a goroutine that reads, uploads, computes, downloads and writes it, in a slot of its own.
// Tiles start in order, also from one job to the next, and the steps of different tiles overlap.
package schedule

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/fault"
	"jobrunner/pipeline/internal/plan"
)

// The phases of a Timing.
const (
	Setup    = "setup"
	Read     = "read"
	Upload   = "upload"
	Compute  = "compute"
	Download = "download"
	Write    = "write"
)

// Timing is the time that one stage spent on one phase of a tile. Tile is -1 for work on the whole pass.
type Timing struct {
	Pass         int
	Tile         int64
	Slot         int
	Stage, Phase string
	Start        time.Time
	Duration     time.Duration
	Bytes        int64
}

// Observer hears of a job's progress, from several goroutines at once. Either function may be nil.
type Observer struct {
	Timing func(Timing)
	// Progress reports records that the job's last pass has finished.
	Progress func(records int64)
}

// Scheduler owns the memory and queues of one device.
type Scheduler struct {
	limits  plan.Limits
	store   *store
	readers *readers
	turn    chan struct{} // held by the pass that is starting its tiles
	threads chan struct{} // held by each tile that is being read, and on the CPU computed
	seating chan struct{} // held by the pass that is next to get a slot
	lost    *atomic.Pointer[error]
}

// New makes a scheduler. It takes no memory until a job needs it.
func New(dev device.Device, limits plan.Limits) *Scheduler {
	return &Scheduler{
		limits: limits, store: newStore(dev, limits), readers: newReaders(limits),
		turn: make(chan struct{}, 1), threads: make(chan struct{}, limits.Threads),
		seating: make(chan struct{}, 1), lost: new(atomic.Pointer[error]),
	}
}

// Beside is the same scheduler with a turn of its own. Its jobs do not wait for the others' to end: their tiles
// get the slots alternately, as long as the budget has room for both.
func (s *Scheduler) Beside() *Scheduler {
	other := *s
	other.turn = make(chan struct{}, 1)
	return &other
}

// Close frees all that the scheduler holds, but not the device. No Run may be in progress.
func (s *Scheduler) Close() error {
	s.readers.close()
	return s.store.close()
}

// Run takes a job through its passes, and returns once its consumers are closed or aborted.
// Calls may overlap; their passes get the slots in order of arrival.
func (s *Scheduler) Run(ctx context.Context, graph *plan.Graph, observer Observer) error {
	if lost := s.lost.Load(); lost != nil {
		return *lost
	}
	err := fault.Guard(func() error { return s.run(ctx, graph, observer, 0) })
	if errors.Is(err, device.ErrLost) {
		s.lost.CompareAndSwap(nil, &err)
	}
	return err
}

// run numbers the passes after those that are done.
func (s *Scheduler) run(ctx context.Context, graph *plan.Graph, observer Observer, done int) error {
	layouts := make([]plan.Layout, len(graph.Passes))
	for i, pass := range graph.Passes {
		var err error
		if layouts[i], err = pass.Size(s.limits); err != nil {
			return err
		}
	}
	for _, prepare := range graph.Prepare {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	for i, pass := range graph.Ready {
		if pass.Provisional() {
			var err error
			if layouts[i], err = pass.Revise(s.limits); err != nil {
				return err
			}
		}
		sw := &sweep{Pass: pass, scheduler: s, number: done + i, layout: layouts[i], account: graph.Job.Account, observer: observer}
		if i < len(graph.Ready)-1 {
			sw.observer.Progress = nil
		}
		sw.changed = sync.NewCond(&sw.mu)
		if err := sw.run(ctx); err != nil {
			return err
		}
	}
	if graph.Next == nil {
		return nil
	}
	next, err := graph.Next()
	if err != nil {
		return err
	}
	return s.run(ctx, next, Observer{Timing: observer.Timing}, done+len(graph.Ready))
}

// acquire takes a place in a semaphore, unless ctx ends first.
func acquire(ctx context.Context, semaphore chan<- struct{}) error {
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
