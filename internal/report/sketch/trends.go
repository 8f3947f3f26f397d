package sketch

import (
	"math"
	"regexp"
	"slices"

	"jobrunner/internal/table/rows"
)

const trendPoints, maxTrends = 512, 16

// trends follows scalar columns from row to row. Where rows share a point it keeps their extremes, so that one bad frame still shows.
type trends struct {
	columns
	along   position
	sources []int
	ruler   *ruler
	spreads [][]spread // by slot and source
}

type spread struct{ sum, count, low, high float64 }

var noSpread = spread{low: math.Inf(1), high: math.Inf(-1)}

func (s *spread) add(other spread) {
	*s = spread{s.sum + other.sum, s.count + other.count, min(s.low, other.low), max(s.high, other.high)}
}

var placing = regexp.MustCompile(`^(frames?|index_\d+|.+_lo|.+_hi)$`)

// newTrends leaves out the columns that only place a row and, if the rows are bins, those of the histogram itself.
func newTrends(c columns, along position, binned bool) *trends {
	v := &trends{columns: c, along: along}
	for i, f := range c.Fields {
		switch {
		case f.Kind != rows.Number || placing.MatchString(f.Name) || binned && slices.Contains([]string{"count", "sum", "variance"}, f.Name):
		case f.Name == "sum": // it says most about a frame, and the first is the one that is shown
			v.sources = slices.Insert(v.sources, 0, i)
		default:
			v.sources = append(v.sources, i)
		}
	}
	v.sources = v.sources[:min(len(v.sources), maxTrends)]
	v.ruler = newRuler(trendPoints, func(from, into int) {
		for k, s := range v.spreads[from] {
			v.spreads[into][k].add(s)
			v.spreads[from][k] = noSpread
		}
	})
	return v
}

func (v *trends) add(b *batch) {
	if len(v.sources) == 0 {
		return
	}
	spans, values := v.along.of(b), make([][]float64, len(v.sources))
	for k, column := range v.sources {
		values[k] = b.numbers(column)
	}
	for row := range b.rows {
		if !spans.valid(row) {
			continue
		}
		slot := v.ruler.place(spans.lo[row], spans.hi[row])
		if slot == len(v.spreads) {
			v.spreads = append(v.spreads, slices.Repeat([]spread{noSpread}, len(v.sources)))
		}
		for k := range values {
			if value := values[k][row]; finite(value) {
				v.spreads[slot][k].add(spread{value, 1, value, value})
			}
		}
	}
}

func (v *trends) plots() (plots []plot) {
	cells, edges := v.ruler.lay()
	if len(cells) < 2 {
		return nil
	}
	for k, column := range v.sources {
		p := plot{kind: trend, title: v.Fields[column].Name, value: label(v.Fields[column]), x: v.along.axis(edges)}
		var shared bool
		for _, c := range cells {
			s := noSpread
			if c.slot != absent {
				s = v.spreads[c.slot][k]
			}
			p.values, p.low, p.high = append(p.values, s.sum/s.count), append(p.low, s.low), append(p.high, s.high)
			shared = shared || s.low < s.high
		}
		if !shared {
			p.low, p.high = nil, nil
		}
		plots = append(plots, p)
	}
	return plots
}
