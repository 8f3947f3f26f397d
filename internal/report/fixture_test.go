package report

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/disk/disktest"
	"jobrunner/internal/dtype"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
)

var unsynced = disktest.FS(func(disktest.Op, string) error { return nil })

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// counter is a table's writer that only counts rows.
type counter struct {
	table.Writer
	rows int64
}

func (c *counter) Write(record arrow.Record) error {
	c.rows += record.NumRows()
	return nil
}

// curves have bin i at q = i + 1, and in it the intensity q × (frame + 1).
func curves(frames, bins int) arrow.Record {
	numbers, centres, values := make([]int64, frames), make([]float64, bins), make([]float32, frames*bins)
	for i := range values {
		numbers[i/bins], centres[i%bins], values[i] = int64(i/bins), float64(i%bins+1), float32((i%bins+1)*(i/bins+1))
	}
	return array.NewRecord(arrow.NewSchema([]arrow.Field{
		table.NumberField("frame", dtype.Int64, ""), table.AxisField("radial", "q_nm^-1"), table.ListField("intensity", dtype.Float32, "1/cm"),
	}, nil), []arrow.Array{table.Numbers(numbers), table.ConstantAxis(centres).Rows(frames), table.Lists(table.Numbers(values), frames)}, int64(frames))
}

// night writes the record of a run.
type night struct {
	testing.TB
	*record.Writer
	run   record.Run
	store *Store
	jobs  []record.Job
	index Index
}

func newNight(tb testing.TB, output, shard string) *night {
	n := &night{TB: tb, run: record.Run{Start: time.Now(), Output: output, Shard: shard, Unit: "frames", Devices: []device.Info{{Name: "cuda:0"}}}}
	n.run.Name = record.NewName(n.run.Start)
	n.Writer = testenv.Must(record.Start(unsynced, &n.run))(tb)
	n.store = NewStore(unsynced, &n.run)
	return n
}

func (n *night) keep(rows arrow.Record) Place {
	tee := NewTee(&counter{}, rows.Schema())
	must(n, tee.Write(rows))
	return testenv.Must(n.store.Keep(tee))(n)
}

// job adds a job, whose tables have their plots at the places given.
func (n *night) job(name string, status record.Status, reason string, used int64, places ...Place) {
	for i, place := range places {
		n.index.Add(len(n.jobs), []string{"curves", "second", "third"}[i], provenance.Settings{{Key: "note", Value: name}}, place)
	}
	n.jobs = append(n.jobs, record.Job{Name: name, Source: name + "_master.h5", Status: status, Reason: reason, Account: record.Account{Expected: used, Used: used}})
}

// work times one phase of a tile, in milliseconds.
func (n *night) work(slot int, phase string, from, to time.Duration) {
	t := record.Timing{Device: "cuda:0", Slot: slot, Stage: phase + "_stage", Phase: phase, Duration: (to - from) * time.Millisecond}
	if t.Start = n.run.Start.Add(from * time.Millisecond); slot == record.WholeJobs {
		t.Tile = -1
	}
	n.Time(t)
}

func (n *night) log(message, job string) { n.Tee(zap.NewNop()).Info(message, zap.String("job", job)) }

// end gives the run's folder.
func (n *night) end() string {
	must(n, n.Close(&n.run, n.jobs))
	n.run.End, n.run.ExitStatus, n.index.Timeline = time.Now(), new(0), n.Timeline
	must(n, errors.Join(n.Finish(&n.run), n.store.Close(n.index)))
	return n.Dir
}

// saved is the path and the text of a folder's page.
func saved(tb testing.TB, folder string) (path, text string) {
	path = filepath.Join(tb.TempDir(), record.ReportFile)
	must(tb, testenv.Must(Load(folder))(tb).Save(unsynced, path))
	return path, string(testenv.Must(os.ReadFile(path))(tb))
}

// scalars is a table of float64 columns.
func scalars(rows int, row func(i int) []float64, names ...string) arrow.Record {
	fields, arrays := make([]arrow.Field, len(names)), make([]arrow.Array, len(names))
	for k, name := range names {
		values := make([]float64, rows)
		for i := range values {
			values[i] = row(i)[k]
		}
		fields[k], arrays[k] = table.NumberField(name, dtype.Float64, ""), table.Numbers(values)
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(rows))
}
