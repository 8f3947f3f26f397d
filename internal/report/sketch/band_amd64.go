//go:build !purego

package sketch

import "golang.org/x/sys/cpu"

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
