package plan

import (
	"fmt"
	"iter"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/flow"
)

const (
	minSlots = 2
	// A tile may pass its preferred size by this factor in order to fill the kernels' lanes.
	laneAllowance = 4
	// A frame beyond this size is cut into bands even if the budget could hold it.
	hugeFrame = 256 * mib
)

// Layout is how a pass is cut up.
type Layout struct {
	Records   int64 // per tile
	BandRows  int   // per tile, if a tile is a band of one frame; otherwise 0
	BlockRows int   // pushed through the steps at once; 0 for all of a tile's
	Slots     int
	Bytes
	Uses []*flow.Constant

	endPages int64 // the part of Pinned that is for results at the end of a job or a frame, and has nothing to do with tiles
}

// tileBytes is what passes through host memory for a tile.
func (l *Layout) tileBytes() int64 { return l.Pinned + l.Sent - l.endPages }

// Size picks the smallest tiles that are fast, and shrinks them until the pass fits the budget.
func (p *Pass) Size(l Limits) (Layout, error) {
	var least Layout
	for least = range p.layouts(l) {
		if l.Fits(least.Bytes, least.Slots) {
			return least, nil
		}
	}
	// What is held is a share of the budget, so counting it here would move the goal for someone who raises that.
	if least.Held = 0; l.Fits(least.Bytes, least.Slots) {
		return least, nil
	}
	onHost, onDevice := l.Totals(least.Bytes, least.Slots)
	need, have, where := onHost, l.Host, "host"
	if onHost <= l.Host || !l.OnHost && onDevice > max(l.Device, onHost) {
		need, have, where = onDevice, l.Device, "device"
	}
	return Layout{}, fmt.Errorf("it needs %d bytes (%s) of %s memory with the smallest tiles, and the budget is %s; raise --memory, or use fewer bins",
		need, humanize.IBytes(uint64(need)), where, humanize.IBytes(uint64(have)))
}

// layouts yields ever smaller layouts, the fastest first.
func (p *Pass) layouts(l Limits) iter.Seq[Layout] {
	return func(yield func(Layout) bool) {
		layout := p.preferred(l)
		for yield(layout) {
			step := p.tileBandStep()
			switch {
			case layout.Records > p.leastRecords():
				layout = p.measure(l, (layout.Records+1)/2, 0, layout.Slots)
			case layout.Slots > minSlots:
				layout.Slots--
			case step > 0 && layout.BandRows == 0 && p.height() > step:
				layout = p.measure(l, 1, halveBand(p.height(), step), minSlots)
			case layout.BandRows > step:
				layout = p.measure(l, 1, halveBand(layout.BandRows, step), minSlots)
			default:
				return
			}
		}
	}
}

func (p *Pass) preferred(l Limits) Layout {
	within := func(b Layout, factor int64) bool {
		return b.Pinned-b.endPages <= factor*l.TileBytes && b.Sent <= factor*l.SentBytes && b.Scratch <= factor*l.ScratchBytes
	}
	most := p.mostRecords(l)
	layout := p.measure(l, max(1, min(l.Lanes, most)), 0, l.Slots)
	for layout.Records > 1 && !within(layout, laneAllowance) {
		layout = p.measure(l, (layout.Records+1)/2, 0, l.Slots)
	}
	if step := p.tileBandStep(); step > 0 && layout.tileBytes() > hugeFrame {
		for rows := p.height(); rows > step && !within(layout, 1); {
			rows = halveBand(rows, step)
			layout = p.measure(l, 1, rows, l.Slots)
		}
		return layout
	}
	for layout.Records < most {
		// Once tiles are worth a thread's while, a short job is better spread over all the slots.
		spread := layout.tileBytes() >= mib && 2*layout.Records*int64(l.Slots) > p.Records
		larger := p.measure(l, min(2*layout.Records, p.Records), 0, l.Slots)
		if spread || !within(larger, 1) {
			break
		}
		layout = larger
	}
	return layout
}

// mostRecords is fewer than all, even 1, if that is the only way to keep blocks within the cache.
func (p *Pass) mostRecords(l Limits) int64 {
	if cached := p.Vertices[0].Step.Needs.CachedRecords; l.OnHost && cached > 0 {
		return min(cached, p.Records)
	}
	if l.BlockBytes > 0 && p.frameByFrame() && p.bandStep() > 0 && p.rowBytes()*int64(p.height()) > laneAllowance*l.BlockBytes {
		return 1
	}
	return p.Records
}

func (p *Pass) rowBytes() (bytes int64) {
	for _, v := range p.loads() {
		bytes = max(bytes, int64(v.Step.Out.Width*v.Step.Out.Columns[0].Type.Size()))
	}
	return bytes
}

// tileBandStep is bandStep for tiles, which can be bands only if there is one load stage.
func (p *Pass) tileBandStep() int {
	if len(p.loads()) > 1 {
		return 0
	}
	return p.bandStep()
}

func (p *Pass) leastRecords() int64 { return max(1, p.Vertices[0].Step.Needs.LeastRecords) }

func (p *Pass) height() int { return p.Vertices[0].Step.Out.Height }

func halveBand(rows, step int) int { return max(1, rows/2/step) * step }

// measure starts the steps on an arena that only counts, so that the figures cannot differ from what runs.
func (p *Pass) measure(l Limits, records int64, bandRows, slots int) Layout {
	layout := Layout{Records: records, BandRows: bandRows, Slots: slots}
	if step := p.bandStep(); step > 0 && l.BlockBytes > 0 && (records == 1 || !p.frameByFrame()) {
		bytes := l.BlockBytes
		if p.Records == 1 || bandRows > 0 { // one block is computed at a time, and kernels share it among the threads
			bytes *= 2 * int64(l.Threads)
		}
		layout.BlockRows = max(1, int(bytes/(records*p.rowBytes()))/step) * step
	}
	arena := Arena{OnHost: l.OnHost, counting: true}
	p.Start(layout, &arena)
	layout.Bytes, layout.Uses, layout.endPages = arena.used, arena.uses, arena.endPages
	for _, v := range p.Vertices {
		layout.Held += v.Step.Held
	}
	return layout
}

// Tiles yields the pass's tiles in order, at least one. A tile of whole frames has no rows.
func (p *Pass) Tiles(layout Layout) iter.Seq[flow.Box] {
	return func(yield func(flow.Box) bool) {
		for first := int64(0); first == 0 || first < p.Records; first += layout.Records {
			box := flow.Box{First: first, N: min(layout.Records, p.Records-first)}
			for more := true; more; more = layout.BandRows > 0 && box.Y1 < p.height() {
				box.Y0, box.Y1 = box.Y1, min(box.Y1+layout.BandRows, p.height())
				if !yield(box) {
					return
				}
			}
		}
	}
}

// TileCount is the number of tiles that Tiles yields.
func (p *Pass) TileCount(layout Layout) int64 {
	count := max(1, (p.Records+layout.Records-1)/layout.Records)
	if layout.BandRows > 0 {
		count *= int64((p.height() + layout.BandRows - 1) / layout.BandRows)
	}
	return count
}
