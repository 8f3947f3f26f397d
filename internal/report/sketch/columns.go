package sketch

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

const absent = -1

// columns tells what a table's columns mean.
type columns struct{ *rows.Layout }

// number is the position of a column of numbers, or absent.
func (c columns) number(name string) int {
	if i := c.Index(name); i >= 0 && c.Fields[i].Kind == rows.Number {
		return i
	}
	return absent
}

func (c columns) have(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return c.number(name) == absent })
}

// position says where on an axis each row lies: between the columns lo and hi, or from lo on for width or else for 1.
// Without lo, it lies at its number.
type position struct {
	label         string
	lo, hi, width int
}

// binned finds the axes of a histogram.
func (c columns) binned() (axes []position) {
	for i, f := range c.Fields {
		if name, ok := strings.CutSuffix(f.Name, "_lo"); ok && c.have(f.Name, name+"_hi") {
			f.Name = name
			axes = append(axes, position{label(f), i, c.number(name + "_hi"), absent})
		}
	}
	return axes
}

// position is what orders the rows, and whether a column says so.
func (c columns) position(bins []position) (_ position, placed bool) {
	switch {
	case len(bins) == 1:
		return bins[0], true
	case c.have("frame"):
		return position{"frame", c.number("frame"), absent, c.number("frames")}, true
	}
	return position{"row", absent, absent, absent}, false
}

func (p position) axis(edges []float64) axis {
	return axis{label: p.label, edges: edges, whole: p.hi == absent}
}

// spans are where the rows of a batch lie.
type spans struct{ lo, hi []float64 }

func (p position) of(b *batch) spans {
	s := spans{b.numbers(p.lo), b.numbers(p.hi)}
	if s.lo == nil {
		s.lo = make([]float64, b.rows)
		for i := range s.lo {
			s.lo[i] = float64(b.first) + float64(i)
		}
	}
	if s.hi == nil {
		widths := b.numbers(p.width)
		s.hi = make([]float64, b.rows)
		for i, lo := range s.lo {
			if s.hi[i] = lo + 1; widths != nil {
				s.hi[i] = lo + widths[i]
			}
		}
	}
	return s
}

func (s *spans) valid(row int) bool { return s.lo[row] < s.hi[row] && finite(s.hi[row]-s.lo[row]) }

func finite(v float64) bool { return v*0 == 0 }

// The unit of a radial axis names its quantity too.
var radialLabels = map[string]string{
	"q_nm^-1": "q (nm⁻¹)", "q_A^-1": "q (Å⁻¹)", "2th_deg": "2θ (deg)", "2th_rad": "2θ (rad)", "r_mm": "r (mm)",
	"d_A": "d (Å)", "wavelength_A": "wavelength (Å)", "energy_meV": "energy (meV)",
}

// label names a column with its unit.
func label(f rows.Field) string {
	if f.Name == rows.Radial {
		return cmp.Or(radialLabels[f.Unit], f.Unit, f.Name)
	}
	return f.Label()
}

// batch is a record, with the number of its first row.
type batch struct {
	arrow.Record
	rows  int
	first int64
}

// numbers is a column with NaN for null, or nil if it is absent. It may share the record's memory.
func (b *batch) numbers(column int) []float64 {
	if column == absent {
		return nil
	}
	a := b.Column(column)
	_, element := rows.Classify(a.DataType())
	values := as[float64](list{rows.Values(a), element}, dtype.Float64)
	if a.NullN() > 0 {
		values = slices.Clone(values)
		for i := range values {
			if a.IsNull(i) {
				values[i] = math.NaN()
			}
		}
	}
	return values
}

// list is numbers in a record's memory.
type list struct {
	data    []byte
	element dtype.Type
}

func (b *batch) list(column, row int) list {
	lists := b.Column(column).(*array.List)
	_, element := rows.Classify(lists.DataType())
	start, end := lists.ValueOffsets(row)
	return list{rows.Values(lists.ListValues()), element}.slice(int(start), int(end))
}

func (l list) len() int { return len(l.data) / l.element.Size() }

func (l list) slice(from, to int) list {
	return list{l.data[from*l.element.Size() : to*l.element.Size()], l.element}
}

// as gives a list's numbers as F, which is of type t. They may share the record's memory.
func as[F float32 | float64](l list, t dtype.Type) []F {
	if l.element == t {
		return dtype.View[F](l.data)
	}
	values := make([]F, l.len())
	dtype.Convert(values, l.data, l.element)
	return values
}

// listAxis is the axis whose bin centres a column lists.
func (c columns) listAxis(b *batch, column int, memory *shelf[float64]) axis {
	centres := as[float64](b.list(column, 0), dtype.Float64)
	a := axis{label: label(c.Fields[column]), edges: memory.filled(len(centres)+1, 0)}
	for i := 1; i < len(centres); i++ {
		a.edges[i] = (centres[i-1] + centres[i]) / 2
	}
	if n := len(centres); n == 1 {
		a.edges[0], a.edges[1] = centres[0]-0.5, centres[0]+0.5
	} else if n > 1 {
		a.edges[0], a.edges[n] = 2*centres[0]-a.edges[1], 2*centres[n-1]-a.edges[n-1]
	}
	return a
}
