//go:build !purego

package sketch

import (
	"math"

	"golang.org/x/sys/cpu"
)

// addMany does band.add for the first done bins.
func addMany(b, other band) (done int) {
	if done = len(b.sums) &^ 7; done == 0 || !cpu.X86.HasAVX {
		return 0
	}
	_, _, _ = b.counts[done-1], other.sums[done-1], other.counts[done-1]
	addMeasured(&b.sums[0], &b.counts[0], &other.sums[0], &other.counts[0], done)
	return done
}

//go:noescape
func addMeasured(sums, counts, moreSums, moreCounts *float32, bins int)

// meanMany does band.means for the first done groups.
func meanMany(b band, row []float64, group int) (done int) {
	if done = len(b.sums) / group &^ 3; done == 0 || group != 2 || !cpu.X86.HasAVX {
		return 0
	}
	_, _ = b.counts[2*done-1], row[done-1]
	meanPairs(&row[0], &b.sums[0], &b.counts[0], done)
	return done
}

//go:noescape
func meanPairs(means *float64, sums, counts *float32, pairs int)

// halveMany does halve for the first done values.
func halveMany(to, from, shares []float64) (done int) {
	if done = len(shares) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	_, _ = to[done-1], from[2*done-1]
	blendPairs(&to[0], &from[0], &shares[0], done)
	return done
}

//go:noescape
func blendPairs(to, from, shares *float64, pairs int)

// leastOfMany is the least of the first done values that are not NaN.
func leastOfMany(values []float64) (least float64, done int) {
	if done = len(values) &^ 7; done == 0 || !cpu.X86.HasAVX {
		return math.Inf(1), 0
	}
	return leastOf(&values[0], done, math.Inf(1)), done
}

//go:noescape
func leastOf(values *float64, count int, start float64) float64

// packMany does packHalves for the first done values.
func packMany(packed []byte, values []float64, base float64) (done int) {
	if done = len(values) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	_ = packed[2*done-1]
	packUpper(&packed[0], &values[0], done, base)
	return done
}

//go:noescape
func packUpper(packed *byte, values *float64, count int, base float64)
