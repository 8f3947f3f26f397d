package sketch

import (
	"fmt"

	"jobrunner/internal/table/rows"
)

const imageSide = 512

// image previews the first frame or cake.
type image struct {
	columns
	grid    rows.Grid
	preview []plot
}

func newImage(c columns, grid rows.Grid) *image { return &image{columns: c, grid: grid} }

func (v *image) add(b *batch) {
	signal := v.grid.Signal(v.Layout)
	if b.first > 0 || signal == absent {
		return
	}
	p := plot{kind: heat, title: "First cake", value: label(v.Fields[signal]), log: true}
	if v.grid.IsImage() {
		var height, width int
		shape, _ := v.Fields[signal].Metadata.GetValue(rows.ShapeKey)
		if _, err := fmt.Sscanf(shape, "%d,%d", &height, &width); err != nil {
			return
		}
		p.kind, p.title, p.x, p.y = picture, "First frame", countingAxis("x (pixel)", width, 1), countingAxis("y (pixel)", height, 1)
	} else {
		p.x, p.y = v.listAxis(b, v.grid.Axes[1]), v.listAxis(b, v.grid.Axes[0])
	}
	pixels, width, height := b.list(signal, 0), p.x.cells(), p.y.cells()
	if pixels.len() != width*height || pixels.len() == 0 {
		return
	}
	across, down := ceilDiv(width, imageSide), ceilDiv(height, imageSide)
	if p.kind == picture {
		across, down = max(across, down), max(across, down)
	}
	p.x, p.y = p.x.grouped(across), p.y.grouped(down)
	for top := 0; top < height; top += down {
		band := newMeans(p.x.cells())
		for y := top; y < min(top+down, height); y++ {
			band.addGroups(pixels.slice(y*width, (y+1)*width).floats(), across)
		}
		p.values = band.appendTo(p.values)
	}
	v.preview = []plot{p}
}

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

func (v *image) plots() []plot { return v.preview }
