package batch

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/disk"
	"jobrunner/internal/flow"
	"jobrunner/internal/parallel"
	"jobrunner/kernels"
)

// Machine is how a run may use the computer. None of it changes a table.
type Machine struct {
	Device  string      // auto (the default), cpu, cuda[:N,...|:all] or hip[:N,...|:all]
	Memory  int64       // bytes for slots and set-up, on the host and on the device each; 0 leaves it to the device
	Threads int         // 0 for all that the process may use
	Log     *zap.Logger // nil for none
}

// Runner keeps devices and set-up from one run to the next. It takes one run, or one watch, at a time.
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
	m.Threads, m.Log = cmp.Or(m.Threads, int(parallel.Threads())), cmp.Or(m.Log, zap.NewNop())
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
