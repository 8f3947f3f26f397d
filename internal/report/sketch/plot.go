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
func (a axis) grouped(n int, memory *shelf[float64]) axis {
	if n == 1 {
		return a
	}
	edges := memory.take(a.cells()/n + 2)[:0]
	for i := 0; i < a.cells(); i += n {
		edges = append(edges, a.edges[i])
	}
	return axis{a.label, append(edges, a.edges[a.cells()]), a.whole}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// minHalved keeps the short side of a long plot.
const minHalved = 16

// within halves the plot's resolution until it has at most limit values.
func (p plot) within(limit int, memory *shelf[float64]) plot {
	for len(p.values) > limit {
		if p.x.cells() > minHalved {
			p = p.halveX(memory)
		}
		if p.y.cells() > minHalved {
			p = p.halveY(memory)
		}
	}
	return p
}

// share is how much of the pair of cells from the first on is the second.
func (a axis) share(first int) float64 {
	return (a.edges[first+2] - a.edges[first+1]) / (a.edges[first+2] - a.edges[first])
}

func (p plot) halveX(memory *shelf[float64]) plot {
	width, half := p.x.cells(), ceilDiv(p.x.cells(), 2)
	values, shares := memory.take(half*max(p.y.cells(), 1)), memory.take(width/2)
	for i := range shares {
		shares[i] = p.x.share(2 * i)
	}
	for to, from := values, p.values; len(from) > 0; to, from = to[half:], from[width:] {
		to[half-1] = from[width-1] // it may have no partner
		p.halve(to, from, shares)
	}
	p.x, p.values, p.low, p.high = p.x.grouped(2, memory), values, pairs(p.low, math.Min), pairs(p.high, math.Max)
	return p
}

func (p *plot) halve(to, from, shares []float64) {
	done := 0
	if !p.totals {
		done = halveMany(to, from, shares)
	}
	for i := done; i < len(shares); i++ {
		to[i] = p.join(from[2*i], from[2*i+1], shares[i])
	}
}

func (p plot) halveY(memory *shelf[float64]) plot {
	width, height := p.x.cells(), p.y.cells()
	values := memory.take(width * ceilDiv(height, 2))
	for y := 0; y+1 < height; y += 2 {
		to, first, second, share := values[y/2*width:][:width], p.values[y*width:][:width], p.values[(y+1)*width:][:width], p.y.share(y)
		for i := range to {
			to[i] = p.join(first[i], second[i], share)
		}
	}
	copy(values[height/2*width:], p.values[height/2*2*width:])
	p.y, p.values = p.y.grouped(2, memory), values
	return p
}

// join is the value of two cells, of which the second has this share.
func (p *plot) join(a, b, share float64) float64 {
	switch {
	case p.totals:
		return a + b
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return a + (b-a)*share
}

func pairs(values []float64, join func(a, b float64) float64) (joined []float64) {
	for i := 0; i < len(values); i += 2 {
		joined = append(joined, join(values[i], values[min(i+1, len(values)-1)]))
	}
	return joined
}
