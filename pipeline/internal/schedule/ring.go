package schedule

import (
	"errors"
	"math/bits"
	"sync"

	"jobrunner/internal/device"
)

// ring is the few small pinned buffers through which all readers send their pieces. Being used again at once, they stay
// in the processor's last cache, into which the page cache is copied much faster than into memory.
type ring struct {
	dev  device.Device
	most int // buffers

	mu       sync.Mutex
	returned *sync.Cond
	idle     []*ringBuffer // the one whose upload was queued first comes first
	count    int
	held     int64 // bytes
}

type ringBuffer struct {
	size   int64
	pinned []byte
	sent   device.Event
}

func newRing(dev device.Device, threads int) *ring {
	// While one of a thread's buffers is on the bus, it fills the other.
	r := &ring{dev: dev, most: 2 * threads}
	r.returned = sync.NewCond(&r.mu)
	return r
}

// take gives a buffer that is at rest and holds at least size bytes. The ring grows as far as the budget, which is at least that.
func (r *ring) take(size, budget int64) (*ringBuffer, error) {
	for {
		b := r.next(min(1<<bits.Len64(uint64(size-1)), budget), budget)
		var err error
		if b.pinned == nil {
			err = r.allocate(b)
		} else {
			err = b.sent.Sync()
		}
		if err == nil && b.size >= size {
			return b, nil
		}
		if err = errors.Join(err, r.discard(b)); err != nil {
			return nil, err
		}
	}
}

func (r *ring) next(size, budget int64) *ringBuffer {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.count == r.most || r.held+size > budget {
		if len(r.idle) > 0 {
			b := r.idle[0]
			r.idle = append(r.idle[:0], r.idle[1:]...)
			return b
		}
		r.returned.Wait()
	}
	r.count, r.held = r.count+1, r.held+size
	return &ringBuffer{size: size}
}

func (r *ring) allocate(b *ringBuffer) (err error) {
	if b.pinned, err = r.dev.AllocPinned(b.size); err != nil {
		return err
	}
	b.sent, err = r.dev.NewEvent()
	return err
}

// put takes a buffer back. Its upload may still be queued.
func (r *ring) put(b *ringBuffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, b)
	r.returned.Signal()
}

func (r *ring) discard(b *ringBuffer) (err error) {
	if b.pinned != nil {
		err = r.dev.FreePinned(b.pinned)
	}
	if b.sent != nil {
		err = errors.Join(err, b.sent.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count, r.held = r.count-1, r.held-b.size
	r.returned.Broadcast()
	return err
}

// empty frees the buffers. No tile may be in flight.
func (r *ring) empty() (err error) {
	for _, b := range r.idle {
		err = errors.Join(err, r.discard(b))
	}
	r.idle = nil
	return err
}
