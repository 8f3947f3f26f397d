package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/fault"
)

// feed is the flow.Feed of one load stage, for one tile.
type feed struct {
	ctx      context.Context
	tile     *tile
	stage    string
	filled   chan piece
	queueing sync.Mutex // as a queue takes one goroutine at a time
	sent     atomic.Int64
}

// piece is a buffer of the ring, with where its parts are to go.
type piece struct {
	*ringBuffer
	from [][]byte
	to   []device.Buffer
}

func (t *tile) readAndUpload(ctx context.Context) error {
	for i, reader := range t.slot.started.Readers {
		if reader == nil {
			continue
		}
		v, start := t.Vertices[i], time.Now()
		f := &feed{ctx: ctx, tile: t, stage: v.ID}
		if !t.Host() {
			f.filled = make(chan piece, t.scheduler.store.ring.most)
		}
		rest, err := reader.Read(t.boxOf(v), f)
		if err != nil {
			return fmt.Errorf("%s: %w", v.ID, err)
		}
		t.note(Timing{Stage: v.ID, Phase: Read, Start: start, Duration: time.Since(start), Bytes: f.sent.Load() + rest.Device.Size})
		if !t.Host() && rest.Device.Size > 0 {
			t.begin()
			rest.Upload(t.Queue)
			t.end(v.ID, Upload, rest.Device.Size)
		}
	}
	return nil
}

func (f *feed) Each(n int, do func(int) error) error {
	errs := make([]error, n)
	f.tile.scheduler.readers.each(n, func(i int) {
		if errs[i] = context.Cause(f.ctx); errs[i] == nil {
			errs[i] = fault.Guard(func() error { return do(i) })
		}
	})
	return cmp.Or(errs...)
}

func (f *feed) Send(parts []device.Buffer, fill func([][]byte) error) error {
	host, room := make([][]byte, len(parts)), int64(0)
	for i, part := range parts {
		host[i], room = part.Bytes(), room+device.Align(part.Size)
		f.sent.Add(part.Size)
	}
	t := f.tile
	if t.Host() || room == 0 {
		return fill(host)
	}
	ring := t.scheduler.store.ring
	b, err := ring.take(room, t.slot.ringBudget)
	if err != nil {
		return err
	}
	free := b.pinned
	for i, part := range parts {
		host[i], free = free[:part.Size:part.Size], free[device.Align(part.Size):]
	}
	if err := fault.Guard(func() error { return fill(host) }); err != nil {
		ring.put(b)
		return err
	}
	// A reader that finds the queue in use leaves its piece to that user, and reads on.
	f.filled <- piece{b, host, slices.Clone(parts)}
	for len(f.filled) > 0 && f.queueing.TryLock() {
		f.upload()
	}
	return nil
}

// upload queues the pieces that are waiting, and then unlocks the queue.
func (f *feed) upload() {
	defer f.queueing.Unlock()
	t, count := f.tile, len(f.filled)
	if count == 0 {
		return
	}
	var bytes int64
	t.begin()
	for range count {
		p := <-f.filled
		for i, part := range p.to {
			t.Upload(part, p.from[i])
			bytes += part.Size
		}
		t.Record(p.sent)
		t.scheduler.store.ring.put(p.ringBuffer)
	}
	t.end(f.stage, Upload, bytes)
}
