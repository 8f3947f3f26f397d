package sketch

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

const (
	imageSide = 512
	// maxLines is how many lines of a block are averaged, so that a huge image costs far less than writing it.
	maxLines = 8
)

// image previews the first frame or cake. A frame may come in bands, a table's row for each.
type image struct {
	columns
	*stock
	grid   rows.Grid
	signal int

	preview       plot
	width, height int
	across, down  int // the size of a block
	line          int // the next
	blocks        means
}

func newImage(c columns, grid rows.Grid, memory *stock) *image {
	return &image{columns: c, stock: memory, grid: grid, signal: grid.Signal(c.Layout)}
}

func (v *image) start(b *batch) {
	p := plot{kind: heat, title: "First cake", value: label(v.Fields[v.signal]), log: true}
	if v.grid.IsImage() {
		v.height, v.width = v.Fields[v.signal].Shape() // a list without a shape gives no preview
		v.across = ceilDiv(max(v.width, v.height, 1), imageSide)
		v.down, p.kind, p.title = v.across, picture, "First frame"
		p.x, p.y = countingAxis("x (pixel)", v.width, v.across), countingAxis("y (pixel)", v.height, v.down)
	} else {
		x, y := v.listAxis(b, v.grid.Axes[1], &v.doubles), v.listAxis(b, v.grid.Axes[0], &v.doubles)
		v.width, v.height = x.cells(), y.cells()
		v.across, v.down = ceilDiv(max(v.width, 1), imageSide), ceilDiv(max(v.height, 1), imageSide)
		p.x, p.y = x.grouped(v.across, &v.doubles), y.grouped(v.down, &v.doubles)
	}
	v.preview, v.blocks = p, newMeans(p.x.cells())
}

func (v *image) add(b *batch) {
	if b.first == 0 {
		v.start(b)
	}
	for row := 0; row < b.rows && v.line < v.height && v.width > 0; row++ {
		pixels := b.list(v.signal, row)
		for from := 0; from+v.width <= pixels.len() && v.line < v.height; from += v.width {
			v.addLine(pixels.slice(from, from+v.width))
		}
	}
}

func (v *image) addLine(pixels list) {
	if v.line%v.down%ceilDiv(v.down, maxLines) == 0 {
		v.blocks.addGroups(as[float64](pixels, dtype.Float64), v.across)
	}
	if v.line++; v.line%v.down == 0 || v.line == v.height {
		v.preview.values = v.blocks.appendTo(v.preview.values)
		clear(v.blocks.sums)
		clear(v.blocks.counts)
	}
}

func (v *image) plots() []plot {
	if v.line < v.height {
		return nil
	}
	return []plot{v.preview}
}

// means are sums, and how many values went into each.
type means struct{ sums, counts []float64 }

func newMeans(n int) means { return means{make([]float64, n), make([]float64, n)} }

func (m means) addGroups(values []float64, group int) {
	for i := range m.sums {
		var sum, count float64
		for _, value := range values[i*group : min((i+1)*group, len(values))] {
			if finite(value) {
				sum, count = sum+value, count+1
			}
		}
		m.sums[i] += sum
		m.counts[i] += count
	}
}

// appendTo gives NaN where there were no values.
func (m means) appendTo(values []float64) []float64 {
	for i, sum := range m.sums {
		values = append(values, sum/m.counts[i])
	}
	return values
}
