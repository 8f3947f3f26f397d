package table

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// samples gives, for each format, tables that span several of its batches.
func samples(nan float32) map[string][]arrow.Record {
	long, short, huge := curves(1100, 1000, nan), curves(40, 300, nan), frames(2, 1500, 1450, nan)
	return map[string][]arrow.Record{
		"parquet": {long, huge, everyType()},
		"arrow":   {long, huge, everyType()},
		"nexus":   {long, huge, newRecord(scalars()...)},
		"csv":     {short, cakes(3, 4, 5, nan), newRecord(scalars()...)},
		"xye":     {short},
		"poni":    {calibration()},
		"png":     {curves(3, 50, nan), frames(9, 20, 30, nan)},
		"fits":    {frames(9, 20, 30, nan)},
		"tiff":    {frames(9, 20, 30, nan)},
		"npy":     {frames(9, 20, 30, nan)},
	}
}

func TestBytesDependOnRowsAlone(t *testing.T) {
	fromCPU, fromGPU := samples(cpuNaN), samples(gpuNaN)
	for _, f := range Formats() {
		if len(fromCPU[f.Name]) == 0 {
			t.Errorf("%s has no samples", f.Name)
		}
		for i, record := range fromGPU[f.Name] {
			want := encode(t, f.Name, fromCPU[f.Name][i])
			for _, longest := range []int64{1, 700} {
				random := rand.New(rand.NewPCG(uint64(longest), 0))
				var out memoryOutput
				if err := writeCut(f, &out, record, func() int64 { return random.Int64N(longest + 1) }); err != nil {
					t.Fatal(err)
				}
				if !maps.EqualFunc(out.files, want, bytes.Equal) {
					t.Errorf("%s, sample %d: records of up to %d rows give other bytes", f.Name, i, longest)
				}
			}
		}
	}
}

func TestWhatLiesUnderANullIsNotWritten(t *testing.T) {
	clean := parsed("x", arrow.PrimitiveTypes.Int32, `[1, null]`)
	dirty := parsed("x", arrow.PrimitiveTypes.Int32, `[1, null]`)
	dirty.values.Data().Buffers()[1].Bytes()[4] = 77
	if !bytes.Equal(encode(t, "arrow", newRecord(clean))[""], encode(t, "arrow", newRecord(dirty))[""]) {
		t.Error("the bytes differ")
	}
}

func TestRecordMemoryIsFreeAfterWrite(t *testing.T) {
	for _, size := range []struct{ rows, length int }{{30, 100_000}, {2, 2_200_000}} {
		want := frames(size.rows, 1, size.length, gpuNaN)
		reused := frames(size.rows, 1, size.length, gpuNaN)
		pixels := reused.Column(3).Data().Children()[0].Buffers()[1].Bytes()
		var out memoryOutput
		w := must(NewWriter(format("parquet"), &out, want.Schema()))
		for row := range size.rows {
			mine := pixels[4*row*size.length:][:4*size.length]
			before := bytes.Clone(mine)
			if err := w.Write(reused.NewSlice(int64(row), int64(row+1))); err != nil || !bytes.Equal(mine, before) {
				t.Fatalf("Write changed the record, or failed: %v", err)
			}
			clear(mine)
		}
		if err := w.Close(); err != nil || !bytes.Equal(out.files[""], encode(t, "parquet", want)[""]) {
			t.Errorf("rows of %d: the file changed with the record's memory, or failed: %v", size.length, err)
		}
	}
}

func TestEveryFailureSurfaces(t *testing.T) {
	for _, f := range Formats() {
		f.pace.batchSize = min(f.pace.batchSize, 50<<10)
		record := curves(12, 1000, gpuNaN)
		if f.Folder {
			record = curves(3, 20, gpuNaN)
		} else if f.Name == "poni" {
			record = calibration()
		}
		if f.Bands {
			record = frames(3, 4, 5, gpuNaN)
		}
		var clean memoryOutput
		if err := writeCut(f, &clean, record, func() int64 { return 2 }); err != nil {
			t.Fatal(err)
		}
		for n := 1; n <= clean.operations; n++ {
			out := memoryOutput{failAt: n}
			if err := writeCut(f, &out, record, func() int64 { return 2 }); !errors.Is(err, errDisk) || out.open != 0 {
				t.Errorf("%s, operation %d of %d fails: error %v, %d files left open", f.Name, n, clean.operations, err, out.open)
			}
		}
	}
}

func TestAbortLeavesNoTable(t *testing.T) {
	record := curves(1100, 1000, gpuNaN)
	var out memoryOutput
	w := must(NewWriter(format("parquet"), &out, record.Schema()))
	if err := w.Write(record); err != nil {
		t.Fatal(err)
	}
	w.Abort()
	if out.open != 0 || bytes.HasSuffix(out.files[""], []byte("PAR1")) {
		t.Error("the file is open or complete")
	}
	if w.Write(record) == nil || w.Close() == nil {
		t.Error("the writer goes on")
	}
}

