// Package flow is what stages, the planner and the scheduler say to each other.
//
// A stage turns descriptions of its inputs into a Step. The planner groups steps into passes and sizes
// their tiles, and the scheduler starts each step once per slot and pushes blocks through it.
package flow

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/device"
)

// Stage is one configured step of a pipeline. Jobs share it, so Plan must not change it.
type Stage interface {
	// Plan may read headers and calibration files, but no bulk data, and it sees no device.
	Plan(job *Job, in []*Desc) (*Step, error)
}

// TableWriter is a stage whose purpose is a table in the output folder.
type TableWriter interface {
	Stage
	Table() (name, format string)
}

// Step is what one stage does for one job.
// With neither Load nor Start, the data of the first input pass through and only their description changes.
type Step struct {
	Out   *Desc
	Needs Needs
	// FromSheet names, in any letter case, the columns that the step may have taken from the sample sheet.
	FromSheet []string

	// Load takes memory for reading tiles of this shape and decoding them blockRows rows at a time.
	Load func(m Memory, tile Shape, blockRows int) Reader
	// Held is the host memory that the step keeps by itself while it runs. It counts against the budget.
	Held int64
	// Reload, if a load step can do so, gives one that reads only these of its records, which out describes.
	Reload func(out *Desc, records []int64) *Step
	// Start takes memory for input blocks of at most this shape, and gives the largest shape that it emits.
	// The planner calls it too, to count bytes, so it must do nothing else.
	Start func(m Memory, in Shape) (Run, Shape)

	// Host opens the part that works on Arrow records, which arrive in order. It reads the output of Via if
	// that is set, and otherwise the first input. It calls emit only if Out has a Schema of its own.
	Host func(in *arrow.Schema, emit func(arrow.Record) error) (Consumer, error)
	Via  *Step

	// Earlier is a step on the same inputs that must have seen the whole job before this one starts.
	Earlier *Step
	// Revise, if set, says that only the first input gives the step blocks. The others finish in earlier passes, and
	// Revise then brings what they found into the set-up. That may change the memory that Start takes, but not Out.
	Revise func() error
	// Test is a step with a Host part, on the last input. Once that has seen the whole job, the step that Decided gives
	// takes the place of this one, and the stages below are planned again. Only their number of records may change.
	Test    *Step
	Decided func() *Step
	// Prepare runs before the step's first pass, for set-up that itself needs a device.
	Prepare func(ctx context.Context) error
}

// Needs limits how a job may be cut up and ordered.
type Needs struct {
	Rows        int  // bands start at multiples of this, besides BandRows
	WholeFrames bool // no bands
	Serial      bool // each row arrives in record order, because the step keeps State across records
	// LeastRecords, for a load stage, is the size of tile below which a budget is refused, as the job would never end.
	LeastRecords int64
	// CachedRecords, for a load stage, is a size of tile that the CPU need not exceed, and still has in its cache once it is read.
	CachedRecords int64
	// AtEnd says that the step gives its only block in Finish. Such a block may be large: the steps
	// below take their memory once and not in each slot, and it is downloaded page by page.
	AtEnd bool
	// FrameByFrame says that a band must be of a single frame, so that rows arrive in the order in which they are stored.
	// A step that hands bands to the host needs it.
	FrameByFrame bool
	// Gathers says that the step gives whole frames even if it takes bands, so the steps below do not limit the cutting.
	Gathers bool
}

// Run is a step at work in one slot. It keeps no state on the host from tile to tile.
type Run interface {
	// Push queues the work for one block of each input. The bands of a frame arrive from the top down.
	// The block that it gives, which may be empty, is good until the next call.
	Push(w Work, in []Block) Block
}

// PushFunc is a Run that is only a function.
type PushFunc func(w Work, in []Block) Block

// Push calls f.
func (f PushFunc) Push(w Work, in []Block) Block { return f(w, in) }

// Finisher is a Run that has a result once every tile is done. One slot calls Finish.
type Finisher interface {
	Run
	Finish(w Work) Block
}

// Reader is a load stage at work in one slot.
type Reader interface {
	// Read brings in a tile as it is stored. It returns the pinned memory that is still to be uploaded.
	Read(tile Box, feed Feed) (Mirror, error)
	// Decode queues the work that turns part of the tile last read into a block.
	Decode(w Work, part Box) Block
}

// Feed is how a Reader gets a tile to the device.
type Feed interface {
	// Each calls do for 0 to n-1, on as many threads as the device can use, and returns the first error by index.
	Each(n int, do func(i int) error) error
	// Send has fill write the content of parts of an inbox, which start their way to the device as soon as it returns.
	// It may be called from Each, and is fastest for about PieceBytes in all.
	Send(parts []device.Buffer, fill func(host [][]byte) error) error
}

// PieceBytes is small enough for all threads' pieces to stay in the cache, and large enough to use the bus well.
const PieceBytes = 2 << 20

// Consumer takes a step's records on the host.
type Consumer interface {
	// Write may not keep the record or its buffers.
	Write(arrow.Record) error
	// Close follows the last record. Abort takes its place when the job has failed.
	Close() error
	Abort()
}
