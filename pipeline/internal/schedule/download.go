package schedule

import (
	"cmp"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/plan"
)

// download fetches a page of the vertex's latest block, from the record first on, behind any that the tile has given already.
func (t *tile) download(v *plan.Vertex, first int64) {
	page, block, out := t.slot.started.Results[v], t.blocks[v], v.Step.Out
	if page == nil || first >= block.End() {
		return
	}
	box := block.Box
	box.First, box.N = first, min(page.Records, block.End()-first)
	if out.Found && t.results[v].N+box.N > page.Records {
		t.flush()
	}
	var held flow.Box
	if out.Found || out.Kind == flow.Frames {
		held = t.results[v]
	}
	var total int64
	t.begin()
	for i, column := range out.Columns {
		if column.Hidden() {
			continue
		}
		size := out.BytesIn(column, box)
		stride := size
		if out.Kind == flow.Frames {
			stride = max(size, block.Stride)
		}
		t.fetch(page.Columns[i][held.N*out.BytesIn(column, held):][:box.N*size], block.Columns[i].From((first-block.First)*stride), size, stride)
		total += box.N * size
	}
	t.end(v.ID, Download, total)
	switch {
	case held.N == 0:
	case out.Found:
		box.N += held.N
	default: // the next band of a frame
		box.Y0 = held.Y0
	}
	t.results[v] = box
}

// fetch downloads records of a size, and leaves out any gaps between them.
func (t *tile) fetch(to []byte, from device.Buffer, size, stride int64) {
	if stride == size {
		size = int64(len(to))
	}
	for at := int64(0); len(to) > 0; at, to = at+stride, to[size:] {
		t.Download(to[:size], from.Slice(at, size))
	}
}

// flush empties the pages before the tile is done, which means waiting for the tiles before it.
func (t *tile) flush() {
	defer clear(t.results)
	err := t.sync()
	t.await(written)
	if err = cmp.Or(t.cause(), err); err == nil {
		err = t.openHosts()
	}
	if err == nil {
		err = t.write()
	}
	t.failure = err
}
