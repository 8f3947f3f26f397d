package table

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
)

var errDisk = errors.New("no space left")

// memoryOutput keeps files in memory, and fails the failAt-th operation on them (from 1).
type memoryOutput struct {
	files              map[string][]byte
	operations, failAt int
	open               int
}

type memoryFile struct {
	*memoryOutput
	name string
}

func (o *memoryOutput) operate() error {
	if o.operations++; o.operations == o.failAt {
		return errDisk
	}
	return nil
}

func (o *memoryOutput) Create(name string) (File, error) {
	if err := o.operate(); err != nil {
		return nil, err
	}
	if _, taken := o.files[name]; taken {
		return nil, os.ErrExist
	}
	if o.files == nil {
		o.files = map[string][]byte{}
	}
	o.files[name] = nil
	o.open++
	return memoryFile{o, name}, nil
}

func (f memoryFile) Write(p []byte) (int, error) { return f.WriteAt(p, int64(len(f.files[f.name]))) }

func (f memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.operate(); err != nil {
		return 0, err
	}
	data := f.files[f.name]
	data = append(data, make([]byte, max(0, int(offset)+len(p)-len(data)))...)
	f.files[f.name] = data
	return copy(data[offset:], p), nil
}

func (f memoryFile) Close() error {
	f.open--
	return f.operate()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func format(name string) Format {
	f, ok := Lookup(name)
	if !ok {
		panic("no format " + name)
	}
	return f
}

// writeCut writes a record in pieces whose lengths come from next.
func writeCut(f Format, out Output, record arrow.Record, next func() int64) error {
	w, err := NewWriter(f, out, record.Schema())
	if err != nil {
		return err
	}
	defer w.Abort()
	for from := int64(0); from < record.NumRows(); {
		to := min(from+next(), record.NumRows())
		if err := w.Write(record.NewSlice(from, to)); err != nil {
			return err
		}
		from = to
	}
	return w.Close()
}

func encode(tb testing.TB, name string, record arrow.Record) map[string][]byte {
	tb.Helper()
	var out memoryOutput
	if err := writeCut(format(name), &out, record, record.NumRows); err != nil {
		tb.Fatal(err)
	}
	return out.files
}

// save writes a record to a file in dir, in the format that has the name's extension.
func save(tb testing.TB, dir, name string, record arrow.Record) string {
	tb.Helper()
	path := filepath.Join(dir, name)
	for _, f := range Formats() {
		if f.Extension == filepath.Ext(name) {
			if err := os.WriteFile(path, encode(tb, f.Name, record)[""], 0o600); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return path
}

// column is a field with its values.
type column struct {
	field  arrow.Field
	values arrow.Array
}

func newRecord(columns ...column) arrow.Record {
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, c := range columns {
		fields, arrays = append(fields, c.field), append(arrays, c.values)
	}
	metadata := arrow.NewMetadata([]string{"jobrunner.format", "jobrunner.recipe"}, []string{"1", `{"bins": 1000, "note": "Å"}`})
	return array.NewRecord(arrow.NewSchema(fields, &metadata), arrays, int64(arrays[0].Len()))
}

// parsed is a nullable column given as JSON.
func parsed(name string, t arrow.DataType, values string) column {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(values), array.WithUseNumber())
	return column{arrow.Field{Name: name, Type: t, Nullable: true}, must(a, err)}
}

func series[T any](count int, value func(int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func withIdentity(count int, columns ...column) arrow.Record {
	return newRecord(append([]column{
		{arrow.Field{Name: "job", Type: arrow.BinaryTypes.String}, ConstantText("scan7").Rows(count)},
		{arrow.Field{Name: "source", Type: arrow.BinaryTypes.String}, ConstantText("raw/scan7_master.h5").Rows(count)},
		{NumberField("frame", dtype.Int64, ""), Numbers(series(count, func(i int) int64 { return int64(i) }))},
	}, columns...)...)
}

// The NaNs that an x86 processor and an NVIDIA GPU make.
var (
	cpuNaN = math.Float32frombits(0xffc00000)
	gpuNaN = math.Float32frombits(0x7fffffff)
)

// ramp counts up from 0 in steps of 1/2, with nan as the second value in each row.
func ramp(count, length int, nan float32) arrow.Array {
	return Lists(Numbers(series(count*length, func(i int) float32 {
		if i%length == 1 {
			return nan
		}
		return float32(i) / 2
	})), count)
}

func radial(count, bins int, unit string) column {
	return column{AxisField("radial", unit), ConstantAxis(series(bins, func(i int) float64 { return float64(i+1) / 10 })).Rows(count)}
}

func curves(count, bins int, nan float32) arrow.Record {
	random := rand.New(rand.NewPCG(1, 2))
	return withIdentity(count,
		column{NumberField("i0", dtype.Float64, "counts"), Numbers(series(count, func(i int) float64 { return 100 + float64(i) }))},
		radial(count, bins, "q_nm^-1"),
		column{ListField("intensity", dtype.Float32, ""), ramp(count, bins, nan)},
		column{ListField("sigma", dtype.Float32, ""), Lists(Numbers(series(count*bins, func(int) float32 { return 1 + random.Float32() })), count)})
}

func cakes(count, sectors, bins int, nan float32) arrow.Record {
	return withIdentity(count, radial(count, bins, "2th_deg"),
		column{AxisField("azimuth", "deg"), ConstantAxis(series(sectors, func(i int) float64 { return float64(90 * i) })).Rows(count)},
		column{ListField("intensity", dtype.Float32, ""), ramp(count, sectors*bins, nan)})
}

func frames(count, height, width int, nan float32) arrow.Record {
	return withIdentity(count, column{ImageField("signal", dtype.Float32, "counts", height, width), ramp(count, height*width, nan)})
}

// scalars has every type of scalar, with its extremes and a null.
func calibration() arrow.Record {
	return newRecord(parsed("poni", arrow.BinaryTypes.String, `["Distance: 0.1\n"]`), parsed("reason", arrow.BinaryTypes.String, `[""]`))
}

func scalars() []column {
	p := arrow.PrimitiveTypes
	return []column{
		parsed("text", arrow.BinaryTypes.String, `["Å", null, ""]`),
		parsed("flag", arrow.FixedWidthTypes.Boolean, `[true, null, false]`),
		parsed("i8", p.Int8, `[-128, null, 127]`), parsed("u8", p.Uint8, `[0, null, 255]`),
		parsed("i16", p.Int16, `[-32768, null, 32767]`), parsed("u16", p.Uint16, `[0, null, 65535]`),
		parsed("i32", p.Int32, `[-2147483648, null, 2147483647]`), parsed("u32", p.Uint32, `[0, null, 4294967295]`),
		parsed("i64", p.Int64, `["-9223372036854775808", null, "9223372036854775807"]`),
		parsed("u64", p.Uint64, `[0, null, "18446744073709551615"]`),
		parsed("f32", p.Float32, `[0.5, null, "-Inf"]`), parsed("f64", p.Float64, `[0.1, null, 1e300]`),
		parsed("when", arrow.FixedWidthTypes.Timestamp_us, `["2026-12-24T03:00:00.000001Z", null, "1970-01-01T00:00:00Z"]`),
	}
}

// everyType adds lists that are uneven, empty and null.
func everyType() arrow.Record {
	return newRecord(append(scalars(),
		parsed("a.b", arrow.ListOf(arrow.PrimitiveTypes.Int16), `[[-1, 2, 3], null, []]`),
		parsed("sums", arrow.ListOf(arrow.PrimitiveTypes.Float64), `[[], [1.5], null]`))...)
}
