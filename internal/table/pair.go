package table

import (
	"bytes"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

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
