package devicetest

import (
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"jobrunner/internal/device"
)

// Watch closes a device when the test ends, and fails the test with the origin of anything left open.
func Watch(tb testing.TB, d device.Device) device.Device {
	w := &watched{Device: d, tb: tb}
	tb.Cleanup(func() {
		for _, origin := range w.open.Range {
			tb.Errorf("%s: leaked %s", d.Info().Name, origin)
		}
		if err := d.Close(); err != nil {
			tb.Error(err)
		}
	})
	return w
}

type watched struct {
	device.Device
	tb   testing.TB
	open sync.Map // from a resource's identity to its origin
}

// opened must be called straight from the method that the test called.
func (w *watched) opened(identity any, what string) {
	for depth := 2; depth < 5; depth++ {
		if _, file, line, ok := runtime.Caller(depth); ok {
			what += fmt.Sprintf(" from %s:%d", filepath.Base(file), line)
		}
	}
	w.open.Store(identity, what)
}

func (w *watched) freed(identity any, bytes int64) {
	if _, wasOpen := w.open.LoadAndDelete(identity); !wasOpen && bytes > 0 {
		w.tb.Errorf("%s: freed %d bytes that are not allocated", w.Info().Name, bytes)
	}
}

type span struct {
	address uint64
	host    *byte
}

func spanOf(b device.Buffer) span { return span{b.Addr, unsafe.SliceData(b.Bytes())} }

func (w *watched) Alloc(bytes int64) (device.Buffer, error) {
	b, err := w.Device.Alloc(bytes)
	if b.Size > 0 {
		w.opened(spanOf(b), fmt.Sprint(bytes, " bytes"))
	}
	return b, err
}

func (w *watched) Free(b device.Buffer) error {
	w.freed(spanOf(b), b.Size)
	return w.Device.Free(b)
}

func (w *watched) AllocPinned(bytes int64) ([]byte, error) {
	memory, err := w.Device.AllocPinned(bytes)
	if len(memory) > 0 {
		w.opened(&memory[0], fmt.Sprint(bytes, " pinned bytes"))
	}
	return memory, err
}

func (w *watched) FreePinned(memory []byte) error {
	w.freed(unsafe.SliceData(memory), int64(len(memory)))
	return w.Device.FreePinned(memory)
}

func (w *watched) NewQueue() (device.Queue, error) {
	inner, err := w.Device.NewQueue()
	if err != nil {
		return nil, err
	}
	q := &watchedQueue{inner, w}
	w.opened(q, "a queue")
	return q, nil
}

func (w *watched) NewEvent() (device.Event, error) {
	inner, err := w.Device.NewEvent()
	if err != nil {
		return nil, err
	}
	e := &watchedEvent{inner, w}
	w.opened(e, "an event")
	return e, nil
}

type watchedQueue struct {
	device.Queue
	owner *watched
}

func (q *watchedQueue) Record(e device.Event) { q.Queue.Record(e.(*watchedEvent).Event) }
func (q *watchedQueue) Wait(e device.Event)   { q.Queue.Wait(e.(*watchedEvent).Event) }

func (q *watchedQueue) Close() error {
	q.owner.open.Delete(q)
	return q.Queue.Close()
}

type watchedEvent struct {
	device.Event
	owner *watched
}

func (e *watchedEvent) Close() error {
	e.owner.open.Delete(e)
	return e.Event.Close()
}
