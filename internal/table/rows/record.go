package rows

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Record is an Arrow record that is known to fit a layout.
type Record struct {
	columns []recordColumn
	varying []*recordColumn
	fixed   int // the part of a row's size that is the same in all rows
}

type recordColumn struct {
	arrow.Array
	hasNulls bool
	data     []byte
	size     int     // of one element
	offsets  []int32 // of text and lists, in elements
}

// spanSize is what a cell of text or a list costs beside its values.
const spanSize = 16

// View checks a record against the layout. It copies nothing.
func (l *Layout) View(record arrow.Record) (*Record, error) {
	if int(record.NumCols()) != len(l.Fields) {
		return nil, fmt.Errorf("a record has %d columns and its table has %d", record.NumCols(), len(l.Fields))
	}
	r := &Record{columns: make([]recordColumn, len(l.Fields))}
	for i, f := range l.Fields {
		c := &r.columns[i]
		if err := c.view(f, record.Column(i)); err != nil {
			return nil, fmt.Errorf("column %q %w", f.Name, err)
		}
		if f.Varies() {
			r.varying = append(r.varying, c)
			r.fixed += spanSize
		} else {
			r.fixed += c.size
		}
	}
	return r, nil
}

func (c *recordColumn) view(f Field, a arrow.Array) error {
	if kind, element := Classify(a.DataType()); kind != f.Kind || element != f.Element || kind == Time && !arrow.TypeEqual(a.DataType(), f.Type) {
		return fmt.Errorf("is %s in a record and %s in its table", a.DataType(), f.Type)
	}
	*c = recordColumn{Array: a, hasNulls: a.NullN() > 0, size: f.Element.Size()}
	if c.hasNulls && !f.Nullable {
		return fmt.Errorf("holds %d nulls but is not nullable", a.NullN())
	}
	switch a := a.(type) {
	case *array.Boolean:
	case *array.String:
		c.offsets, c.data = offsets(a), buffer(a, 2)
	case *array.List:
		if nulls := a.ListValues().NullN(); nulls > 0 {
			return fmt.Errorf("holds %d nulls inside its lists, where a missing value is NaN", nulls)
		}
		c.offsets, c.data = offsets(a), Values(a.ListValues())
	default:
		c.data = Values(a)
	}
	return nil
}

// Values is the memory of an array of numbers or timestamps.
func Values(a arrow.Array) []byte {
	_, element := Classify(a.DataType())
	return buffer(a, 1)[a.Data().Offset()*element.Size():][:a.Len()*element.Size()]
}

func offsets(a arrow.Array) []int32 {
	return arrow.Int32Traits.CastFromBytes(buffer(a, 1))[a.Data().Offset():]
}

func buffer(a arrow.Array, i int) []byte {
	if b := a.Data().Buffers()[i]; b != nil {
		return b.Bytes()
	}
	return nil
}

// Size is roughly the bytes that a row takes in memory. It depends on the row's values alone.
func (r *Record) Size(row int) int {
	size := r.fixed
	for _, c := range r.varying {
		size += len(c.cell(row))
	}
	return size
}

func (c *recordColumn) cell(row int) []byte {
	if c.hasNulls && c.IsNull(row) {
		return nil
	}
	return c.data[int(c.offsets[row])*c.size : int(c.offsets[row+1])*c.size]
}

func (c *recordColumn) bit(row int) byte {
	if bools, _ := c.Array.(*array.Boolean); bools.Value(row) {
		return 1
	}
	return 0
}
