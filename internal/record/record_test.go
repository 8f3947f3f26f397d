package record

import (
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/disk"
	"jobrunner/internal/flow"
	"jobrunner/internal/table"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written is the folder of a run that fill has timed.
func written(t *testing.T, jobs []Job, fill func(*Writer, time.Time)) string {
	run := &Run{Start: time.Now(), Output: t.TempDir()}
	run.Name = NewName(run.Start)
	w, err := Start(disk.OS{}, run)
	must(t, err)
	fill(w, run.Start)
	must(t, errors.Join(w.Close(run, jobs), w.Finish(run)))
	return w.Dir
}

func TestJobsComeBackAsTheyWereWritten(t *testing.T) {
	totals := flow.Totals{
		Expected: 10, Rejected: 3, Reasons: map[string]int64{"missing": 2, `monitor "i0"`: 1},
		Counts: map[string]int64{flow.InvalidPixels: 0, "hits": 5},
	}
	jobs := []Job{{"a", "a.h5", Done, "new input", NewAccount(totals, Done)}, {"b", "b.h5", Failed, "damaged", NewAccount(totals, Failed)}}
	if done, failed := jobs[0], jobs[1]; done.Used != 7 || failed.Used != 0 || failed.Rejected != 10 || failed.Reasons[0] != (Tally{"job failed", 7}) {
		t.Errorf("the accounts do not add up: %+v", jobs)
	}
	got, err := ReadJobs(written(t, jobs, func(*Writer, time.Time) {}))
	if must(t, err); !reflect.DeepEqual(got, jobs) {
		t.Errorf("got  %+v\nwant %+v", got, jobs)
	}
}

func TestTenMillionFramesLeaveBoundedTimingsAndWholeTotals(t *testing.T) {
	const tiles, busy = 10_000_000 / 8, time.Millisecond
	phases := []string{"read", "compute"}
	var timeline *Timeline
	dir := written(t, nil, func(w *Writer, start time.Time) {
		for i := range tiles {
			at := start.Add(time.Duration(i) * busy)
			w.Time(Timing{Job: "j", Device: "cpu", Slot: i / 2 % 3, Tile: int64(i), Stage: "load", Phase: phases[i%2], Start: at, Duration: busy})
		}
		timeline = &w.Timeline
	})
	reader, err := table.Open(filepath.Join(dir, TimingsFile))
	must(t, err)
	var rows, total int64
	for batch, err := reader.Read(); !errors.Is(err, io.EOF); batch, err = reader.Read() {
		must(t, err)
		for _, duration := range batch.Column(batch.Schema().FieldIndices("duration_ns")[0]).(*array.Int64).Int64Values() {
			rows, total = rows+1, total+duration
		}
	}
	if must(t, reader.Close()); rows != maxTileRows+2 || time.Duration(total) != tiles*busy {
		t.Errorf("%d rows hold %d ns", rows, total)
	}

	var steps int
	var drawn time.Duration
	for _, track := range timeline.Tracks {
		for _, step := range track.Busy {
			steps, drawn = steps+1, drawn+step
		}
	}
	if steps > 3*len(phases)*maxSteps || drawn != tiles*busy {
		t.Errorf("the timeline has %d steps, with %v", steps, drawn)
	}

	var trace struct{ TraceEvents []struct{} }
	if must(t, disk.ReadJSON(filepath.Join(dir, TraceFile), &trace)); len(trace.TraceEvents) != maxTraceEvents {
		t.Errorf("the trace has %d events", len(trace.TraceEvents))
	}
}

func TestRunNamesSortByTime(t *testing.T) {
	early := time.Date(2026, 12, 24, 23, 0, 0, 0, time.FixedZone("east", 7200))
	late := early.Add(time.Microsecond).UTC()
	if a, b, twin := NewName(early), NewName(late), NewName(early); a >= b || a == twin {
		t.Errorf("%s should come before %s, and differ from %s", a, b, twin)
	}
}
