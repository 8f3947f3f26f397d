package gpu

import (
	"cmp"
	"fmt"
	"math"
	"time"
	"unsafe"

	"jobrunner/internal/device"
)

// queue is a stream that waits for no other.
type queue struct {
	card    *card
	stream  uintptr
	done    uintptr   // an event on which a thread sleeps, where waiting for the stream would spin
	timers  []uintptr // timing events, kept from one Sync to the next
	stamped int       // how many of them are in use
	err     error

	// What a launch points to. It lives here so that it is on the heap, which does not move.
	fields     []uint64
	fieldBytes uintptr
	options    [5]uintptr
}

func (c *card) newQueue() (q *queue, err error) {
	q = &queue{card: c}
	if q.stream, err = c.create(StreamCreate, streamNonBlocking); err != nil {
		return nil, err
	}
	if q.done, err = c.create(EventCreate, eventBlocking|eventUntimed); err != nil {
		return nil, cmp.Or(err, q.Close())
	}
	return q, nil
}

//go:uintptrescapes
func (q *queue) enqueue(call Call, arguments ...uintptr) {
	if q.err == nil {
		q.err = q.card.call(call, arguments...)
	}
}

func (*queue) Host() bool { return false }

func (q *queue) Upload(dst device.Buffer, pinned []byte) {
	if dst = dst.Slice(0, int64(len(pinned))); dst.Size > 0 {
		q.enqueue(Upload, uintptr(dst.Addr), uintptr(unsafe.Pointer(&pinned[0])), uintptr(dst.Size), q.stream)
	}
}

func (q *queue) Download(pinned []byte, src device.Buffer) {
	if src = src.Slice(0, int64(len(pinned))); src.Size > 0 {
		q.enqueue(Download, uintptr(unsafe.Pointer(&pinned[0])), uintptr(src.Addr), uintptr(src.Size), q.stream)
	}
}

func (q *queue) Copy(dst, src device.Buffer) {
	if dst = dst.Slice(0, src.Size); dst.Size > 0 {
		q.enqueue(Copy, uintptr(dst.Addr), uintptr(src.Addr), uintptr(dst.Size), q.stream)
	}
}

func (q *queue) Zero(b device.Buffer) {
	if b.Size > 0 {
		q.enqueue(Set, uintptr(b.Addr), 0, uintptr(b.Size), q.stream)
	}
}

func (q *queue) Launch(kernel string, grid device.Grid, fields []uint64) {
	if q.err != nil || grid.X == 0 || grid.Y == 0 {
		return
	}
	if err := q.launch(q.card.kernels[kernel], grid, fields); err != nil {
		q.err = fmt.Errorf("launching %s as %d × %d blocks of %d threads on %w", kernel, grid.X, grid.Y, grid.Threads, err)
	}
}

func (q *queue) launch(function uintptr, grid device.Grid, fields []uint64) error {
	if function == 0 {
		return fmt.Errorf("%s: no such kernel was compiled; run go generate ./kernels", q.card.info.Name)
	}
	if uint(grid.X|grid.Y|grid.Threads) > math.MaxInt32 {
		return fmt.Errorf("%s: the grid is out of range", q.card.info.Name)
	}
	q.fields = append(q.fields[:0], fields...)
	q.fieldBytes = uintptr(8 * len(fields))
	q.options = [...]uintptr{
		launchBuffer, uintptr(unsafe.Pointer(unsafe.SliceData(q.fields))),
		launchBufferSize, uintptr(unsafe.Pointer(&q.fieldBytes)),
		q.card.driver.vendor.LaunchEnd,
	}
	return q.card.call(Launch, function, uintptr(grid.X), uintptr(grid.Y), 1, uintptr(grid.Threads), 1, 1,
		0, q.stream, 0, uintptr(unsafe.Pointer(&q.options)))
}

func (q *queue) Record(e device.Event) { q.enqueue(EventRecord, e.(*event).handle, q.stream) }
func (q *queue) Wait(e device.Event)   { q.enqueue(StreamWait, q.stream, e.(*event).handle, 0) }

func (q *queue) Stamp() {
	if q.err != nil {
		return
	}
	if q.stamped == len(q.timers) {
		var timer uintptr
		if timer, q.err = q.card.create(EventCreate, eventTimed); q.err != nil {
			return
		}
		q.timers = append(q.timers, timer)
	}
	q.enqueue(EventRecord, q.timers[q.stamped], q.stream)
	q.stamped++
}

func (q *queue) Sync() ([]time.Time, error) {
	stamps, err := q.timers[:q.stamped], cmp.Or(q.err, q.drain())
	q.stamped, q.err = 0, nil
	if err != nil || len(stamps) == 0 {
		return nil, err
	}
	return q.card.clock.read(stamps)
}

func (q *queue) drain() error {
	err := q.card.call(EventRecord, q.done, q.stream)
	if err == nil {
		err = q.card.call(EventSync, q.done)
	}
	if err != nil {
		// The caller is about to reuse memory, so the work must end even if it means spinning.
		_ = q.card.call(StreamSync, q.stream)
	}
	return err
}

func (q *queue) Close() error {
	c := q.card
	err := cmp.Or(c.release(StreamSync, q.stream), c.release(EventDestroy, q.done))
	for _, timer := range q.timers {
		err = cmp.Or(err, c.release(EventDestroy, timer))
	}
	err = cmp.Or(err, c.release(StreamDestroy, q.stream))
	*q = queue{card: c}
	return err
}
