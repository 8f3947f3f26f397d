package sketch

import (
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
	*stock
	grid   rows.Grid
	signal int
	along  position

	x     axis
	ones  []float32
	rows  int
	ruler *ruler
	bands []row // by slot
	spare [][]float32
}

// row is a row of the waterfall. Its first curve is only copied, and counts as ones; a short scan has no others.
type row struct {
	band
	summed bool
}

func (v *curves) start(b *batch) {
	if len(v.grid.Axes) > 0 {
		v.x = v.listAxis(b, v.grid.Axes[0], &v.doubles)
	} else {
		v.x = countingAxis("index", b.list(v.signal, 0).len(), 1)
	}
	v.ones = v.singles.filled(v.x.cells(), 1)
	v.ruler = newRuler(min(waterfallRows, 2+maxBandBins/len(v.x.edges)), func(from, into int) {
		v.sum(&v.bands[into], v.bands[from].band)
		v.drop(&v.bands[from])
	})
}

// vector has room for a curve, and may hold anything.
func (v *curves) vector() []float32 {
	last := len(v.spare) - 1
	if last < 0 {
		return v.singles.take(len(v.ones))
	}
	vector := v.spare[last]
	v.spare = v.spare[:last]
	return vector
}

func (v *curves) emptyBand() band {
	b := band{v.vector(), v.vector()}
	clear(b.sums)
	clear(b.counts)
	return b
}

func (v *curves) drop(r *row) {
	if v.spare = append(v.spare, r.sums); r.summed {
		v.spare = append(v.spare, r.counts)
	}
	*r = row{}
}

func (v *curves) sum(r *row, more band) {
	if !r.summed {
		both := v.emptyBand()
		both.add(r.band)
		v.drop(r)
		*r = row{both, true}
	}
	r.add(more)
}

func (v *curves) add(b *batch) {
	if b.first == 0 {
		v.start(b)
	}
	spans := v.along.of(b)
	for i := range b.rows {
		curve := b.list(v.signal, i)
		if curve.len() != len(v.ones) || curve.len() == 0 || !spans.valid(i) {
			continue
		}
		slot := v.ruler.place(spans.lo[i], spans.hi[i])
		if slot == len(v.bands) {
			v.bands = append(v.bands, row{})
		}
		if r, values := &v.bands[slot], as[float32](curve, dtype.Float32); r.sums == nil {
			r.band = band{append(v.vector()[:0], values...), v.ones}
		} else {
			v.sum(r, band{values, v.ones})
		}
		v.rows++
	}
}

func (v *curves) plots() []plot {
	if v.rows == 0 {
		return nil
	}
	mean := plot{kind: line, title: "Curve", value: label(v.Fields[v.signal]), log: true, x: v.x, values: v.doubles.take(len(v.ones))}
	if v.rows == 1 {
		dtype.Convert(mean.values, dtype.Bytes(v.bands[0].sums), dtype.Float32)
		return []plot{mean}
	}
	cells, edges := v.ruler.lay()
	total, measured, group := v.emptyBand(), v.emptyBand(), ceilDiv(len(v.ones), waterfallColumns)
	waterfall := plot{kind: heat, title: "Waterfall", value: mean.value, log: true, x: v.x.grouped(group, &v.doubles), y: v.along.axis(edges)}
	width := waterfall.x.cells()
	waterfall.values = v.doubles.take(len(cells) * width)
	for i, c := range cells {
		clear(measured.sums)
		if clear(measured.counts); c.slot != absent {
			measured.add(v.bands[c.slot].band)
			total.add(measured)
		}
		measured.means(waterfall.values[i*width:][:width], group)
	}
	mean.title = "Mean curve"
	total.means(mean.values, 1)
	return []plot{mean, waterfall}
}

// means fills a row with the means of groups of bins, which are NaN where nothing was measured.
func (b band) means(row []float64, group int) {
	done := meanMany(b, row, group)
	for i := done; i < len(row); i++ {
		var sum, count float32
		for bin := i * group; bin < min((i+1)*group, len(b.sums)); bin++ {
			sum, count = sum+b.sums[bin], count+b.counts[bin]
		}
		row[i] = float64(sum / count)
	}
}
