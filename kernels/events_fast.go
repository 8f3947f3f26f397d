package kernels

import (
	"math"

	"jobrunner/internal/expr"
)

// fewEdges is how many edges are sooner all compared than searched, as no branch is then mispredicted.
const fewEdges = 8

// faster does what twin does, if there is a faster way for the instruction.
func (v *vectorStep) faster() bool {
	switch {
	case v.Run():
	case v.Op == expr.Number:
		for i := range v.Out {
			v.Out[i] = float64(v.first + int64(i))
		}
	case v.Op == expr.Lookup:
		lookUp(v.Out, v.Tables[:v.Count], v.Value)
	case v.Op == expr.Rank && v.Count <= fewEdges:
		rankAmongFew(v.Out, v.Tables[:v.Count])
	case v.Op == expr.Rank:
		rankInRuns(v.Out, v.Tables[:v.Count])
	case v.Op == expr.Bin:
		v.locate()
	default:
		return false
	}
	return true
}

func lookUp(values, table []float64, first float64) {
	for i, x := range values {
		if x -= first; x >= 0 && x < float64(len(table)) {
			values[i] = table[int(x)]
		} else {
			values[i] = math.NaN()
		}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func rankAmongFew(values, sorted []float64) {
	for i, x := range values {
		rank := 0
		for _, edge := range sorted {
			rank += oneIf(edge <= x)
		}
		if !math.IsNaN(x) {
			values[i] = float64(rank)
		}
	}
}

// rankInRuns searches only when a value leaves the interval of the one before, which times and numbers seldom do.
func rankInRuns(values, sorted []float64) {
	var lo, hi, found float64
	for i, x := range values {
		if !(x >= lo && x < hi) {
			if math.IsNaN(x) {
				continue
			}
			rank := expr.RankOf(sorted, x)
			if lo, hi, found = math.Inf(-1), math.Inf(1), float64(rank); rank > 0 {
				lo = sorted[rank-1]
			}
			if rank < len(sorted) {
				hi = sorted[rank]
			}
		}
		values[i] = found
	}
}

// locate guesses each bin, and leaves the search to the twin only if the edges disagree.
func (v *vectorStep) locate() {
	edges, bins, place := v.Tables[:v.Count], v.Count-1, v.Place[:len(v.X)]
	lo, hi, perWidth, linear := edges[0], edges[bins], 1/v.Value, v.Value != 0
	var guide expr.Guide
	if !linear {
		guide = expr.GuideOf(v.Tables, len(edges))
	}
	for i, x := range v.X {
		switch {
		case place[i] < 0:
			continue
		case x < lo:
			place[i] = -v.Mode - expr.Below
			continue
		case x >= hi:
			place[i] = -v.Mode - expr.Above
			continue
		case math.IsNaN(x):
			place[i] = -v.Mode - expr.Missing
			continue
		}
		var bin int
		if linear {
			bin = min(int((x-lo)*perWidth), int(bins)-1)
		} else {
			bin = guide.Start(x)
		}
		if bin += oneIf(x >= edges[bin+1]); x >= edges[bin] && x < edges[bin+1] {
			place[i] = place[i]*bins + int32(bin)
		} else {
			place[i] = v.judge(place[i], x)
		}
	}
}