func TestRefusals(t *testing.T) {
	numbers := arrow.ListOf(arrow.PrimitiveTypes.Float32)
	one := func(name string) column { return parsed(name, arrow.PrimitiveTypes.Int64, `[1]`) }
	axis := func(values string) column {
		return column{AxisField("radial", "r_mm"), parsed("", arrow.ListOf(arrow.PrimitiveTypes.Float64), values).values}
	}
	for _, c := range []struct {
		format string
		record arrow.Record
		early  bool // Check finds it
		want   string
	}{
		{"parquet", newRecord(one("a"), one("a")), true, `two columns are named "a"`},
		{"parquet", newRecord(parsed("a", arrow.FixedSizeListOf(1, arrow.PrimitiveTypes.Float32), `[[1]]`)), true, `"a" has type fixed_size_list`},
		{"parquet", newRecord(parsed("t", arrow.FixedWidthTypes.Timestamp_s, `[1]`)), true, "millisecond"},
		{"parquet", newRecord(parsed("a", numbers, `[[null]]`)), false, "nulls inside its lists"},
		{"arrow", newRecord(column{NumberField("a", dtype.Int64, ""), parsed("", arrow.PrimitiveTypes.Int64, `[null]`).values}), false, "not nullable"},
		{"xye", cakes(1, 2, 2, 0), true, "cakes"},
		{"xye", frames(1, 2, 2, 0), true, "1-D curves"},
		{"xye", newRecord(radial(1, 1, "equal steps"), parsed("y", numbers, `[[1]]`)), true, "must state the unit"},
		{"png", newRecord(one("a")), true, "has none"},
		{"csv", newRecord(one("radial_unit"), axis(`[[1]]`)), true, `"radial_unit"`},
		{"csv", newRecord(axis(`[[1, 2]]`), parsed("y", numbers, `[[1]]`)), false, `row 0: column "y" has 1 values`},
		{"csv", newRecord(column{ImageField("a", dtype.Float32, "", 0, 1), ramp(1, 1, 0)}), true, `shape "0,1"`},
		{"nexus", newRecord(one("a/b")), true, `"a/b"`},
		{"nexus", newRecord(axis(`[[1], [2]]`), parsed("y", numbers, `[[1], [1]]`)), false, "row 1 has another radial axis"},
		{"nexus", newRecord(parsed("y", numbers, `[[1], [1, 2]]`)), false, "row 1 has shape [2]"},
	} {
		if err := format(c.format).Check(c.record.Schema()); (err != nil) != c.early {
			t.Errorf("%s, %s: Check gives %v", c.format, c.want, err)
		}
		if err := writeCut(format(c.format), &memoryOutput{}, c.record, c.record.NumRows); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error %v, want %q", c.format, err, c.want)
		}
	}
}

func TestRecordOfAnotherSchemaIsRefused(t *testing.T) {
	w := must(NewWriter(format("parquet"), &memoryOutput{}, newRecord(parsed("a", arrow.PrimitiveTypes.Int64, `[1]`)).Schema()))
	if w.Write(newRecord(parsed("a", arrow.PrimitiveTypes.Float64, `[1]`))) == nil || w.Close() == nil {
		t.Error("floats were taken for integers")
	}
}

func TestRepeatedAxisIsNearlyFree(t *testing.T) {
	const count, bins = 1100, 1000
	if size, values := len(encode(t, "parquet", curves(count, bins, 0))[""]), count*bins*2*4; size > values*102/100 {
		t.Errorf("%d bytes hold %d of intensity and sigma", size, values)
	}
}

// discard is an output that keeps nothing.
type discard struct{}

func (discard) Create(string) (File, error)            { return discard{}, nil }
func (discard) Write(p []byte) (int, error)            { return len(p), nil }
func (discard) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
func (discard) Close() error                           { return nil }

func liveBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	for _, record := range []arrow.Record{curves(2000, 1000, gpuNaN), cakes(20, 360, 1000, gpuNaN), frames(1, 3000, 3000, gpuNaN)} {
		for _, name := range []string{"parquet", "arrow", "nexus"} {
			before := liveBytes()
			w := must(NewWriter(format(name), discard{}, record.Schema()))
			for range 6 {
				if err := w.Write(record); err != nil {
					t.Fatal(err)
				}
			}
			if held := liveBytes() - before; held > 80<<20 {
				t.Errorf("%s holds %d MiB", name, held>>20)
			}
			w.Abort()
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	tile := curves(32, 1000, gpuNaN)
	for _, f := range Formats() {
		if f.Check(tile.Schema()) != nil {
			continue
		}
		b.Run(f.Name, func(b *testing.B) {
			b.SetBytes(tile.NumRows() * 1000 * (8 + 4 + 4))
			w := must(NewWriter(f, discard{}, tile.Schema()))
			for range b.N {
				if err := w.Write(tile); err != nil {
					b.Fatal(err)
				}
			}
			if err := w.Close(); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.N)*float64(tile.NumRows())/b.Elapsed().Seconds(), "curves/s")
		})
	}
}

func BenchmarkOneRowFile(b *testing.B) {
	record := curves(1, 1000, gpuNaN)
	for b.Loop() {
		if err := writeCut(format("parquet"), discard{}, record, record.NumRows); err != nil {
			b.Fatal(err)
		}
	}
}

type faultyEncoder struct{ rows.Encoder }

func (faultyEncoder) Encode(*rows.Batch, rows.Turn) error { panic("a fault of ours") }

// Batches are encoded in goroutines of their own, where a panic would end the whole run.
func TestAPanicCostsOnlyTheTable(t *testing.T) {
	f := Format{pace: pace{workers: 2}, newFile: func(File, *rows.Layout) (rows.Encoder, error) { return faultyEncoder{}, nil }}
	var out memoryOutput
	err := writeCut(f, &out, curves(5, 10, gpuNaN), func() int64 { return 2 })
	if err == nil || !strings.Contains(err.Error(), "a fault of ours") || out.open != 0 {
		t.Errorf("the error is %v, and %d files are left open", err, out.open)
	}
}
