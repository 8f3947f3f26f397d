package table

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/hdf5/h5write"
)

// checkReadsAs compares a file with a record by Arrow's own comparison.
func checkReadsAs(t *testing.T, path string, want arrow.Record) {
	t.Helper()
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	for i, f := range want.Schema().Fields() {
		if got := r.Schema().Field(i); got.Name != f.Name || TypeName(got.Type) != TypeName(f.Type) || !got.Metadata.Equal(f.Metadata) {
			t.Fatalf("%s: field %v, want %v", path, got, f)
		}
	}
	var row int64
	record, err := r.Read()
	for ; err == nil; record, err = r.Read() {
		for i, got := range record.Columns() {
			wanted := array.NewSlice(want.Column(i), row, row+record.NumRows())
			if !sameValues(got, wanted) {
				t.Errorf("%s: column %s differs in rows from %d", path, want.ColumnName(i), row)
			}
		}
		row += record.NumRows()
	}
	if !errors.Is(err, io.EOF) || row != want.NumRows() {
		t.Errorf("%s: %d rows of %d, then %v", path, row, want.NumRows(), err)
	}
}

func sameValues(a, b arrow.Array) bool {
	return array.ApproxEqual(a, b, array.WithNaNsEqual(true), array.WithAbsTolerance(0))
}

func TestRoundTrip(t *testing.T) {
	for name, record := range map[string]arrow.Record{
		"types": everyType(), "curves": curves(1100, 1000, gpuNaN), "huge": frames(1, 1500, 1450, gpuNaN), "empty": curves(0, 10, 0),
		"changing": newRecord(column{AxisField("radial", ""), parsed("", arrow.ListOf(arrow.PrimitiveTypes.Float64), `[[1], [1], [2, 3], [], [1]]`).values}),
		"counts":   withIdentity(1, column{arrow.Field{Name: "signal", Type: arrow.ListOf(arrow.PrimitiveTypes.Uint32)}, Lists(Numbers(series(2_200_000, func(i int) uint32 { return uint32(i % 7) })), 1)}),
	} {
		for _, extension := range []string{".parquet", ".arrow"} {
			checkReadsAs(t, save(t, t.TempDir(), name+extension, record), record)
		}
	}
}

func TestFileNameThatIsNotUTF8(t *testing.T) {
	field := arrow.Field{Name: "source", Type: arrow.BinaryTypes.String}
	path := save(t, t.TempDir(), "a.parquet", newRecord(column{field, ConstantText("m\xfcller").Rows(2)}))
	checkReadsAs(t, path, newRecord(column{field, ConstantText("m\ufffdller").Rows(2)}))
}

func TestReadMetadata(t *testing.T) {
	dir, record := t.TempDir(), curves(2, 3, 0)
	for _, name := range []string{"a.parquet", "a.arrow", "a.nxs"} {
		if got, err := ReadMetadata(save(t, dir, name, record)); err != nil || !maps.Equal(got.ToMap(), record.Schema().Metadata().ToMap()) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	raw := must(os.Create(filepath.Join(dir, "raw.h5")))
	if err := errors.Join(h5write.New(raw).Close(), raw.Close()); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{raw.Name(), save(t, dir, "a.csv", record)} {
		if _, err := ReadMetadata(path); !errors.Is(err, ErrOtherFormat) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestFloats(t *testing.T) {
	lists, _, err := array.FromJSON(memory.DefaultAllocator, arrow.ListOf(arrow.PrimitiveTypes.Int16), strings.NewReader(`[[9], [1, -2, null]]`))
	if got := Floats(must(lists, err).(*array.List), 1); !slices.Equal(got[:2], []float64{1, -2}) || !math.IsNaN(got[2]) {
		t.Errorf("got %v", got)
	}
}

// compareWithItself reads every value of a file.
func compareWithItself(tb testing.TB, path string, content []byte) error {
	tb.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		tb.Fatal(err)
	}
	result, err := Compare(path, path, 0)
	if err != nil && !strings.Contains(err.Error(), path) || err == nil && !result.Equal() {
		tb.Fatalf("the error does not name the file, or the file differs from itself: %v, %+v", err, result)
	}
	return err
}

func TestDamagedFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	for _, name := range []string{"parquet", "arrow"} {
		whole := encode(t, name, newRecord(append(scalars()[:3], radial(3, 4, "r_mm"))...))[""]
		if err := compareWithItself(t, path, whole[:len(whole)/2]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("half of a %s file: %v", name, err)
		}
		found := 0
		for at := range whole {
			damaged := slices.Clone(whole)
			damaged[at] ^= 0x7f
			if compareWithItself(t, path, damaged) != nil {
				found++
			}
		}
		if found < len(whole)/4 {
			t.Errorf("%s: only %d of %d changed bytes were noticed", name, found, len(whole))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, "parquet", everyType())[""])
	f.Add(encode(f, "arrow", everyType())[""])
	f.Fuzz(func(t *testing.T, content []byte) {
		_ = compareWithItself(t, filepath.Join(t.TempDir(), "table"), content)
	})
}

func TestAPageThatIsShortOfLevelsIsAnError(t *testing.T) {
	var content bytes.Buffer
	root := must(schema.NewGroupNode("table", parquet.Repetitions.Required, schema.FieldList{schema.NewInt32Node("n", parquet.Repetitions.Optional, -1)}, -1))
	writer := file.NewParquetWriter(&content, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithDictionaryDefault(false))))
	group := writer.AppendRowGroup()
	column := must(group.NextColumn()).(*file.Int32ColumnChunkWriter)
	must(column.WriteBatch(make([]int32, 50), slices.Repeat([]int16{1}, 50), nil))
	if err := errors.Join(column.Close(), group.Close(), writer.Close()); err != nil {
		t.Fatal(err)
	}
	// The levels take two bytes: a run of 50 ones, which becomes one of 20.
	damaged := bytes.Replace(content.Bytes(), []byte{2, 0, 0, 0, 50 << 1, 1}, []byte{2, 0, 0, 0, 20 << 1, 1}, 1)
	if err := compareWithItself(t, filepath.Join(t.TempDir(), "table"), damaged); err == nil || !strings.Contains(err.Error(), `column "n"`) {
		t.Errorf("got %v", err)
	}
}
