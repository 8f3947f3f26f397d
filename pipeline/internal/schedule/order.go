package schedule

import "sync"

// milestone is a point that tiles reach in order.
type milestone int

const (
	queued  milestone = iota + 1 // all its device work is in its queue
	written                      // its results have been consumed
)

// order makes a tile wait for the one before it. On the CPU they follow each other down the frame, band by band.
type order struct {
	changed  *sync.Cond
	previous *order
	reached  milestone
	passed   []int // by vertex: one more than the row up to which its blocks have been queued
}

func (o *order) waitUntil(ready func(previous *order) bool) {
	o.changed.L.Lock()
	defer o.changed.L.Unlock()
	for o.previous != nil && !ready(o.previous) {
		o.changed.Wait()
	}
}

func (o *order) announce(change func()) {
	o.changed.L.Lock()
	defer o.changed.L.Unlock()
	change()
	o.changed.Broadcast()
}

func (o *order) await(m milestone) { o.waitUntil(func(p *order) bool { return p.reached >= m }) }

// reach waits first, since a tile that skipped a step must not let the next overtake an earlier one there.
func (o *order) reach(m milestone) {
	o.await(m)
	o.announce(func() {
		if o.reached = m; m == written {
			o.previous = nil // or the chain would keep every tile of the job alive
		}
	})
}

func (o *order) awaitRows(vertex, y1 int) {
	o.waitUntil(func(p *order) bool { return p.reached >= queued || p.passed[vertex] > y1 })
}

func (o *order) passRows(vertex, y1 int) { o.announce(func() { o.passed[vertex] = y1 + 1 }) }
