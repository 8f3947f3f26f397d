// Package cpu is the back end whose memory is the host's and whose queues act at once.
package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/klauspost/cpuid/v2"

	"jobrunner/internal/device"
)

type host struct{ info device.Info }

// Open returns the CPU as a device.
func Open() device.Device {
	instructions := runtime.GOARCH
	if cpuid.CPU.Supports(cpuid.AVX2) {
		instructions += ", AVX2"
	}
	return &host{device.Info{
		Name:   "cpu",
		Model:  cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH+" processor"),
		Driver: instructions,
		Memory: availableMemory(),
		Host:   true,
	}}
}

func (h *host) Info() device.Info { return h.info }

func (*host) Alloc(bytes int64) (device.Buffer, error) {
	memory, err := Allocate(bytes)
	return device.HostBuffer(memory), err
}

func (*host) Free(b device.Buffer) error              { return Release(b.Bytes()) }
func (*host) AllocPinned(bytes int64) ([]byte, error) { return Allocate(bytes) }
func (*host) FreePinned(memory []byte) error          { return Release(memory) }
func (*host) NewQueue() (device.Queue, error)         { return &queue{}, nil }
func (*host) NewEvent() (device.Event, error)         { return event{}, nil }
func (*host) Close() error                            { return nil }

func (*host) Store(dst device.Buffer, src []byte) error {
	copy(dst.Slice(0, int64(len(src))).Bytes(), src)
	return nil
}

type event struct{}

func (event) Sync() error  { return nil }
func (event) Close() error { return nil }

type queue struct {
	stamps []time.Time
	err    error
}

func (*queue) Host() bool          { return true }
func (*queue) Record(device.Event) {}
func (*queue) Wait(device.Event)   {}
func (*queue) Close() error        { return nil }

func (q *queue) Upload(dst device.Buffer, pinned []byte) { q.Copy(dst, device.HostBuffer(pinned)) }

func (q *queue) Download(pinned []byte, src device.Buffer) {
	q.Copy(device.HostBuffer(pinned), src.Slice(0, int64(len(pinned))))
}

func (q *queue) Copy(dst, src device.Buffer) {
	if q.err == nil {
		copy(dst.Slice(0, src.Size).Bytes(), src.Bytes())
	}
}

func (q *queue) Zero(b device.Buffer) {
	if q.err == nil {
		clear(b.Bytes())
	}
}

func (q *queue) Launch(kernel string, _ device.Grid, _ []uint64) {
	q.err = cmp.Or(q.err, fmt.Errorf("cpu: cannot launch kernel %s: the CPU runs its Go twin", kernel))
}

func (q *queue) Stamp() { q.stamps = append(q.stamps, time.Now()) }

func (q *queue) Sync() ([]time.Time, error) {
	done := *q
	*q = queue{}
	if done.err != nil {
		return nil, done.err
	}
	return done.stamps, nil
}
