package expr

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"jobrunner/internal/portable"
)

// Axis is the half-open bins between rising edges. A value's bin is the one that a binary search over Edges gives;
// the rest only finds it sooner.
type Axis struct {
	Edges []float64

	width float64
	table []float64 // the edges and then, unless width is set, a guide
}

// maxEdge keeps sums of edges finite.
const maxEdge = 1e300

// Bins is the number of bins.
func (a *Axis) Bins() int64 { return int64(len(a.Edges) - 1) }

// LinearAxis has the edges of numpy.linspace.
func LinearAxis(lo, hi float64, bins int) (*Axis, error) {
	width, edges := (hi-lo)/float64(bins), make([]float64, bins+1)
	for i := range edges {
		edges[i] = float64(float64(i)*width) + lo
	}
	edges[bins] = hi
	// A quotient is within one bin of the truth only if rounding moves an edge by far less than a bin.
	if width > 0x1p-48*max(-lo, hi) && width > 1/maxEdge && max(-lo, hi) <= maxEdge {
		return &Axis{Edges: edges, width: width, table: edges}, nil
	}
	return GivenAxis(edges)
}

// LogAxis has edges in a constant ratio. They start above 0.
func LogAxis(lo, hi float64, bins int) (*Axis, error) {
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = tidy(lo * portable.Pow(hi/lo, float64(i)/float64(bins)))
	}
	edges[0], edges[bins] = lo, hi
	return GivenAxis(edges)
}

// tidy gives 100 for 100.00000000000003, so that a whole number lies in the bin that it starts.
func tidy(edge float64) float64 {
	short, err := strconv.ParseFloat(strconv.FormatFloat(edge, 'e', 9, 64), 64)
	if err == nil && math.Abs(short-edge) <= 0x1p-48*edge {
		return short
	}
	return edge
}

// GivenAxis takes two or more edges.
func GivenAxis(edges []float64) (*Axis, error) {
	for i := range len(edges) - 1 {
		if !(edges[i] < edges[i+1] && max(-edges[i], edges[i+1]) <= maxEdge) {
			return nil, errors.New("each edge must be within ±1e300 and above the one before; change the range, or use fewer bins")
		}
	}
	table := slices.Concat(edges, guideTo(edges))
	return &Axis{Edges: table[:len(edges):len(edges)], table: table}, nil
}

// Guide leads from the bits of a value, which grow as its logarithm does, to its bin or one not far before it.
type Guide struct {
	Lo, Offset float64
	Shift      uint
	Fine       bool // no bin is more than one after its cell's
	Cells      []float64
}

const maxGuideBits = 22

// GuideOf reads the guide that follows these many edges in a program's tables.
func GuideOf(tables []float64, edges int) Guide {
	return Guide{tables[0], tables[edges], uint(tables[edges+1]), tables[edges+2] != 0, tables[edges+3:]}
}

func (g *Guide) cell(x float64) uint64 {
	return (math.Float64bits(x-g.Lo+g.Offset) - math.Float64bits(g.Offset)) >> (g.Shift & 63)
}

// Start is at most the bin of x, which must lie within the edges.
func (g *Guide) Start(x float64) int { return int(g.Cells[g.cell(x)]) }

func guideTo(edges []float64) []float64 {
	lo, hi := edges[0], edges[len(edges)-1]
	g := Guide{Lo: lo, Offset: lo}
	if lo <= 0 {
		g.Offset = hi - lo // all values then have one exponent, so that cells are equally wide
	}
	g.Shift = uint(max(0, bits.Len64(g.cell(hi))-min(bits.Len(uint(len(edges)))+2, maxGuideBits)))
	guide, bin := []float64{g.Offset, float64(g.Shift), 1}, 0
	for cell := range g.cell(hi) + 1 {
		for g.cell(edges[bin+1]) < cell {
			bin++
		}
		if guide = append(guide, float64(bin)); bin+2 < len(edges)-1 && g.cell(edges[bin+2]) == cell {
			guide[2] = 0
		}
	}
	return guide
}
