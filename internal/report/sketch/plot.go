package sketch

import "math"

type kind string

const (
	line    kind = "line"
	trend   kind = "trend" // a line that shares a chart with the table's other trends
	steps   kind = "steps"
	heat    kind = "heat"
	picture kind = "picture" // a heat map with square pixels, the first at the top
)

// plot is values over the cells of one axis or, with x running fastest, of two.
type plot struct {
	kind         kind
	title, value string
	log          bool // suits the values
	totals       bool // the value of joined cells is their sum, not their mean
	x, y         axis
	values       []float64
	low, high    []float64 // the extremes behind each value, or nil
}

func (p plot) flat() bool { return p.y.edges == nil }

type axis struct {
	label string
	edges []float64
	whole bool // it counts things, so that a cell [4, 8) holds numbers 4 to 7
}

func countingAxis(label string, count, step int) axis {
	a := axis{label: label, whole: true}
	for edge := 0; edge < count; edge += step {
		a.edges = append(a.edges, float64(edge))
	}
	a.edges = append(a.edges, float64(count))
	return a
}

func (a axis) cells() int { return max(len(a.edges)-1, 0) }

// grouped joins every n cells.
func (a axis) grouped(n int) axis {
	if n == 1 {
		return a
	}
	edges := make([]float64, 0, a.cells()/n+2)
	for i := 0; i < a.cells(); i += n {
		edges = append(edges, a.edges[i])
	}
	return axis{a.label, append(edges, a.edges[a.cells()]), a.whole}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// minHalved keeps the short side of a long plot.
const minHalved = 16

// within halves the plot's resolution until it has at most limit values.
func (p plot) within(limit int) plot {
	for len(p.values) > limit {
		if p.x.cells() > minHalved {
			p = p.halveX()
		}
		if p.y.cells() > minHalved {
			p = p.halveY()
		}
	}
	return p
}

func (p plot) halveX() plot {
	width := p.x.cells()
	values := make([]float64, 0, ceilDiv(width, 2)*max(p.y.cells(), 1))
	for rest := p.values; len(rest) > 0; rest = rest[width:] {
		for i := 0; i+1 < width; i += 2 {
			values = append(values, p.join(rest[i], rest[i+1], p.x.edges[i:i+3]))
		}
		if width%2 == 1 {
			values = append(values, rest[width-1])
		}
	}
	p.x, p.values, p.low, p.high = p.x.grouped(2), values, pairs(p.low, math.Min), pairs(p.high, math.Max)
	return p
}

func (p plot) halveY() plot {
	width, height := p.x.cells(), p.y.cells()
	values := make([]float64, 0, width*ceilDiv(height, 2))
	for y := 0; y+1 < height; y += 2 {
		for i := y * width; i < (y+1)*width; i++ {
			values = append(values, p.join(p.values[i], p.values[i+width], p.y.edges[y:y+3]))
		}
	}
	p.y, p.values = p.y.grouped(2), append(values, p.values[height/2*2*width:]...)
	return p
}

// join is the value of two cells between three edges.
func (p *plot) join(a, b float64, edges []float64) float64 {
	switch {
	case p.totals:
		return a + b
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return a + (b-a)*(edges[2]-edges[1])/(edges[2]-edges[0])
}

func pairs(values []float64, join func(a, b float64) float64) (joined []float64) {
	for i := 0; i < len(values); i += 2 {
		joined = append(joined, join(values[i], values[min(i+1, len(values)-1)]))
	}
	return joined
}
