package record

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"jobrunner/internal/testenv"
)

// traceEvent has the keys of the Trace Event Format that the trace may use, with their types.
type traceEvent struct {
	Ph, Name, Cat string
	Pid, Tid      int32
	ID            *uint32
	Ts, Dur       *float64 // in microseconds
	Args          map[string]any
}

// imported is a trace as the format's rules, and Perfetto's, make tracks of it.
type imported struct {
	*testing.T
	processes, threads map[int32]string
	owners             map[int32]int32    // a thread's id is the same in all processes
	ends               map[string]float64 // by track
	slices             map[string]int
	open               map[uint32]*traceEvent // nil once ended
	jobs               map[string]bool
}

func importTrace(t *testing.T, dir string) imported {
	text := testenv.Must(os.ReadFile(filepath.Join(dir, TraceFile)))(t)
	var trace struct{ TraceEvents []traceEvent }
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if must(t, decoder.Decode(&trace)); !utf8.Valid(text) || !bytes.HasPrefix(text, []byte(`{"traceEvents"`)) {
		t.Error("the file would not be taken for a trace")
	}
	m := imported{
		t, map[int32]string{}, map[int32]string{}, map[int32]int32{}, map[string]float64{}, map[string]int{}, map[uint32]*traceEvent{}, map[string]bool{},
	}
	for _, e := range trace.TraceEvents {
		if owner, known := m.owners[e.Tid]; e.Pid < 1 || e.Tid < 1 || known && owner != e.Pid || e.Name == "" || !m.take(e) {
			t.Fatalf("%+v does not fit its track", e)
		}
		m.owners[e.Tid] = e.Pid
	}
	for id, e := range m.open {
		if e != nil {
			t.Errorf("the event %d never ends", id)
		}
	}
	return m
}

func (m imported) take(e traceEvent) bool {
	if job, ok := e.Args["job"].(string); ok {
		m.jobs[job] = true
	}
	name, named := e.Args["name"].(string)
	switch {
	case e.Ph == "M" && e.Name == "process_name":
		m.processes[e.Pid] = name
		return named
	case e.Ph == "M" && e.Name == "thread_name":
		m.threads[e.Tid] = name
		return named
	case e.Ts == nil || *e.Ts < 0 || e.Cat == "":
		return false
	case e.Ph == "X" && e.Dur != nil && *e.Dur >= 0:
		// Complete events must nest or follow each other, whether nanoseconds are rounded or cut off.
		track := m.processes[e.Pid] + "/" + m.threads[e.Tid]
		follows := math.Floor(*e.Ts*1000) >= m.ends[track] || *e.Dur == 0
		m.ends[track] = max(m.ends[track], math.Round(*e.Ts*1000)+math.Round(*e.Dur*1000))
		m.slices[track]++
		return follows
	case e.ID == nil:
		return false
	}
	begun, seen := m.open[*e.ID]
	if e.Ph == "b" {
		m.open[*e.ID] = &e
		m.slices[m.processes[e.Pid]+"/"+e.Name]++
		return !seen
	}
	m.open[*e.ID] = nil
	return e.Ph == "e" && begun != nil && begun.Cat == e.Cat && begun.Name == e.Name && begun.Pid == e.Pid && *begun.Ts <= *e.Ts
}

func TestTheTraceHasATrackForEachSlotAndPhase(t *testing.T) {
	m := importTrace(t, written(t, nil, func(w *Writer, start time.Time) {
		for slot := range 2 {
			w.Time(Timing{Job: "a\"\n\xff", Tile: -1, Stage: "plan", Phase: "setup", Start: start, Duration: time.Second})
			for i, phase := range []string{"read", "compute", "compute"} { // the CPU's stages take turns, block by block
				at := start.Add(time.Duration(i) * time.Microsecond)
				w.Time(Timing{Job: "b", Device: "cpu", Slot: slot, Stage: "load", Phase: phase, Start: at, Duration: time.Millisecond})
			}
		}
	}))
	want := map[string]float64{"cpu slot 0/read": 1000e3, "cpu slot 0/compute": 2001e3, "cpu slot 1/read": 1000e3, "cpu slot 1/compute": 2001e3}
	if !maps.EqualFunc(m.ends, want, func(got, want float64) bool { return math.Abs(got-want) <= 2 }) || m.slices["jobs/setup plan"] != 2 {
		t.Errorf("the tracks end at %v ns, and have the events %v", m.ends, m.slices)
	}
	if jobs := slices.Sorted(maps.Keys(m.jobs)); !slices.Equal(jobs, []string{"a\"\n\ufffd", "b"}) {
		t.Errorf("the jobs are %q", jobs)
	}
}

func TestEventsThatAbutDoNotOverlapOnceRead(t *testing.T) {
	const events = 5000
	m := importTrace(t, written(t, nil, func(w *Writer, start time.Time) {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range events {
			w.Time(Timing{Device: []string{"cuda:0", "cuda:1"}[i%2], Stage: "integrate", Phase: "compute", Start: start, Duration: time.Duration(random.Int64N(1e9))})
		}
	}))
	if want := (map[string]int{"cuda:0 slot 0/compute": events / 2, "cuda:1 slot 0/compute": events / 2}); !maps.Equal(m.slices, want) {
		t.Errorf("the tracks have the events %v", m.slices)
	}
}
