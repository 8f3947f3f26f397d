package schedule

import (
	"cmp"
	"context"
	"fmt"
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
	queueing sync.Mutex // as a queue takes one goroutine at a time
	sent     atomic.Int64
}

func (t *tile) readAndUpload(ctx context.Context) error {
	for i, reader := range t.slot.started.Readers {
		if reader == nil {
			continue
		}
		v, start := t.Vertices[i], time.Now()
		f := &feed{ctx: ctx, tile: t, stage: v.ID}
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
	defer ring.put(b)
	free := b.pinned
	for i, part := range parts {
		host[i], free = free[:part.Size:part.Size], free[device.Align(part.Size):]
	}
	if err := fill(host); err != nil {
		return err
	}
	f.upload(parts, host, b.sent)
	return nil
}

func (f *feed) upload(parts []device.Buffer, host [][]byte, sent device.Event) {
	f.queueing.Lock()
	defer f.queueing.Unlock()
	t := f.tile
	var bytes int64
	t.begin()
	for i, part := range parts {
		t.Upload(part, host[i])
		bytes += part.Size
	}
	t.end(f.stage, Upload, bytes)
	t.Record(sent)
}
