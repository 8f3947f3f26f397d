package table

import (
	"bytes"
	"fmt"
	"math"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// Keys of field metadata.
const (
	// UnitKey gives a column's unit. That of a radial axis is named as in a pipeline, such as "q_nm^-1".
	UnitKey = rows.UnitKey
	// AxisKey is "true" on a list that is normally the same in every row.
	AxisKey = rows.AxisKey
	// ShapeKey is "H,W" on a list that is an image.
	ShapeKey = rows.ShapeKey
)

// NumberField describes a column with one number in each row. The unit may be empty.
func NumberField(name string, t dtype.Type, unit string) arrow.Field {
	return field(name, rows.ArrowType(t), unit, map[string]string{})
}

// ListField describes a column with a list of numbers in each row.
func ListField(name string, t dtype.Type, unit string) arrow.Field {
	return field(name, arrow.ListOf(rows.ArrowType(t)), unit, map[string]string{})
}

// AxisField describes the float64 bin centres of the table's other lists.
func AxisField(name, unit string) arrow.Field {
	return field(name, arrow.ListOf(arrow.PrimitiveTypes.Float64), unit, map[string]string{AxisKey: "true"})
}

// ImageField describes a column with an image in each row.
func ImageField(name string, t dtype.Type, unit string, height, width int) arrow.Field {
	return field(name, arrow.ListOf(rows.ArrowType(t)), unit, map[string]string{ShapeKey: fmt.Sprintf("%d,%d", height, width)})
}

func field(name string, t arrow.DataType, unit string, metadata map[string]string) arrow.Field {
	if unit != "" {
		metadata[UnitKey] = unit
	}
	return arrow.Field{Name: name, Type: t, Metadata: arrow.MetadataFrom(metadata)}
}

// TypeName names a column's type for people, as in "list of float32".
func TypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.ListType:
		return "list of " + t.Elem().String()
	case *arrow.TimestampType:
		return "timestamp in " + t.Unit.String()
	case *arrow.StringType:
		return "text"
	}
	return t.String()
}

// Numbers is a column over values, which it does not copy. Like the other columns made here, it needs no Release.
func Numbers[T dtype.Number](values []T) arrow.Array {
	_, t := rows.Classify(arrow.GetDataType[T]())
	return NumbersOf(t, dtype.Bytes(values))
}

// NumbersOf is a column over the memory of values of type t.
func NumbersOf(t dtype.Type, values []byte) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(rows.ArrowType(t), len(values)/t.Size(), buffers, nil, 0, 0))
}

// Lists is a column of count equally long lists over a column of numbers.
func Lists(values arrow.Array, count int) arrow.Array {
	buffers := []*memory.Buffer{nil, evenOffsets(count, values.Len()/max(count, 1))}
	return array.MakeFromData(array.NewData(arrow.ListOf(values.DataType()), count, buffers, []arrow.ArrayData{values.Data()}, 0, 0))
}

func evenOffsets(count, length int) *memory.Buffer {
	offsets := make([]int32, count+1)
	for i := range offsets {
		offsets[i] = int32(i * length)
	}
	return memory.NewBufferBytes(dtype.Bytes(offsets))
}

// Constant gives columns that hold the same value in every row. They all share the memory
// of the longest one asked for. It is safe for concurrent use.
type Constant struct {
	build   func(count int) arrow.Array
	mu      sync.Mutex
	longest arrow.Array
}

// ConstantText repeats a string, such as a job's name.
func ConstantText(text string) *Constant {
	return &Constant{build: func(count int) arrow.Array {
		buffers := []*memory.Buffer{nil, evenOffsets(count, len(text)), memory.NewBufferBytes(bytes.Repeat([]byte(text), count))}
		return array.MakeFromData(array.NewData(arrow.BinaryTypes.String, count, buffers, nil, 0, 0))
	}}
}

// ConstantAxis repeats a list of bin centres.
func ConstantAxis(centres []float64) *Constant {
	return &Constant{build: func(count int) arrow.Array {
		return Lists(NumbersOf(dtype.Float64, bytes.Repeat(dtype.Bytes(centres), count)), count)
	}}
}

// Rows is a column of count rows.
func (c *Constant) Rows(count int) arrow.Array {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.longest == nil || c.longest.Len() < count {
		c.longest = c.build(count)
	}
	return array.NewSlice(c.longest, 0, int64(count))
}

// Floats converts one row of a column of lists of numbers. A null among them becomes NaN.
func Floats(lists *array.List, row int) []float64 {
	start, end := lists.ValueOffsets(row)
	elements := array.NewSlice(lists.ListValues(), start, end)
	_, t := rows.Classify(elements.DataType())
	values := make([]float64, elements.Len())
	dtype.Convert(values, rows.Values(elements), t)
	for i := range values {
		if elements.IsNull(i) {
			values[i] = math.NaN()
		}
	}
	return values
}
