package kernels

import (
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/parallel"
)

// These fix the order of the sums, and so the results' last bits.
const (
	tileSide        = 16
	taskEvents      = 256
	chunkEvents     = 16384
	maxPrivateBytes = 128 << 20
)

const (
	tileCursors = 3
	taskBytes   = 16
	tileBlocks  = 4096 // that share a chunk's tasks
)

// TileLists is the memory in which events are listed under the tiles that they touch.
type TileLists struct {
	across, down int64 // tiles
	spanX, spanY int64 // the most that one event touches
	maxShared    int64 // the most tasks of tiles that have several

	counts, entries, tickets, tasks, privates device.Buffer
}

func tileListsOf(canvas *operand.Canvas, events int64) TileLists {
	l := TileLists{across: ceilDiv(canvas.Width, tileSide), down: ceilDiv(canvas.Height, tileSide)}
	span := ceilDiv(2*canvas.Reach, tileSide) + 1
	l.spanX, l.spanY = min(span, l.across), min(span, l.down)
	l.maxShared = l.mostShared(events)
	return l
}

// mostShared is reached when each list has one event too many for a task.
func (l *TileLists) mostShared(events int64) int64 {
	if events <= taskEvents {
		return 0
	}
	return min(2*events*l.spanX*l.spanY/(taskEvents+1), l.across*l.down*ceilDiv(events, taskEvents))
}

func (l *TileLists) mostTiles(events int64) int64 {
	return min(events*l.spanX*l.spanY, l.across*l.down)
}

func (l *TileLists) privateBytes(canvas *operand.Canvas) int64 {
	return l.maxShared * canvas.Channels * 8 * tileSide * tileSide
}

// SplatChunk is the number of events to add at once: 16,384, or fewer where a wide profile would need too much memory.
func SplatChunk(canvas operand.Canvas) int64 {
	for events := int64(chunkEvents); ; events /= 2 {
		if l := tileListsOf(&canvas, events); l.privateBytes(&canvas) <= maxPrivateBytes {
			return events
		}
	}
}

// NewTileLists takes memory for any chunk of up to this many events. Only a GPU uses that from partials.
func NewTileLists(canvas operand.Canvas, events int64, scratch, partials func(bytes int64) device.Buffer) TileLists {
	l := tileListsOf(&canvas, events)
	l.counts, l.entries = scratch(4*(l.across*l.down+tileCursors)), scratch(2*events*l.spanX*l.spanY)
	l.tasks = scratch(taskBytes * (l.maxShared + l.mostTiles(events)))
	l.tickets, l.privates = partials(l.entries.Size), partials(l.privateBytes(&canvas))
	return l
}

// SplatTiles adds those of a chunk's spots that the table serves. Each tile of the canvas lists the spots whose squares
// touch it, in their order. Every 256 of these are summed from zero, and those sums are added to the canvas in order.
func SplatTiles(q device.Queue, spots device.Buffer, canvas operand.Canvas, lists TileLists) {
	n := spotCount(spots)
	q.Zero(lists.counts)
	if q.Host() {
		sumTiles(q, spotsOf(spots), &canvas, &lists)
		return
	}
	args := struct {
		spots  device.Buffer
		n      int64
		canvas operand.Canvas
		lists  TileLists
	}{spots, n, canvas, lists}
	touches := threadPer(n*lists.spanX*lists.spanY, 1)
	launch(q, "count_tile_events", touches, args)
	launch(q, "make_tile_tasks", threadPer(lists.across*lists.down, 1), args)
	launch(q, "list_tile_events", touches, args)
	launch(q, "splat_tiles", blockPer(min(lists.mostTiles(n)+lists.mostShared(n), tileBlocks), 1), args)
	launch(q, "add_private_tiles", blockPer(lists.mostShared(n), canvas.Channels), args)
}

// tileList is a tile's place among the entries.
type tileList struct{ tile, start, end uint32 }

// fill is a counting sort.
func (l *TileLists) fill(spots []operand.Spot, canvas *operand.Canvas) []tileList {
	counts, entries := uint32s(l.counts), device.Elements[uint16](l.entries)
	eachTouch := func(visit func(event int, tile int64)) {
		for event := range spots {
			if !serves(canvas, &spots[event]) {
				continue
			}
			f := footprintOf(canvas, &spots[event])
			for y := f.Top / tileSide; y <= f.Bottom/tileSide; y++ {
				for x := f.Left / tileSide; x <= f.Right/tileSide; x++ {
					visit(event, y*l.across+x)
				}
			}
		}
	}
	eachTouch(func(_ int, tile int64) { counts[tile]++ })
	lists, end := device.Elements[tileList](l.tasks.Slice(0, 12*l.mostTiles(int64(len(spots)))))[:0], uint32(0)
	for tile, count := range counts {
		if count > 0 {
			lists, counts[tile], end = append(lists, tileList{uint32(tile), end, end + count}), end, end+count
		}
	}
	eachTouch(func(event int, tile int64) {
		entries[counts[tile]] = uint16(event)
		counts[tile]++
	})
	return lists
}

func sumTiles(q device.Queue, spots []operand.Spot, canvas *operand.Canvas, l *TileLists) {
	lists, entries := l.fill(spots, canvas), device.Elements[uint16](l.entries)
	// Pixels do not depend on each other, so when tiles are too few for the threads, several share the rows of each.
	parts := min(ceilDiv(2*parallel.Threads(), int64(len(lists))+1), tileSide)
	parallel.Each(int64(len(lists))*parts, func(i int64) {
		var sums [operand.MaxChannels * tileSide * tileSide]float64
		list, part := lists[i/parts], i%parts
		left, top := int64(list.tile)%l.across*tileSide, int64(list.tile)/l.across*tileSide
		b := newBrush(q, canvas, sheet{sums[:], left, top, tileSide, tileSide})
		for task := range slices.Chunk(entries[list.start:list.end], taskEvents) {
			for _, event := range task {
				b.paint(&spots[event], part, parts)
			}
			b.sheet.moveTo(canvas, part, parts)
		}
	})
}

// moveTo adds the rows whose number leaves this remainder to the canvas, and clears them.
func (s *sheet) moveTo(canvas *operand.Canvas, remainder, divisor int64) {
	pixels, width := float64s(canvas.Pixels), min(s.width, canvas.Width-s.left)
	for y := firstRow(s.top, remainder, divisor); y < min(s.top+s.height, canvas.Height); y += divisor {
		for c := range canvas.Channels {
			from, to := s.pixels[(c*s.height+y-s.top)*s.width:][:width], pixels[(c*canvas.Height+y)*canvas.Width+s.left:][:width]
			for x, sum := range from {
				to[x] += sum
			}
			clear(from)
		}
	}
}

// Crowded reports whether SplatTiles should be faster than SplatAtomic for a chunk. bench/splat.py measures the limits.
func Crowded(q device.Queue, s operand.Survey, channels int64) bool {
	const leastEvents, leastAddsPerSquare = 8192, 8192
	return !q.Host() && s.Served >= leastEvents && s.Served*channels >= leastAddsPerSquare*s.Occupied
}
