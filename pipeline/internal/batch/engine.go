package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"jobrunner/internal/device"
	"jobrunner/pipeline/internal/plan"
	"jobrunner/pipeline/internal/schedule"
)

// engine is the open devices, which take whole jobs from one queue.
type engine struct {
	lanes  []*lane
	whyCPU string

	alive atomic.Int64
	dead  chan struct{} // closed once every device is lost
	cause error
}

type lane struct {
	device    device.Device
	limits    plan.Limits
	scheduler *schedule.Scheduler
	lost      atomic.Bool
	jobs      atomic.Int64 // of all runs
}

func (r *Runner) start() (*engine, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.engine != nil {
		return r.engine, nil
	}
	opened, err := r.Open()
	if err != nil {
		return nil, err
	}
	count := len(opened.Devices)
	e := &engine{whyCPU: opened.WhyCPU, dead: make(chan struct{})}
	for _, dev := range opened.Devices {
		l := &lane{device: dev, limits: plan.NewLimits(dev.Info(), max(1, r.machine.Threads/count), r.machine.Memory)}
		l.limits.Host /= int64(count) // the devices share the host
		l.scheduler = schedule.New(dev, l.limits)
		e.lanes = append(e.lanes, l)
	}
	e.alive.Store(int64(count))
	r.engine = e
	return e, nil
}

// line is one run's way to the devices. Its jobs begin in order, and their tiles take turns with those of other runs.
type line struct {
	*engine
	free chan *berth // those for which no job is waiting
}

// berth is a device as one line has it.
type berth struct {
	*lane
	scheduler *schedule.Scheduler
}

// newLine begins with the devices that have least to do.
func (e *engine) newLine() *line {
	l, load := &line{e, make(chan *berth, len(e.lanes))}, map[*lane]int64{}
	for _, lane := range e.lanes {
		load[lane] = lane.jobs.Load()
	}
	for _, lane := range slices.SortedStableFunc(slices.Values(e.lanes), func(a, b *lane) int { return cmp.Compare(load[a], load[b]) }) {
		l.free <- &berth{lane, lane.scheduler.Beside()}
	}
	return l
}

// take waits for a device. The job calls next once it has begun there, to let another queue behind it.
func (e *line) take(ctx context.Context) (l *berth, next func(), err error) {
	for l == nil || l.lost.Load() {
		select {
		case l = <-e.free:
		case <-e.dead:
			return nil, nil, e.cause
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
	return l, sync.OnceFunc(func() { e.free <- l }), nil
}

// lose takes a device out of use, and reports whether that is news.
func (e *engine) lose(l *lane, cause error) bool {
	if !l.lost.CompareAndSwap(false, true) {
		return false
	}
	if e.alive.Add(-1) == 0 {
		e.cause = fmt.Errorf("not run, since %s failed earlier: %w", l.device.Info().Name, cause)
		close(e.dead)
	}
	return true
}

// failure is why no more jobs can run, or nil.
func (e *engine) failure() error {
	select {
	case <-e.dead:
		return e.cause
	default:
		return nil
	}
}
