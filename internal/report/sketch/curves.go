package sketch

import (
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

const (
	waterfallRows, waterfallColumns = 128, 512
	// maxBandBins bounds the memory for very long curves, which get fewer rows.
	maxBandBins = 1 << 20
)

// curves makes the mean curve and the waterfall. While rows stream, each is only added to its row of the waterfall.
type curves struct {
	columns
	grid   rows.Grid
	signal int
	along  position

	x     axis
	ones  []float32
	rows  int
	ruler *ruler
	bands []band // by slot
}

func newCurves(c columns, grid rows.Grid, along position) *curves {
	return &curves{columns: c, grid: grid, signal: grid.Signal(c.Layout), along: along}
}

func (v *curves) start(b *batch) {
	if len(v.grid.Axes) > 0 {
		v.x = v.listAxis(b, v.grid.Axes[0])
	} else {
		v.x = countingAxis("index", b.list(v.signal, 0).len(), 1)
	}
	v.ones = slices.Repeat([]float32{1}, v.x.cells())
	v.ruler = newRuler(min(waterfallRows, 2+maxBandBins/len(v.x.edges)), func(from, into int) {
		v.bands[into].add(v.bands[from])
		clear(v.bands[from].sums)
		clear(v.bands[from].counts)
	})
}

func (v *curves) add(b *batch) {
	if b.first == 0 {
		v.start(b)
	}
	spans := v.along.of(b)
	for row := range b.rows {
		curve := b.list(v.signal, row)
		if curve.len() != len(v.ones) || curve.len() == 0 || !spans.valid(row) {
			continue
		}
		slot := v.ruler.place(spans.lo[row], spans.hi[row])
		if slot == len(v.bands) {
			v.bands = append(v.bands, newBand(len(v.ones)))
		}
		v.bands[slot].add(band{as[float32](curve, dtype.Float32), v.ones})
		v.rows++
	}
}

func (v *curves) plots() []plot {
	if v.rows == 0 {
		return nil
	}
	cells, edges := v.ruler.lay()
	value, total, group := label(v.Fields[v.signal]), newMeans(len(v.ones)), ceilDiv(len(v.ones), waterfallColumns)
	waterfall := plot{kind: heat, title: "Waterfall", value: value, log: true, x: v.x.grouped(group), y: v.along.axis(edges)}
	width := waterfall.x.cells()
	waterfall.values = slices.Repeat([]float64{math.NaN()}, len(cells)*width)
	for i, c := range cells {
		if c.slot != absent {
			v.bands[c.slot].reduce(total, waterfall.values[i*width:][:width], group)
		}
	}
	mean := plot{kind: line, title: "Mean curve", value: value, log: true, x: v.x, values: total.appendTo(nil)}
	if v.rows == 1 {
		mean.title = "Curve"
		return []plot{mean}
	}
	return []plot{mean, waterfall}
}

// reduce adds the band to a total, and fills a row with the means of groups of its bins.
func (b band) reduce(total means, row []float64, group int) {
	bins := len(b.sums)
	counts, totalSums, totalCounts := b.counts[:bins], total.sums[:bins], total.counts[:bins]
	var sum, count float32
	column, left := 0, group
	for i, s := range b.sums {
		totalSums[i] += float64(s)
		totalCounts[i] += float64(counts[i])
		sum, count, left = sum+s, count+counts[i], left-1
		if left == 0 || i == bins-1 {
			row[column] = float64(sum / count)
			sum, count, column, left = 0, 0, column+1, group
		}
	}
}
