package export

import (
	"math"
	"strconv"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// list is one row of a column of lists.
type list struct {
	values  []byte
	element dtype.Type
	count   int
}

func newList(b *rows.Batch, column, row int) list {
	c := &b.Columns[column]
	return list{c.Cell(row), c.Element, c.Len(row)}
}

func (l list) at(i int) float64 { return rows.Float(l.values, l.element, i) }

// extremes gives the least and greatest finite values. If there are none, least is above greatest.
func (l list) extremes() (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for i := range l.count {
		if v := l.at(i); isFinite(v) {
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	return least, greatest
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// appendNumber appends the shortest text that reads back as the i-th of the values.
func appendNumber(text, values []byte, t dtype.Type, i int) []byte {
	switch {
	case t.IsFloat():
		return strconv.AppendFloat(text, rows.Float(values, t, i), 'g', -1, 8*t.Size())
	case t.IsUnsigned():
		return strconv.AppendUint(text, uint64(rows.Int(values, t, i)), 10)
	}
	return strconv.AppendInt(text, rows.Int(values, t, i), 10)
}
