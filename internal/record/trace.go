package record

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"
)

// maxTraceEvents keeps the trace to a size that a browser opens at once. It covers the start of a longer run.
const maxTraceEvents = 100_000

// trace writes the Trace Event format, which Perfetto opens: a process for each slot, and in it a thread for each phase.
type trace struct {
	file   io.Closer
	out    *bufio.Writer // remembers its first failure
	events int
	ids    map[track]int
	quoted map[string][]byte // recent texts, as JSON
}

// track is a thread or, without a phase, its process.
type track struct {
	device, phase string
	slot          int
}

func newTrace(file io.WriteCloser) *trace {
	out := bufio.NewWriterSize(file, 64<<10)
	fmt.Fprintln(out, `{"traceEvents": [`)
	return &trace{file: file, out: out, ids: map[track]int{}, quoted: map[string][]byte{}}
}

func (tr *trace) add(t Timing, start time.Duration) {
	if tr.events >= maxTraceEvents {
		return
	}
	if t.Tile >= 0 {
		process := tr.id(track{device: t.Device, slot: t.Slot}, 0)
		e := tr.begin("X", t.Stage, process, tr.id(track{t.Device, t.Phase, t.Slot}, process))
		// Read as floats, an event that ends just as the next begins may overlap it, and Perfetto drops such events.
		tr.end(tr.describe(e.time("ts", start).time("dur", t.Duration-2*time.Nanosecond).field("cat", tr.quote(t.Phase)), t))
		return
	}
	// Work on whole jobs overlaps, which only asynchronous events may.
	process, name := tr.id(track{slot: WholeJobs}, 0), t.Phase+" "+t.Stage
	id := int64(tr.events)
	tr.end(tr.describe(tr.begin("b", name, process, process).time("ts", start).number("id", id).field("cat", tr.quote(t.Phase)), t))
	tr.end(tr.begin("e", name, process, process).time("ts", start+t.Duration).number("id", id).field("cat", tr.quote(t.Phase)))
}

// id numbers a thread of a process, or with process 0 a process, and names it the first time.
func (tr *trace) id(key track, process int) int {
	id, ok := tr.ids[key]
	if ok {
		return id
	}
	id = len(tr.ids) + 1
	tr.ids[key] = id
	kind, name := "thread_name", key.phase
	if process == 0 {
		kind, name, process = "process_name", fmt.Sprintf("%s slot %d", key.device, key.slot), id
	}
	if key.slot == WholeJobs {
		name = "jobs"
	}
	tr.end(fmt.Appendf(tr.begin("M", kind, process, id), `,"args":{"name":%s}`, tr.quote(name)))
	return id
}

// event is the text of an event, so far. Package json would take longer over a small job's events than the job over its frame.
type event []byte

func (e event) key(name string) event { return append(append(append(e, `,"`...), name...), `":`...) }

func (e event) field(name string, value []byte) event { return append(e.key(name), value...) }

func (e event) number(name string, n int64) event { return strconv.AppendInt(e.key(name), n, 10) }

// time is in microseconds, with three decimals.
func (e event) time(name string, d time.Duration) event {
	d = max(d, 0)
	return append(e.number(name, d.Microseconds()), '.', byte('0'+d/100%10), byte('0'+d/10%10), byte('0'+d%10))
}

func (tr *trace) begin(kind, name string, process, thread int) event {
	e := event(tr.out.AvailableBuffer())
	if tr.events++; tr.events > 1 {
		e = append(e, ',')
	}
	e = append(append(append(e, `{"ph":"`...), kind...), '"')
	return e.field("name", tr.quote(name)).number("pid", int64(process)).number("tid", int64(thread))
}

func (tr *trace) describe(e event, t Timing) event {
	e = append(append(e, `,"args":{"job":`...), tr.quote(t.Job)...)
	return append(e.number("pass", int64(t.Pass)).number("tile", t.Tile).number("bytes", t.Bytes), '}')
}

func (tr *trace) end(e event) {
	_, _ = tr.out.Write(append(e, "}\n"...)) // Flush reports it
}

func (tr *trace) quote(text string) []byte {
	const kept = 1024
	if tr.quoted[text] == nil {
		if len(tr.quoted) == kept {
			clear(tr.quoted)
		}
		tr.quoted[text], _ = json.Marshal(text) // any text can be
	}
	return tr.quoted[text]
}

func (tr *trace) close() error {
	fmt.Fprintln(tr.out, "]}")
	return cmp.Or(tr.out.Flush(), tr.file.Close())
}
