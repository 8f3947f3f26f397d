package sketch

import (
	"math"
	"slices"
	"sort"
)

// ruler divides an axis of unknown length into a bounded number of cells, by joining neighbours as bins arrive.
// Bins may come in any order, again and again, and with gaps. Each cell has a slot, below limit, for its owner's data.
type ruler struct {
	limit int
	move  func(from, into int) // adds one slot's data to another's, and clears it

	cells  []cell
	stride float64 // the most bins in a cell
	free   []int
	last   int // the cell that was found last
}

type cell struct {
	lo, hi float64
	bins   float64 // those that never arrived too
	slot   int     // absent in a gap
}

func newRuler(limit int, move func(from, into int)) *ruler {
	return &ruler{limit: limit, move: move, stride: 1}
}

// place gives the slot of the bin [lo, hi).
func (r *ruler) place(lo, hi float64) int {
	for near := r.last; near < min(r.last+2, len(r.cells)); near++ {
		if c := &r.cells[near]; c.holds(lo) {
			r.last = near
			return c.slot
		}
	}
	bin, after := cell{lo: lo, hi: hi, bins: 1}, r.after(lo)
	if r.last = max(after-1, 0); after > 0 && (lo < r.cells[r.last].hi || r.cells[r.last].absorb(bin, r.stride)) {
		return r.cells[r.last].slot
	}
	if len(r.cells) == r.limit {
		r.coarsen()
		return r.place(lo, hi)
	}
	if bin.slot = len(r.cells); len(r.free) > 0 {
		bin.slot, r.free = r.free[0], r.free[1:]
	}
	r.cells, r.last = slices.Insert(r.cells, after, bin), after
	return bin.slot
}

// find is place for those who keep the cell, to see if it holds the next bin too. It is good until the next call.
func (r *ruler) find(lo, hi float64) cell {
	r.place(lo, hi)
	return r.cells[r.last]
}

func (c *cell) holds(lo float64) bool { return c.lo <= lo && lo < c.hi }

// after is the first cell that starts beyond lo.
func (r *ruler) after(lo float64) int {
	if n := len(r.cells); n == 0 || r.cells[n-1].lo <= lo {
		return n
	}
	return sort.Search(len(r.cells), func(i int) bool { return r.cells[i].lo > lo })
}

func (c *cell) absorb(next cell, stride float64) bool {
	gap := math.Round((next.lo - c.hi) / (next.hi - next.lo) * next.bins)
	if c.bins+gap+next.bins > stride {
		return false
	}
	c.hi, c.bins = next.hi, c.bins+gap+next.bins
	return true
}

func (r *ruler) coarsen() {
	r.stride *= 2
	kept := r.cells[:1]
	for _, c := range r.cells[1:] {
		if previous := &kept[len(kept)-1]; previous.absorb(c, r.stride) {
			r.move(c.slot, previous.slot)
			r.free = append(r.free, c.slot)
		} else {
			kept = append(kept, c)
		}
	}
	r.cells = kept
}

// lay lists the cells with the gaps between them, and the edges of them all.
func (r *ruler) lay() (cells []cell, edges []float64) {
	for i, c := range r.cells {
		if i == 0 {
			edges = append(edges, c.lo)
		} else if c.lo > r.cells[i-1].hi {
			cells, edges = append(cells, cell{slot: absent}), append(edges, c.lo)
		}
		cells, edges = append(cells, c), append(edges, c.hi)
	}
	return cells, edges
}

// moveSums is a ruler's move for slices of sums.
func moveSums(from, into []float64) {
	for i, v := range from {
		into[i] += v
	}
	clear(from)
}
