package batch

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/device/backend"
	"jobrunner/internal/disk"
	"jobrunner/internal/flow"
	"jobrunner/kernels"
	"jobrunner/pipeline/internal/plan"
	"jobrunner/pipeline/internal/schedule"
)

// Machine is how a run may use the computer. None of it changes a table.
type Machine struct {
	Device  string      // auto (the default), cpu, cuda[:N,...|:all] or hip[:N,...|:all]
	Memory  int64       // bytes for slots and set-up, on the host and on the device each; 0 leaves it to the device
	Threads int         // 0 for all that the process may use
	Log     *zap.Logger // nil for none
}

// Runner keeps devices and set-up from one run to the next. It takes one run at a time.
type Runner struct {
	// FS and Open are the ways to the disk and the devices, which tests replace.
	FS   disk.FS
	Open func() (backend.Opened, error)

	machine Machine
	cache   *flow.Cache
	opening sync.Mutex // a cancelled run may still be opening the devices
	engine  *engine    // nil until a job has needed it
	// stragglers counts what a cancelled run has left to end by itself, and which may still use the devices.
	stragglers atomic.Int64
}

// defaultCache holds the binning matrices of a few large detectors.
const defaultCache = 512 << 20

// NewRunner checks the settings, but opens no device before a job needs one.
func NewRunner(m Machine) (*Runner, error) {
	choice, err := backend.Parse(cmp.Or(m.Device, "auto"))
	if err != nil {
		return nil, err
	}
	if m.Threads < 0 || m.Memory < 0 {
		return nil, fmt.Errorf("threads (%d) and memory (%d) cannot be negative", m.Threads, m.Memory)
	}
	m.Threads, m.Log = cmp.Or(m.Threads, runtime.GOMAXPROCS(0)), cmp.Or(m.Log, zap.NewNop())
	return &Runner{
		FS: disk.OS{}, machine: m, cache: flow.NewCache(cmp.Or(m.Memory/2, defaultCache)),
		Open: func() (backend.Opened, error) { return backend.Open(choice, kernels.Code(), kernels.SelfTest) },
	}, nil
}

// Close frees the devices, unless work that a cancelled run gave up on still holds them.
func (r *Runner) Close() (err error) {
	if r.stragglers.Load() > 0 || r.engine == nil {
		return nil
	}
	for _, l := range r.engine.lanes {
		if closing := cmp.Or(l.scheduler.Close(), l.device.Close()); !l.lost.Load() {
			err = cmp.Or(err, closing)
		}
	}
	r.engine = nil
	return err
}

// patience is how long a cancelled run waits for work that cannot be interrupted, such as a read from a dead mount.
const patience = 750 * time.Millisecond

// await does work, and reports false if it had to be left behind after ctx ended.
func (r *Runner) await(ctx context.Context, work func()) bool {
	done := make(chan struct{})
	r.stragglers.Add(1)
	go func() {
		work()
		r.stragglers.Add(-1)
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

// engine is the open devices, which take whole jobs from one queue.
type engine struct {
	lanes  []*lane
	whyCPU string
	free   chan *lane // those for which no job is waiting

	alive atomic.Int64
	dead  chan struct{} // closed once every device is lost
	cause error
}

type lane struct {
	device    device.Device
	limits    plan.Limits
	scheduler *schedule.Scheduler
	lost      atomic.Bool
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
	e := &engine{whyCPU: opened.WhyCPU, free: make(chan *lane, count), dead: make(chan struct{})}
	for _, dev := range opened.Devices {
		l := &lane{device: dev, limits: plan.NewLimits(dev.Info(), max(1, r.machine.Threads/count), r.machine.Memory)}
		l.limits.Host /= int64(count) // the devices share the host
		l.scheduler = schedule.New(dev, l.limits)
		e.lanes = append(e.lanes, l)
		e.free <- l
	}
	e.alive.Store(int64(count))
	r.engine = e
	return e, nil
}

// take waits for a device. The job calls next once it has begun there, to let another queue behind it.
func (e *engine) take(ctx context.Context) (l *lane, next func(), err error) {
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
