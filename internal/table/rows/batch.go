package rows

import (
	"cmp"
	"slices"
	"sync"
)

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
		columns[i] = Column{Field: l.Fields[i], Data: c.Data[:0], spans: c.spans[:0], null: c.null[:0]}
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
		if b.Rows == 0 && to-from >= manyRows && !c.Varies() {
			// Growing step by step costs more than the copying itself.
			c.Data = slices.Grow(c.Data, MaxBatch/max(1, size/(to-from))*c.Element.Size())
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
		panic(cause) // in the caller's goroutine, which survives it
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
		c.spans, c.rows = []Span{{0, len(c.Data)}}, 1
	}
	return b
}
