package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
)

const (
	mib         = 1 << 20
	leastMemory = 4 * mib
)

// rig is a device with what the present benchmark holds on it.
type rig struct {
	Options
	dev  device.Device
	host bool
	// A GPU is one worker. On the CPU each thread is one, with work of its own, as in a run.
	workers int
	queues  []device.Queue
	// shrink divides the sides of images, and its square the number of values.
	shrink  int64
	scan    *scan // once a benchmark has needed it
	closers []func() error
}

func newRig(dev device.Device, o Options) *rig {
	info := dev.Info()
	r := &rig{Options: o, dev: dev, host: info.Host, workers: 1, shrink: 1}
	need := int64(6656 * mib)
	if r.host {
		r.workers, need = o.Threads, int64(512+128*o.Threads)*mib
	}
	budget := max(leastMemory, min(cmp.Or(o.Memory, info.Memory/10*6), info.Memory))
	for need > budget*r.shrink*r.shrink {
		r.shrink *= 2
	}
	return r
}

// pick gives a GPU's figure or the CPU's.
func (r *rig) pick(gpu, cpu int64) int64 {
	if r.host {
		return cpu
	}
	return gpu
}

// failure unwinds a set-up that cannot go on.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (r *rig) release() (err error) {
	for _, q := range r.queues {
		_, _ = q.Sync() // a failure has been reported already
	}
	for _, closer := range slices.Backward(r.closers) {
		err = cmp.Or(err, closer())
	}
	r.queues, r.closers = nil, nil
	return err
}

func (r *rig) newQueues(n int) (queues []device.Queue) {
	for range n {
		q, err := r.dev.NewQueue()
		must(err)
		queues, r.closers = append(queues, q), append(r.closers, q.Close)
	}
	return queues
}

func (r *rig) alloc(bytes int64) device.Buffer {
	if bytes == 0 {
		return device.Buffer{}
	}
	buffer, err := r.dev.Alloc(bytes)
	if err != nil {
		must(fmt.Errorf("%w; --memory makes the data smaller", err))
	}
	r.closers = append(r.closers, func() error { return r.dev.Free(buffer) })
	return buffer
}

func (r *rig) pin(bytes int64) []byte {
	pinned, err := r.dev.AllocPinned(bytes)
	must(err)
	r.closers = append(r.closers, func() error { return r.dev.FreePinned(pinned) })
	return pinned[:bytes]
}

func (r *rig) mirror(bytes int64) flow.Mirror {
	pinned := r.pin(bytes)
	if r.host {
		return flow.Mirror{Host: pinned, Device: device.HostBuffer(pinned)}
	}
	return flow.Mirror{Host: pinned, Device: r.alloc(bytes)}
}

func store[T any](r *rig, values []T) device.Buffer { return repeat(r, values, int64(len(values))) }

// repeat puts n values on the device: the pattern, over and over.
func repeat[T any](r *rig, pattern []T, n int64) device.Buffer {
	if n == 0 {
		return device.Buffer{}
	}
	buffer, q := r.alloc(n*int64(len(dtype.Bytes(pattern[:1])))), r.queues[0]
	first := dtype.Bytes(pattern[:min(n, int64(len(pattern)))])
	must(r.dev.Store(buffer, first))
	for done := int64(len(first)); done < buffer.Size; done *= 2 {
		q.Copy(buffer.From(done), buffer.Slice(0, min(done, buffer.Size-done)))
	}
	_, err := q.Sync()
	must(err)
	return buffer
}

// drain compares a buffer with what it should hold, and clears it so that a later check sees only later work.
func drain(q device.Queue, buffer device.Buffer, via, want []byte) error {
	via = via[:len(want)]
	q.Download(via, buffer)
	q.Zero(buffer.Slice(0, int64(len(want))))
	if _, err := q.Sync(); err != nil || bytes.Equal(via, want) {
		return err
	}
	return same("byte", via, want)
}

func same[T comparable](what string, got, want []T) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%s %d is %v and should be %v", what, i, got[i], want[i])
		}
	}
	return nil
}

// draw gives the same values on every machine.
func draw[T any](n int64, value func(*rand.Rand) T) []T {
	values, random := make([]T, n), rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = value(random)
	}
	return values
}
