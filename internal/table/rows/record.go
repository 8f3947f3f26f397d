package rows

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Record is an Arrow record that is known to fit a layout.
type Record struct {
	rows    int
	columns []recordColumn
	varying []*recordColumn // those whose cells differ in length
	fixed   int             // the part of a row's size that is the same in all rows
}

type recordColumn struct {
	arrow.Array
	hasNulls bool
	data     []byte
	size     int     // of one element
	offsets  []int32 // of text and lists, in elements
	even     bool    // the cells of text or lists are equally long, and none is null
}

// spanSize is what a cell of text or a list costs beside its values.
const spanSize = 16

// View checks a record against the layout. It copies nothing.
func (l *Layout) View(record arrow.Record) (*Record, error) {
	if int(record.NumCols()) != len(l.Fields) {
		return nil, fmt.Errorf("a record has %d columns and its table has %d", record.NumCols(), len(l.Fields))
	}
	r := &Record{rows: int(record.NumRows()), columns: make([]recordColumn, len(l.Fields))}
	for i, f := range l.Fields {
		c := &r.columns[i]
		if err := c.view(f, record.Column(i)); err != nil {
			return nil, fmt.Errorf("column %q %w", f.Name, err)
		}
		switch {
		case !f.Varies():
			r.fixed += c.size
		case c.even:
			r.fixed += spanSize + len(c.cell(0))
		default:
			r.varying = append(r.varying, c)
			r.fixed += spanSize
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
	c.even = f.Varies() && !c.hasNulls && a.Len() > 0 && evenlySpaced(c.offsets[:a.Len()+1])
	return nil
}

func evenlySpaced(offsets []int32) bool {
	step, expected := offsets[1]-offsets[0], offsets[0]
	for _, offset := range offsets {
		if offset != expected {
			return false
		}
		expected += step
	}
	return true
}

// repeats reports whether the cells of rows [from, to) are known to be all the same.
func (c *recordColumn) repeats(from, to int) bool {
	if !c.even || from == to {
		return false
	}
	cells, size := c.data[int(c.offsets[from])*c.size:int(c.offsets[to])*c.size], len(c.cell(from))
	return bytes.Equal(cells[size:], cells[:len(cells)-size])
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

// Fit counts the rows from a given one on whose sizes add up to at most room, and gives that sum.
func (r *Record) Fit(from, room int) (rows, size int) {
	left := r.rows - from
	if len(r.varying) == 0 {
		rows = min(left, max(room, 0)/r.fixed)
		return rows, rows * r.fixed
	}
	for ; rows < left; rows++ {
		next := size + r.Size(from+rows)
		if next > room {
			break
		}
		size = next
	}
	return rows, size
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
