package table

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Comparison is how two tables differ. Columns are matched by name and rows by position, as far as both tables go.
type Comparison struct {
	RowsA   int64        `json:"rows_a"`
	RowsB   int64        `json:"rows_b"`
	Columns []Difference `json:"columns"`
}

// Difference is how one column differs. NaN equals NaN, and null equals null.
type Difference struct {
	Column string `json:"column"`
	// Mismatch says that one table lacks the column, or has another type or unit. It is empty otherwise.
	Mismatch string `json:"mismatch,omitempty"`
	// Values is how many were compared, Different how many of those are not identical,
	// and Beyond how many of those are not within the tolerance either.
	Values    int64 `json:"values"`
	Different int64 `json:"different"`
	Beyond    int64 `json:"beyond"`
	// Unlike counts the differences that have no size: in text, in a list's length,
	// or where just one side is null, NaN or infinite. They are beyond any tolerance.
	Unlike int64 `json:"unlike"`
	// MaxAbsolute is the greatest |a − b|, and MaxRelative the greatest |a − b| / max(|a|, |b|).
	MaxAbsolute float64 `json:"max_absolute"`
	MaxRelative float64 `json:"max_relative"`
	// FirstRow is the first row that differs, or -1.
	FirstRow int64 `json:"first_row"`
}

// Identical reports whether the column is the same in both tables.
func (d Difference) Identical() bool { return d.Mismatch == "" && d.Different == 0 }

// Equal reports whether the column is the same within the tolerance.
func (d Difference) Equal() bool { return d.Mismatch == "" && d.Beyond == 0 }

// Compare streams two Parquet or Arrow files. Numbers are equal if |a − b| ≤ rtol × max(|a|, |b|).
func Compare(pathA, pathB string, rtol float64) (result Comparison, err error) {
	var a, b cursor
	if a.Reader, err = Open(pathA); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if b.Reader, err = Open(pathB); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()

	pairs := pairColumns(a.Schema(), b.Schema(), rtol)
	for {
		if err := errors.Join(a.fill(), b.fill()); err != nil {
			return result, err
		}
		count := min(a.left, b.left)
		if count == 0 {
			break
		}
		for i := range pairs {
			if p := &pairs[i]; p.canCompare {
				p.compareRows(a.slice(p.a, count), b.slice(p.b, count), a.read-a.left)
			}
		}
		a.left, b.left = a.left-count, b.left-count
	}
	if err := errors.Join(a.drain(), b.drain()); err != nil {
		return result, err
	}
	result = Comparison{RowsA: a.read, RowsB: b.read}
	for _, p := range pairs {
		result.Columns = append(result.Columns, p.Difference)
	}
	return result, nil
}

// cursor is a place in a table: the last left rows of record are still to be compared.
type cursor struct {
	*Reader
	record     arrow.Record
	read, left int64
}

func (c *cursor) fill() error {
	if c.left > 0 {
		return nil
	}
	record, err := c.Read()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		c.record, c.left, c.read = record, record.NumRows(), c.read+record.NumRows()
	}
	return err
}

func (c *cursor) drain() error {
	for c.left > 0 {
		c.left = 0
		if err := c.fill(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) slice(column int, count int64) arrow.Array {
	from := c.record.NumRows() - c.left
	return array.NewSlice(c.record.Column(column), from, from+count)
}
