package sketch

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

const waterfallRows, waterfallColumns = 128, 512

// curves makes the mean curve and the waterfall. Every value counts in both, for one addition:
// consecutive curves of one row of the waterfall are summed first.
type curves struct {
	columns
	grid   rows.Grid
	signal int
	along  position

	x     axis
	bins  int
	group int // bins in a column of the waterfall
	rows  int

	pending struct {
		slot, curves  int
		sums, missing []float64
	}
	total means
	ruler *ruler
	bands []means // by slot
}

// means are sums, and how many values went into each.
type means struct{ sums, counts []float64 }

func newMeans(n int) means { return means{make([]float64, n), make([]float64, n)} }

// appendTo gives NaN where there were no values.
func (m means) appendTo(values []float64) []float64 {
	for i, sum := range m.sums {
		values = append(values, sum/m.counts[i])
	}
	return values
}

func newCurves(c columns, grid rows.Grid, along position) *curves {
	v := &curves{columns: c, grid: grid, signal: grid.Signal(c.Layout), along: along}
	v.ruler = newRuler(waterfallRows, func(from, into int) {
		v.flush()
		moveSums(v.bands[from].sums, v.bands[into].sums)
		moveSums(v.bands[from].counts, v.bands[into].counts)
	})
	return v
}

func (v *curves) start(b *batch) {
	if len(v.grid.Axes) > 0 {
		v.x = v.listAxis(b, v.grid.Axes[len(v.grid.Axes)-1])
	} else {
		v.x = countingAxis("index", b.list(v.signal, 0).len(), 1)
	}
	v.bins = v.x.cells()
	v.group = ceilDiv(v.bins, waterfallColumns)
	v.total, v.pending.sums, v.pending.missing = newMeans(v.bins), make([]float64, v.bins), make([]float64, v.bins)
}

func (v *curves) add(b *batch) {
	if v.signal == absent {
		return
	}
	if b.first == 0 {
		v.start(b)
	}
	spans := v.along.of(b)
	for row := range b.rows {
		values := b.list(v.signal, row)
		if v.bins == 0 || values.len()%v.bins != 0 || !spans.valid(row) {
			continue
		}
		v.enter(v.ruler.place(spans.lo[row], spans.hi[row]))
		for from := 0; from < values.len(); from += v.bins { // a cake has a curve for each sector
			if curve := values.slice(from, from+v.bins); curve.element == dtype.Float32 {
				accumulate(dtype.View[float32](curve.data), v.pending.sums, v.pending.missing)
			} else {
				accumulate(curve.floats(), v.pending.sums, v.pending.missing)
			}
			v.pending.curves++
		}
		v.rows++
	}
}

func accumulate[F float32 | float64](curve []F, sums, missing []float64) {
	sums, missing = sums[:len(curve)], missing[:len(curve)]
	for i, value := range curve {
		if math.IsNaN(float64(value)) {
			missing[i]++
			continue
		}
		sums[i] += float64(value)
	}
}

func (v *curves) enter(slot int) {
	if slot != v.pending.slot {
		v.flush()
	}
	if v.pending.slot = slot; slot == len(v.bands) {
		v.bands = append(v.bands, newMeans(ceilDiv(v.bins, v.group)))
	}
}

func (v *curves) flush() {
	p := &v.pending
	if p.curves == 0 {
		return
	}
	band, curves := v.bands[p.slot], float64(p.curves)
	missing, sums, counts := p.missing[:len(p.sums)], v.total.sums[:len(p.sums)], v.total.counts[:len(p.sums)]
	column, left := 0, v.group
	for i, sum := range p.sums {
		count := curves - missing[i]
		sums[i] += sum
		counts[i] += count
		band.sums[column] += sum
		band.counts[column] += count
		if left--; left == 0 {
			column, left = column+1, v.group
		}
	}
	clear(p.sums)
	clear(p.missing)
	p.curves = 0
}

func (v *curves) plots() []plot {
	if v.flush(); v.rows == 0 {
		return nil
	}
	value := label(v.Fields[v.signal])
	mean := plot{kind: line, title: "Mean curve", value: value, log: true, x: v.x, values: v.total.appendTo(nil)}
	if v.grid.Rank() > 1 {
		mean.title = "Mean of the sectors"
	} else if v.rows == 1 {
		mean.title = "Curve"
	}
	if v.rows == 1 {
		return []plot{mean}
	}
	cells, edges := v.ruler.lay()
	waterfall := plot{kind: heat, title: "Waterfall", value: value, log: true, x: v.x.grouped(v.group), y: v.along.axis(edges)}
	waterfall.values = make([]float64, 0, len(cells)*waterfall.x.cells())
	for _, c := range cells {
		if c.slot == absent {
			waterfall.values = newMeans(waterfall.x.cells()).appendTo(waterfall.values)
		} else {
			waterfall.values = v.bands[c.slot].appendTo(waterfall.values)
		}
	}
	return []plot{mean, waterfall}
}
