package expr

import (
	"cmp"
	"math"
	"slices"
)

// Intervals is a set of numbers: the rising starts and ends of half-open intervals that do not touch.
type Intervals []float64

// Everything is the set of all numbers below infinity.
func Everything() Intervals { return Intervals{math.Inf(-1), math.Inf(1)} }

// Union joins intervals that may be empty, overlap, or be in any order.
func Union(pairs [][2]float64) Intervals {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p [2]float64) bool { return !(p[0] < p[1]) })
	slices.SortFunc(pairs, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	set := Intervals{}
	for _, p := range pairs {
		if last := len(set) - 1; last > 0 && p[0] <= set[last] {
			set[last] = max(set[last], p[1])
		} else {
			set = append(set, p[0], p[1])
		}
	}
	return set
}

// Map gives the set to which a steadily rising or falling function leads.
func (s Intervals) Map(f func(float64) float64) Intervals {
	pairs := make([][2]float64, len(s)/2)
	for i := range pairs {
		a, b := f(s[2*i]), f(s[2*i+1])
		pairs[i] = [2]float64{min(a, b), max(a, b)}
	}
	return Union(pairs)
}

// Intersect is what both sets hold.
func (s Intervals) Intersect(other Intervals) Intervals {
	both := Intervals{}
	for len(s) > 0 && len(other) > 0 {
		if lo, hi := max(s[0], other[0]), min(s[1], other[1]); lo < hi {
			both = append(both, lo, hi)
		}
		if s[1] < other[1] {
			s = s[2:]
		} else {
			other = other[2:]
		}
	}
	return both
}
