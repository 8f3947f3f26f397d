package record

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/table"
)

// Timing is the time that a stage spent on one phase of a tile, or with Tile -1 of a whole pass.
type Timing struct {
	Job, Device  string
	Pass, Slot   int
	Tile         int64
	Stage, Phase string
	Start        time.Time
	Duration     time.Duration
	Bytes        int64
}

const (
	// Past this many rows, each job gets one row for each pass, stage and phase.
	maxTileRows = 500_000
	batchRows   = 4096
)

var timingsSchema = arrow.NewSchema(slices.Concat(
	fields(textField, "job"), fields(numberField, "pass", "tile"),
	fields(textField, "stage", "phase", "device"), fields(numberField, "start_ns", "duration_ns", "bytes"),
), nil)

// timings streams timings.parquet and trace.json, and keeps the totals.
type timings struct {
	mu      sync.Mutex
	origin  time.Time
	table   table.Writer // remembers its first failure
	trace   *trace
	raw     *rawTimings
	pending *array.RecordBuilder // nil once closed
	rows    int
	folded  map[string][]Timing // by job
	phases  []PhaseTime
	// Timeline is whole once the record is closed.
	Timeline Timeline
}

func newTimings(origin time.Time, table table.Writer, trace *trace) *timings {
	return &timings{
		origin: origin, table: table, trace: trace, folded: map[string][]Timing{},
		pending: array.NewRecordBuilder(memory.DefaultAllocator, timingsSchema),
	}
}

// Time notes a timing. It may be called from any goroutine.
func (ts *timings) Time(t Timing) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.pending == nil {
		return
	}
	ts.phases = AddPhase(ts.phases, PhaseTime{t.Stage, t.Phase, t.Duration.Seconds(), t.Bytes})
	ts.raw.add(t)
	ts.trace.add(t, ts.Timeline.add(t, t.Start.Sub(ts.origin)))
	if ts.rows < maxTileRows {
		ts.add(t)
	} else {
		ts.fold(t)
	}
}

// EndJob notes that a job has no more timings.
func (ts *timings) EndJob(job string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.unfold(job)
	if ts.pending != nil {
		ts.raw.flush()
	}
}

func (ts *timings) fold(t Timing) {
	sums := ts.folded[t.Job]
	if i := slices.IndexFunc(sums, func(s Timing) bool { return s.Pass == t.Pass && s.Stage == t.Stage && s.Phase == t.Phase }); i >= 0 {
		sums[i].Duration += t.Duration
		sums[i].Bytes += t.Bytes
		return
	}
	t.Tile = -1
	ts.folded[t.Job] = append(sums, t)
}

func (ts *timings) unfold(job string) {
	for _, t := range ts.folded[job] {
		ts.add(t)
	}
	delete(ts.folded, job)
}

func (ts *timings) add(t Timing) {
	row := row{builder: ts.pending}
	row.text(t.Job)
	row.numbers(int64(t.Pass), t.Tile)
	row.text(t.Stage, t.Phase, t.Device)
	row.numbers(int64(t.Start.Sub(ts.origin)), int64(t.Duration), t.Bytes)
	if ts.rows++; ts.rows%batchRows == 0 {
		ts.flush()
	}
}

func (ts *timings) flush() {
	rows := ts.pending.NewRecord()
	_ = ts.table.Write(rows) // Close reports it
	rows.Release()
}

func (ts *timings) closeTimings() error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for job := range ts.folded {
		ts.unfold(job)
	}
	ts.flush()
	ts.pending.Release()
	ts.pending = nil
	return cmp.Or(ts.table.Close(), ts.trace.close(), ts.raw.close())
}
