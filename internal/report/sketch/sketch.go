// Package sketch reduces a table, while its rows stream past, to a few plots of bounded size.
// The table's columns decide which.
package sketch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/table/rows"
)

// Sketch is what has been seen of one job's table. It is not for concurrent use.
type Sketch struct {
	*stock
	layout *rows.Layout
	views  []view
	rows   int64
	first  []fact // the scalars of the first row
}

// view gathers the data of some plots.
type view interface {
	add(*batch)
	plots() []plot
}

// fact is a value that is better read than plotted.
type fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// New starts the sketch of a table.
func New(schema *arrow.Schema) (*Sketch, error) {
	layout, err := rows.NewLayout(schema)
	if err != nil {
		return nil, err
	}
	grid, err := rows.NewGrid(layout)
	if err != nil {
		return nil, err
	}
	memory := stocks.Get().(*stock)
	return &Sketch{stock: memory, layout: layout, views: choose(columns{layout}, grid, memory)}, nil
}

func choose(c columns, grid rows.Grid, memory *stock) (views []view) {
	bins := c.binned()
	along, placed := c.position(bins)
	switch {
	case grid.Rank() == 2 && len(grid.Values) > 0:
		views = append(views, newImage(c, grid, memory))
	case grid.Rank() == 1 && len(grid.Values) > 0:
		views = append(views, &curves{columns: c, stock: memory, grid: grid, signal: grid.Signal(c.Layout), along: along})
	case c.have("frame", "y", "x", "sum"):
		return []view{newHits(c, along)}
	case len(bins) > 0 && c.have("count"):
		views = append(views, newHistogram(c, bins))
	}
	if placed {
		views = append(views, newTrends(c, along, len(bins) > 0))
	}
	return views
}

// Add takes rows. It keeps nothing of the record.
func (s *Sketch) Add(record arrow.Record) {
	b := &batch{Record: record, rows: int(record.NumRows()), first: s.rows}
	if b.rows == 0 {
		return
	}
	if s.rows == 0 && b.rows == 1 { // only a table of one row shows them
		s.first = s.facts(b)
	}
	for _, v := range s.views {
		v.add(b)
	}
	s.rows += int64(b.rows)
}

func (s *Sketch) facts(b *batch) (facts []fact) {
	for i, f := range s.layout.Fields {
		if f.Kind == rows.List || slices.Contains([]string{"job", "source", "frame"}, f.Name) {
			continue
		}
		value := fmt.Sprintf("%.200s", b.Column(i).ValueStr(0))
		if b.Column(i).IsNull(0) {
			value = "not measured"
		} else if f.Kind == rows.Number && f.Element.IsFloat() {
			value = fmt.Sprintf("%.7g", b.numbers(i)[0])
		}
		if value != "" && !strings.Contains(value, "\n") {
			facts = append(facts, fact{label(f), value})
		}
	}
	return facts
}

func (s *Sketch) plots() (plots []plot) {
	for _, v := range s.views {
		plots = append(plots, v.plots()...)
	}
	return slices.DeleteFunc(plots, func(p plot) bool { return len(p.values) == 0 })
}
