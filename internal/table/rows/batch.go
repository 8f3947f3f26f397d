package rows

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"jobrunner/internal/dtype"
)

// Span is a range of bytes in a column's data.
type Span struct{ Start, End int }

// Column holds one column of a batch.
type Column struct {
	Field
	// Data has the values, with a byte for each boolean and zeros for a null. NaNs are as they came: see WriteValues.
	Data []byte
	// Spans locates each row of a Text or List column. In text and axes, a row that repeats the one above shares its span.
	Spans []Span
	// Null is empty unless the field is nullable.
	Null []bool
}

// Cell is the bytes of one row.
func (c *Column) Cell(row int) []byte {
	if c.Varies() {
		return c.Data[c.Spans[row].Start:c.Spans[row].End]
	}
	size := c.Element.Size()
	return c.Data[row*size : (row+1)*size]
}

// Len is the number of values in one row.
func (c *Column) Len(row int) int { return len(c.Cell(row)) / c.Element.Size() }

// IsNull reports whether a row has no value.
func (c *Column) IsNull(row int) bool { return len(c.Null) > 0 && c.Null[row] }

// Batch is a run of consecutive rows.
type Batch struct {
	First   int64 // the number of the first row in the table
	Rows    int
	Size    int // the sum of the rows' sizes
	Columns []Column
}

// MaxBatch is the most bytes that a batch copies. A larger row makes a batch of its own, by Borrow.
const MaxBatch = 8 << 20

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch gives an empty batch.
func NewBatch(l *Layout, first int64) *Batch {
	b, _ := batches.Get().(*Batch)
	columns := append(b.Columns, make([]Column, max(0, len(l.Fields)-len(b.Columns)))...)[:len(l.Fields)]
	for i, c := range columns {
		columns[i] = Column{Field: l.Fields[i], Data: c.Data[:0], Spans: c.Spans[:0], Null: c.Null[:0]}
	}
	*b = Batch{First: first, Columns: columns}
	return b
}

// Release lets a later batch use this one's memory, unless tables of different shapes have bloated it.
func (b *Batch) Release() {
	held := 0
	for _, c := range b.Columns {
		held += cap(c.Data)
	}
	if held <= 2*MaxBatch {
		clear(b.Columns[len(b.Columns):cap(b.Columns)])
		batches.Put(b)
	}
}

// Append copies rows [from, to) of a record, whose sizes add up to size.
func (b *Batch) Append(r *Record, from, to, size int) {
	EachColumn(len(b.Columns), to-from, func(i int) {
		c := &b.Columns[i]
		if b.Rows == 0 && to-from >= manyRows {
			c.reserve(MaxBatch / max(1, size/(to-from)))
		}
		c.append(&r.columns[i], from, to)
	})
	b.Rows += to - from
	b.Size += size
}

// manyRows is where a column is worth a goroutine, and a batch is likely to fill.
const manyRows = 8192

// EachColumn calls do for each of a record's columns, side by side if they are long.
func EachColumn(columns, rows int, do func(i int)) {
	var group sync.WaitGroup
	causes := make([]any, columns)
	for i := range columns {
		if rows < manyRows {
			do(i)
			continue
		}
		group.Go(func() {
			defer func() { causes[i] = recover() }()
			do(i)
		})
	}
	group.Wait()
	if cause := cmp.Or(causes...); cause != nil {
		panic(cause) // in the caller's goroutine, where it costs only the job
	}
}

// reserve saves growing step by step, which costs more than the copying itself.
func (c *Column) reserve(rows int) {
	if c.Varies() {
		c.Spans = slices.Grow(c.Spans, rows)
	} else {
		c.Data = slices.Grow(c.Data, rows*c.Element.Size())
	}
	if c.Nullable {
		c.Null = slices.Grow(c.Null, rows)
	}
}

// Borrow makes a batch of one row whose lists stay in the record's memory. It must not be released.
func Borrow(l *Layout, first int64, r *Record, row int) *Batch {
	b := &Batch{First: first, Rows: 1, Columns: make([]Column, len(l.Fields))}
	for i, f := range l.Fields {
		c, source := &b.Columns[i], &r.columns[i]
		c.Field = f
		if f.Kind != List || source.IsNull(row) {
			c.append(source, row, row+1)
			continue
		}
		c.Data = source.cell(row)
		c.Spans = []Span{{0, len(c.Data)}}
	}
	return b
}

func (c *Column) append(source *recordColumn, from, to int) {
	switch c.Kind {
	case Text, List:
		for row := from; row < to; row++ {
			c.appendCell(source.cell(row))
		}
	case Bool:
		for row := from; row < to; row++ {
			c.Data = append(c.Data, source.bit(row))
		}
	case Number, Time:
		c.Data = append(c.Data, source.data[from*source.size:to*source.size]...)
	}
	if !c.Nullable {
		return
	}
	for row := from; row < to; row++ {
		null := source.hasNulls && source.IsNull(row)
		c.Null = append(c.Null, null)
		if null {
			clear(c.Cell(len(c.Null) - 1))
		}
	}
}

func (c *Column) appendCell(cell []byte) {
	if last := len(c.Spans) - 1; last >= 0 && (c.Axis || c.Kind == Text) && bytes.Equal(c.Cell(last), cell) {
		c.Spans = append(c.Spans, c.Spans[last])
		return
	}
	// File names need not be UTF-8, and readers refuse a whole table for one such byte.
	if c.Kind == Text && !utf8.Valid(cell) {
		cell = []byte(strings.ToValidUTF8(string(cell), string(utf8.RuneError)))
	}
	c.Spans = append(c.Spans, Span{len(c.Data), len(c.Data) + len(cell)})
	c.Data = append(c.Data, cell...)
}

// Float is the i-th of some values of type t.
func Float(values []byte, t dtype.Type, i int) float64 {
	switch t {
	case dtype.Float32:
		return float64(dtype.View[float32](values)[i])
	case dtype.Float64:
		return dtype.View[float64](values)[i]
	case dtype.Uint64:
		return float64(dtype.View[uint64](values)[i])
	default:
		return float64(Int(values, t, i))
	}
}

// Int is the i-th of some integers of type t. A uint64 keeps its bits.
func Int(values []byte, t dtype.Type, i int) int64 {
	switch t {
	case dtype.Uint8:
		return int64(values[i])
	case dtype.Int8:
		return int64(int8(values[i]))
	case dtype.Uint16:
		return int64(dtype.View[uint16](values)[i])
	case dtype.Int16:
		return int64(dtype.View[int16](values)[i])
	case dtype.Uint32:
		return int64(dtype.View[uint32](values)[i])
	case dtype.Int32:
		return int64(dtype.View[int32](values)[i])
	default:
		return dtype.View[int64](values)[i]
	}
}
