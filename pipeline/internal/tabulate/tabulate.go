// Package tabulate makes Arrow records of the columns that come back from a device, and of their labels.
package tabulate

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/table"
	"jobrunner/internal/table/rows"
)

// Rows makes the records of one description: job, source, its labels, the job's labels, axes and columns.
type Rows struct {
	Schema *arrow.Schema
	desc   *flow.Desc
	makers []maker
}

type maker func(box selection, columns [][]byte) arrow.Array

// New fails if two columns would have one name.
func New(job *flow.Job, desc *flow.Desc) (*Rows, error) {
	r := &Rows{desc: desc}
	var fields []arrow.Field
	add := func(field arrow.Field, m maker) { fields, r.makers = append(fields, field), append(r.makers, m) }
	add(textField("job"), constant(table.ConstantText(job.Name)))
	if desc.Label("source") < 0 {
		add(textField("source"), constant(table.ConstantText(job.Source)))
	}
	for _, l := range slices.Concat(desc.Labels, job.Labels) {
		if !l.IsHidden() {
			add(label(desc, l))
		}
	}
	for _, axis := range desc.Axes {
		add(table.AxisField(axis.Name, axis.Unit), constant(table.ConstantAxis(axis.Values)))
	}
	for i, c := range desc.Columns {
		if !c.Hidden() && c.Name != "" {
			add(column(desc, i))
		}
	}
	r.Schema = arrow.NewSchema(fields, nil)
	for _, field := range fields {
		if len(r.Schema.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("two columns are named %q; rename the one in carry or in the sample sheet, or leave the file's own out of load_events' columns", field.Name)
		}
	}
	return r, nil
}

// Record is the records in box, with the bytes of their columns, which it does not copy.
// It is nil if all of them are omitted, and good until the next call. Long columns are made side by side.
func (r *Rows) Record(whole flow.Box, columns [][]byte) (record arrow.Record, bytes int64) {
	box := selection{Box: whole}
	if r.desc.Omit != nil {
		if box, columns = sift(r.desc, whole, columns); box.N == 0 {
			return nil, 0
		}
	}
	arrays := make([]arrow.Array, len(r.makers))
	rows.EachColumn(len(arrays), int(box.N), func(i int) { arrays[i] = r.makers[i](box, columns) })
	for _, a := range arrays {
		bytes += dataBytes(a)
	}
	return array.NewRecord(r.Schema, arrays, box.N), bytes
}

func dataBytes(a arrow.Array) int64 {
	values, count := a.DataType(), int64(a.Len())
	if list, ok := a.(*array.List); ok {
		_, count = list.ValueOffsets(list.Len() - 1)
		values = list.ListValues().DataType()
	}
	if fixed, ok := values.(arrow.FixedWidthDataType); ok {
		return count * int64(fixed.Bytes())
	}
	return 0
}

// RowBytes is the size of one record's labels and columns, taking 8 bytes for a label.
func RowBytes(desc *flow.Desc) int64 {
	bytes := 8 * int64(len(desc.Labels))
	for _, c := range desc.Columns {
		if !c.Hidden() {
			bytes += c.Bytes()
		}
	}
	return bytes
}

func textField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String}
}

func constant(c *table.Constant) maker {
	return func(box selection, _ [][]byte) arrow.Array { return c.Rows(int(box.N)) }
}

func label(desc *flow.Desc, l flow.Label) (arrow.Field, maker) {
	switch {
	case l.Int != nil:
		var values []int64
		return table.NumberField(l.Name, dtype.Int64, l.Unit), func(box selection, _ [][]byte) arrow.Array {
			values = valuesOf(values, box, l.Int)
			return table.Numbers(values)
		}
	case l.Bool != nil:
		return arrow.Field{Name: l.Name, Type: arrow.FixedWidthTypes.Boolean}, func(box selection, _ [][]byte) arrow.Array {
			builder := array.NewBooleanBuilder(memory.DefaultAllocator)
			builder.AppendValues(valuesOf(nil, box, l.Bool), nil)
			return builder.NewArray()
		}
	case l.Float != nil:
		var values []float64
		return nullable(table.NumberField(l.Name, dtype.Float64, l.Unit)), func(box selection, _ [][]byte) arrow.Array {
			values = valuesOf(values, box, l.Float)
			return nullIfNaN(table.Numbers(values), values)
		}
	}
	return textField(l.Name), func(box selection, columns [][]byte) arrow.Array {
		if l.By != "" {
			box.First, box.kept = 0, dtype.View[int64](columns[desc.Column(l.By)])
		}
		builder := array.NewStringBuilder(memory.DefaultAllocator)
		builder.AppendValues(valuesOf(nil, box, l.Text), nil)
		return builder.NewArray()
	}
}

// valuesOf uses the memory of spare, if there is enough.
func valuesOf[T any](spare []T, box selection, value func(record int64) T) []T {
	values := slices.Grow(spare[:0], int(box.N))[:box.N]
	if box.kept != nil {
		for i, distance := range box.kept[:box.N] {
			values[i] = value(box.First + distance)
		}
		return values
	}
	for i := range values {
		values[i] = value(box.First + int64(i))
	}
	return values
}

func column(desc *flow.Desc, index int) (arrow.Field, maker) {
	c := desc.Columns[index]
	numbers := func(box selection, columns [][]byte) arrow.Array {
		return table.NumbersOf(c.Type, columns[index][:box.N*desc.BytesIn(c, box.Box)])
	}
	lists := func(box selection, columns [][]byte) arrow.Array {
		return table.Lists(numbers(box, columns), int(box.N))
	}
	scalar := table.NumberField(c.Name, c.Type, c.Unit)
	switch {
	case desc.Kind == flow.Frames:
		return table.ImageField(c.Name, c.Type, c.Unit, desc.Height, desc.Width), lists
	case c.Length > 0:
		return table.ListField(c.Name, c.Type, c.Unit), lists
	case c.NullUnless != "":
		return nullable(scalar), func(box selection, columns [][]byte) arrow.Array {
			counts := dtype.View[int64](columns[desc.Column(c.NullUnless)])
			return withNulls(numbers(box, columns), func(i int) bool { return counts[i] == 0 })
		}
	case c.Type.IsFloat():
		return nullable(scalar), func(box selection, columns [][]byte) arrow.Array {
			if c.Type == dtype.Float32 {
				return nullIfNaN(numbers(box, columns), dtype.View[float32](columns[index])[:box.N])
			}
			return nullIfNaN(numbers(box, columns), dtype.View[float64](columns[index])[:box.N])
		}
	}
	return scalar, numbers
}

func nullable(field arrow.Field) arrow.Field {
	field.Nullable = true
	return field
}

func nullIfNaN[F float32 | float64](numbers arrow.Array, values []F) arrow.Array {
	for _, value := range values {
		if math.IsNaN(float64(value)) {
			return withNulls(numbers, func(i int) bool { return math.IsNaN(float64(values[i])) })
		}
	}
	return numbers
}

func withNulls(numbers arrow.Array, isNull func(i int) bool) arrow.Array {
	valid, nulls := slices.Repeat([]byte{0xff}, int(bitutil.BytesForBits(int64(numbers.Len())))), 0
	for i := range numbers.Len() {
		if isNull(i) {
			bitutil.ClearBit(valid, i)
			nulls++
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), numbers.Data().Buffers()[1]}
	return array.MakeFromData(array.NewData(numbers.DataType(), numbers.Len(), buffers, nil, nulls, 0))
}
