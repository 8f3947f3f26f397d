package record

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// maxTraceEvents keeps the trace to a size that a browser opens at once. It covers the start of a longer run.
const maxTraceEvents = 100_000

// trace writes the Trace Event format, which Perfetto opens: a process for each slot, and in it a thread for each phase.
type trace struct {
	file    io.Closer
	out     *bufio.Writer // remembers its first failure
	encoder *json.Encoder
	events  int
	ids     map[track]int
}

// track is a thread or, without a phase, its process.
type track struct {
	device, phase string
	slot          int
}

type traceEvent struct {
	Name     string  `json:"name"`
	Category string  `json:"cat,omitempty"`
	Kind     string  `json:"ph"`
	Process  int     `json:"pid"`
	Thread   int     `json:"tid"`
	ID       int     `json:"id,omitempty"`
	Start    float64 `json:"ts"` // in microseconds
	Duration float64 `json:"dur"`
	Args     any     `json:"args,omitempty"`
}

type traceArgs struct {
	Job   string `json:"job"`
	Pass  int    `json:"pass"`
	Tile  int64  `json:"tile"`
	Bytes int64  `json:"bytes"`
}

func newTrace(file io.WriteCloser) *trace {
	out := bufio.NewWriterSize(file, 64<<10)
	fmt.Fprintln(out, `{"traceEvents": [`)
	return &trace{file: file, out: out, encoder: json.NewEncoder(out), ids: map[track]int{}}
}

func (tr *trace) add(t Timing, start time.Duration) {
	if tr.events >= maxTraceEvents {
		return
	}
	event := traceEvent{
		Name: t.Stage, Category: t.Phase, Kind: "X", Start: float64(start) / 1e3, Duration: float64(t.Duration) / 1e3,
		Args: traceArgs{t.Job, t.Pass, t.Tile, t.Bytes},
	}
	if t.Tile >= 0 {
		event.Process = tr.id(track{device: t.Device, slot: t.Slot}, 0, fmt.Sprintf("%s slot %d", t.Device, t.Slot))
		event.Thread = tr.id(track{t.Device, t.Phase, t.Slot}, event.Process, t.Phase)
		tr.write(event)
		return
	}
	// Work on whole jobs overlaps, which only asynchronous events may.
	event.Process = tr.id(track{slot: WholeJobs}, 0, "jobs")
	event.Name, event.Kind, event.ID = t.Phase+" "+t.Stage, "b", tr.events
	tr.write(event)
	event.Kind, event.Start, event.Args = "e", event.Start+event.Duration, nil
	tr.write(event)
}

// id numbers a thread of a process, or with process 0 a process, and names it the first time.
func (tr *trace) id(key track, process int, name string) int {
	id, ok := tr.ids[key]
	if !ok {
		id = len(tr.ids) + 1
		tr.ids[key] = id
		event := traceEvent{Name: "thread_name", Kind: "M", Process: process, Thread: id, Args: map[string]string{"name": name}}
		if process == 0 {
			event.Name, event.Process = "process_name", id
		}
		tr.write(event)
	}
	return id
}

func (tr *trace) write(event traceEvent) {
	if tr.events++; tr.events > 1 {
		fmt.Fprint(tr.out, ",")
	}
	_ = tr.encoder.Encode(event) // Flush reports it
}

func (tr *trace) close() error {
	fmt.Fprintln(tr.out, "]}")
	return cmp.Or(tr.out.Flush(), tr.file.Close())
}
