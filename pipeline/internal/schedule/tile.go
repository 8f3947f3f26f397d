package schedule

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"jobrunner/internal/fault"
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/plan"
)

// tile is one tile on its way through a slot.
type tile struct {
	*sweep
	order
	work
	slot    *slot
	box     flow.Box
	index   int64
	last    bool
	current *plan.Vertex                // now queueing
	blocks  map[*plan.Vertex]flow.Block // the latest that each vertex gave
	results map[*plan.Vertex]flow.Box   // downloaded and not yet written
}

func newTile(sw *sweep, slot *slot, box flow.Box, index int64, previous *tile) *tile {
	t := &tile{sweep: sw, slot: slot, box: box, index: index, blocks: map[*plan.Vertex]flow.Block{}, results: map[*plan.Vertex]flow.Box{}}
	t.order = order{changed: sw.changed, passed: make([]int, len(sw.Vertices))}
	if previous != nil {
		t.previous = &previous.order
	}
	return t
}

func (t *tile) run(ctx context.Context) {
	freeThread := sync.OnceFunc(func() { <-t.scheduler.threads })
	err := fault.Guard(func() error { return t.queueWork(ctx, freeThread) })
	freeThread()
	t.reach(queued)
	if err == nil {
		err = fault.Guard(t.sync)
	}
	t.await(written)
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		err = fault.Guard(t.deliver)
	}
	if err != nil {
		t.stop(err)
		if t.Queue != nil {
			_, _ = t.Sync() // only so that the slot is at rest when it is used again
		}
	}
	t.reach(written)
	t.scheduler.store.returnSlot(t.slot)
}

// queueWork reads the tile, and queues its upload, kernels and downloads.
func (t *tile) queueWork(ctx context.Context, freeThread func()) error {
	if err := t.slot.prepare(t.sweep); err != nil {
		return err
	}
	t.Queue = t.slot.queue
	if t.box.N == 0 {
		return nil
	}
	if err := t.readAndUpload(ctx); err != nil {
		return err
	}
	if !t.Host() {
		freeThread()
	}
	if t.layout.BandRows > 0 {
		t.await(queued)
		t.Wait(t.events[0])
		defer t.Record(t.events[0])
	}
	for i, reader := range t.slot.started.Readers {
		if reader != nil {
			t.decode(ctx, i)
		}
	}
	return nil
}

// boxOf is the tile as one load stage sees it.
func (t *tile) boxOf(v *plan.Vertex) flow.Box {
	box := t.box
	if t.layout.BandRows == 0 {
		box.Y0, box.Y1 = 0, v.Step.Out.Height
	}
	return box
}

// decode pushes a load stage's part of the tile through the steps, block by block.
func (t *tile) decode(ctx context.Context, load int) {
	v := t.Vertices[load]
	whole := t.boxOf(v)
	part := whole
	for more := true; more && ctx.Err() == nil; more = part.Y1 < whole.Y1 {
		if t.layout.BlockRows > 0 {
			part.Y1 = min(part.Y0+t.layout.BlockRows, whole.Y1)
		}
		t.step(v, func() flow.Block { return t.slot.started.Readers[load].Decode(t, part) })
		t.pushFrom(load)
		part.Y0 = part.Y1
	}
}

// pushFrom runs every step below the vertex that has just given a block.
func (t *tile) pushFrom(first int) {
	fresh := t.Vertices[first : first+1 : first+1]
	for i := first + 1; i < len(t.Vertices); i++ {
		v := t.Vertices[i]
		if !slices.ContainsFunc(v.In, func(in *plan.Vertex) bool { return slices.Contains(fresh, in) }) {
			continue
		}
		in := make([]flow.Block, len(v.In))
		for k, from := range v.In {
			in[k] = t.blocks[from]
		}
		if !slices.ContainsFunc(in, func(b flow.Block) bool { return b.N == 0 }) {
			t.push(i, in)
			fresh = append(fresh, v)
		}
	}
}

func (t *tile) push(i int, in []flow.Block) {
	if v := t.Vertices[i]; v.Step.Needs.Serial && v.In[0].Step.Out.Found {
		t.await(queued) // as there is no telling which block is a tile's last
		in[0].First = t.found[i]
		t.found[i] += in[0].N
	}
	if event := t.events[i]; event != nil {
		t.awaitRows(i, in[0].Y1)
		t.Wait(event)
		defer func() {
			t.Record(event)
			t.passRows(i, in[0].Y1)
		}()
	}
	t.step(t.Vertices[i], func() flow.Block { return t.slot.started.Runs[i].Push(t, in) })
}

// step times one vertex's work, and downloads its block if a sink wants it.
func (t *tile) step(v *plan.Vertex, give func() flow.Block) {
	t.enter(v)
	t.leave(v, give())
}

func (t *tile) enter(v *plan.Vertex) {
	t.current, t.stage, t.work.account = v, v.ID, t.sweep.account
	if t.Repeats(v) {
		t.work.account = &flow.Account{}
	}
	t.begin()
}

func (t *tile) leave(v *plan.Vertex, block flow.Block) {
	t.blocks[v] = block
	t.end(v.ID, Compute, 0)
	t.download(v, block.First)
}

// Emit implements flow.Work.
func (t *tile) Emit(block flow.Block) {
	v := t.current
	t.leave(v, block)
	t.pushFrom(slices.Index(t.Vertices, v))
	t.enter(v)
}

// deliver writes the tile's results. The last tile then collects those that stand for the whole job.
func (t *tile) deliver() error {
	if err := t.openHosts(); err != nil {
		return err
	}
	if err := t.write(); err != nil {
		return err
	}
	if t.observer.Progress != nil && t.boxOf(t.Vertices[0]).Y1 == t.Vertices[0].Step.Out.Height {
		t.observer.Progress(t.box.N)
	}
	if !t.last {
		return nil
	}
	for i, run := range t.slot.started.Runs {
		if finisher, ok := run.(flow.Finisher); ok {
			t.step(t.Vertices[i], func() flow.Block { return finisher.Finish(t) })
			t.pushFrom(i)
			if err := t.writePages(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tile) writePages() error {
	for more := true; more; more = len(t.results) > 0 {
		if err := t.sync(); err != nil {
			return err
		}
		pages := maps.Clone(t.results)
		if err := t.write(); err != nil {
			return err
		}
		for v, page := range pages {
			t.download(v, page.End())
		}
	}
	return nil
}

func (t *tile) write() error {
	defer clear(t.results)
	for i, sink := range t.Sinks {
		box, ok := t.results[sink.From]
		if !ok {
			continue
		}
		start := time.Now()
		record, bytes := sink.Rows.Record(box, t.slot.started.Results[sink.From].Columns)
		if record == nil {
			continue
		}
		err := t.hosts[i].write(record)
		if record.Release(); err != nil {
			return err
		}
		t.note(Timing{Stage: sink.ID, Phase: Write, Start: start, Duration: time.Since(start), Bytes: bytes})
	}
	return nil
}

// sync waits for the queue, and reports its timings.
func (t *tile) sync() error {
	timings, err := t.settle()
	for _, timing := range timings {
		t.note(timing)
	}
	return err
}

func (t *tile) note(timing Timing) {
	timing.Tile, timing.Slot = t.index, t.slot.number
	t.report(timing)
}
