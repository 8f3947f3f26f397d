package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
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

// Equal reports whether the tables have the same columns and rows, within the tolerance.
func (c Comparison) Equal() bool {
	return c.RowsA == c.RowsB && !slices.ContainsFunc(c.Columns, func(d Difference) bool { return !d.Equal() })
}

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

// pair is a column of table A and its namesake in B.
type pair struct {
	Difference
	a, b       int
	canCompare bool
	rtol       float64
}

func pairColumns(a, b *arrow.Schema, rtol float64) []pair {
	var pairs []pair
	for i, f := range a.Fields() {
		p := pair{Difference: Difference{Column: f.Name, Mismatch: "only in the first table", FirstRow: -1}, a: i, rtol: rtol}
		if namesakes := b.FieldIndices(f.Name); len(namesakes) > 0 {
			p.b = namesakes[0]
			p.Mismatch, p.canCompare = mismatch(f, b.Field(p.b))
		}
		pairs = append(pairs, p)
	}
	for _, f := range b.Fields() {
		if !a.HasField(f.Name) {
			pairs = append(pairs, pair{Difference: Difference{Column: f.Name, Mismatch: "only in the second table", FirstRow: -1}})
		}
	}
	return pairs
}

// mismatch says how two fields differ, and whether their values can be compared all the same.
func mismatch(a, b arrow.Field) (text string, canCompare bool) {
	kindA, _ := rows.Classify(a.Type)
	kindB, _ := rows.Classify(b.Type)
	if typeA, typeB := TypeName(a.Type), TypeName(b.Type); typeA != typeB {
		return fmt.Sprintf("type %s against %s", typeA, typeB), kindA == kindB && kindA != rows.Time
	}
	for _, key := range []string{UnitKey, ShapeKey} {
		valueA, _ := a.Metadata.GetValue(key)
		if valueB, _ := b.Metadata.GetValue(key); valueA != valueB {
			return fmt.Sprintf("%s %q against %q", key, valueA, valueB), true
		}
	}
	return "", true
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

func (p *pair) compareRows(a, b arrow.Array, first int64) {
	compareCells := p.cellComparer(a, b)
	for row := range a.Len() {
		before := p.Different
		if a.IsNull(row) || b.IsNull(row) {
			p.tally(a.IsNull(row) == b.IsNull(row))
		} else {
			compareCells(row)
		}
		if before == 0 && p.Different > 0 {
			p.FirstRow = first + int64(row)
		}
	}
}

func (p *pair) cellComparer(a, b arrow.Array) func(row int) {
	switch a := a.(type) {
	case *array.String:
		return func(row int) { p.tally(a.Value(row) == b.(*array.String).Value(row)) }
	case *array.Boolean:
		return func(row int) { p.tally(a.Value(row) == b.(*array.Boolean).Value(row)) }
	case *array.List:
		b := b.(*array.List)
		valuesA, valuesB := newNumbers(a.ListValues()), newNumbers(b.ListValues())
		return func(row int) {
			startA, endA := a.ValueOffsets(row)
			startB, endB := b.ValueOffsets(row)
			if endA-startA != endB-startB {
				p.tally(false)
				return
			}
			p.compareRuns(valuesA, valuesB, int(startA), int(startB), int(endA-startA))
		}
	case *array.Timestamp: // a tolerance relative to 1970 would mean nothing
		return func(row int) { p.tally(a.Value(row) == b.(*array.Timestamp).Value(row)) }
	}
	valuesA, valuesB := newNumbers(a), newNumbers(b)
	return func(row int) { p.compareRuns(valuesA, valuesB, row, row, 1) }
}

// tally counts a value that is either identical or unlike.
func (p *pair) tally(identical bool) {
	p.Values++
	if !identical {
		p.Different++
		p.Beyond++
		p.Unlike++
	}
}

type numbers struct {
	arrow.Array
	data     []byte
	element  dtype.Type
	hasNulls bool
}

func newNumbers(a arrow.Array) *numbers {
	_, element := rows.Classify(a.DataType())
	return &numbers{a, rows.Values(a), element, a.NullN() > 0}
}

func (p *pair) compareRuns(a, b *numbers, i, j, count int) {
	size := a.element.Size()
	if a.element == b.element && !a.hasNulls && !b.hasNulls && bytes.Equal(a.data[i*size:][:count*size], b.data[j*size:][:count*size]) {
		p.Values += int64(count)
		return
	}
	for end := i + count; i < end; i, j = i+1, j+1 {
		if a.IsNull(i) || b.IsNull(j) {
			p.tally(a.IsNull(i) == b.IsNull(j))
			continue
		}
		x, y := rows.Float(a.data, a.element, i), rows.Float(b.data, b.element, j)
		distance := math.Abs(x - y)
		if distance < 1<<62 && !a.element.IsFloat() && !b.element.IsFloat() { // exact, also above 2⁵³
			distance = math.Abs(float64(rows.Int(a.data, a.element, i) - rows.Int(b.data, b.element, j)))
		}
		p.measure(x, y, distance)
	}
}

func (p *pair) measure(x, y, distance float64) {
	if distance == 0 || math.IsNaN(distance) || math.IsInf(distance, 0) {
		p.tally(x == y || math.IsNaN(x) && math.IsNaN(y))
		return
	}
	relative := distance / max(math.Abs(x), math.Abs(y))
	p.Values++
	p.Different++
	if relative > p.rtol {
		p.Beyond++
	}
	p.MaxAbsolute, p.MaxRelative = max(p.MaxAbsolute, distance), max(p.MaxRelative, relative)
}
