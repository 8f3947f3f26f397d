package flow

import "jobrunner/internal/device"

// BandRows divides the first row of every band, so that sums can follow one order however frames are cut.
const BandRows = 8

// Box is a run of records, counted from the job's first, and for frames the rows from Y0 up to Y1.
type Box struct {
	First, N int64
	Y0, Y1   int
}

// End is the number of the record after the last.
func (b Box) End() int64 { return b.First + b.N }

// Rows is the height of the band.
func (b Box) Rows() int { return b.Y1 - b.Y0 }

// Shape is the size of the largest box that will occur. Only frames have rows.
type Shape struct {
	Records int64
	Rows    int
}

// Block is data on the device: a buffer for each of its description's columns. N is 0 if it is empty.
type Block struct {
	Box
	Columns []device.Buffer
	// Stride is the number of bytes from row Y0 of one frame to that of the next. Other records have no gaps.
	Stride int64
	// Fates is set for events.
	Fates *Fates
}

// Fates is where the steps that share a block of events settle which were used. One that any of them takes is used;
// the others are rejected for the reason that the first step gave.
type Fates struct {
	Account *Account // the load stage's, so that later passes count nothing again
	// The first step sets these: a byte for each event, 0 or a reason's number counted from 1.
	Verdicts device.Buffer
	Reasons  []string
}

// Memory is where a step gets its buffers. All of them count against the budget.
type Memory interface {
	// Scratch is not cleared, and keeps its content from the first band of a frame to the last.
	Scratch(bytes int64) device.Buffer
	// Partials is Scratch that only a GPU needs, for what its threads hand on. On the CPU it is empty.
	Partials(bytes int64) device.Buffer
	// State is zero when the pass starts, and all slots share it.
	State(bytes int64) device.Buffer
	// Stripes is State that only the CPU needs, in which its threads sum apart from each other. On a GPU it is empty.
	Stripes(bytes int64) device.Buffer
	// Mirror belongs to one tile. Its host side must not change between an upload and the end of the tile.
	Mirror(bytes int64) Mirror
	// Inbox belongs to one tile, and is filled through a Feed.
	Inbox(bytes int64) device.Buffer
	// Constant is the device's copy of c, or the empty buffer if c is nil.
	Constant(c *Constant) device.Buffer
}

// Mirror is pinned memory with its counterpart on the device. On the CPU they are the same bytes.
type Mirror struct {
	Host   []byte
	Device device.Buffer
}

// Head is the first bytes of m.
func (m Mirror) Head(bytes int64) Mirror { return Mirror{m.Host[:bytes], m.Device.Slice(0, bytes)} }

// Upload queues the copy to the device.
func (m Mirror) Upload(q device.Queue) {
	if !q.Host() {
		q.Upload(m.Device, m.Host)
	}
}

// Download queues the copy to the host.
func (m Mirror) Download(q device.Queue) {
	if !q.Host() {
		q.Download(m.Host, m.Device)
	}
}

// Work is a slot's queue, as a step sees it.
type Work interface {
	device.Queue
	// Then calls check once the tile's queued work is done, before its results leave the slot. An error fails the job.
	Then(check func() error)
	// Await waits for the work queued so far, so that a step can decide from a download what to queue next.
	Await() error
	// Account is the job's in the first pass that runs the step, and one that is thrown away in later passes.
	Account() *Account
	// Emit gives a block from within Push, for a step that has more than its buffers hold. It may then fill them again.
	Emit(Block)
}
