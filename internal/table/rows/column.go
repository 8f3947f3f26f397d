package rows

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Span is a range of bytes in a column's data.
type Span struct{ Start, End int }

// Column holds one column of a batch.
type Column struct {
	Field
	// Data has the values, with a byte for each boolean and zeros for a null. NaNs are as they came: see WriteValues.
	Data []byte

	// Both lists may end early, so that a constant or a column without nulls costs nothing for each row.
	spans []Span // the rows after the last repeat it
	null  []bool // the rows after the last have values
	rows  int
}

// Rows is the number of rows.
func (c *Column) Rows() int { return c.rows }

// Span locates a row of a Text or List column. In text and axes, a row that repeats the one above shares its span.
func (c *Column) Span(row int) Span { return c.spans[min(row, len(c.spans)-1)] }

// RepeatsFrom is a row of a Text or List column whose span all later rows share.
func (c *Column) RepeatsFrom() int { return len(c.spans) - 1 }

// Cell is the bytes of one row.
func (c *Column) Cell(row int) []byte {
	if c.Varies() {
		span := c.Span(row)
		return c.Data[span.Start:span.End]
	}
	size := c.Element.Size()
	return c.Data[row*size : (row+1)*size]
}

// Len is the number of values in one row.
func (c *Column) Len(row int) int { return len(c.Cell(row)) / c.Element.Size() }

// IsNull reports whether a row has no value.
func (c *Column) IsNull(row int) bool { return row < len(c.null) && c.null[row] }

// HasNulls reports whether any row has no value.
func (c *Column) HasNulls() bool { return len(c.null) > 0 }

func (c *Column) append(source *recordColumn, from, to int) {
	first := c.rows
	switch c.Kind {
	case Text, List:
		c.appendCells(source, from, to)
	case Bool:
		for row := from; row < to; row++ {
			c.Data = append(c.Data, source.bit(row))
		}
	case Number, Time:
		c.Data = append(c.Data, source.data[from*source.size:to*source.size]...)
	}
	c.rows += to - from
	for row := from; row < to && source.hasNulls; row++ {
		if here := first + row - from; source.IsNull(row) {
			c.null = append(append(c.null, make([]bool, here-len(c.null))...), true)
			clear(c.Cell(here))
		}
	}
}

func (c *Column) appendCells(source *recordColumn, from, to int) {
	shares := c.Axis || c.Kind == Text
	if shares && source.repeats(from, to) {
		to = min(to, from+1)
	}
	for row := from; row < to; row++ {
		cell, here := source.cell(row), c.rows+row-from
		// File names need not be UTF-8, and readers refuse a whole table for one such byte.
		if c.Kind == Text && !utf8.Valid(cell) {
			cell = []byte(strings.ToValidUTF8(string(cell), string(utf8.RuneError)))
		}
		if shares && here > 0 && bytes.Equal(c.Cell(here-1), cell) {
			continue
		}
		for len(c.spans) < here {
			c.spans = append(c.spans, c.Span(here))
		}
		c.spans = append(c.spans, Span{len(c.Data), len(c.Data) + len(cell)})
		c.Data = append(c.Data, cell...)
	}
}
