package sketch

import "math"

// band is the sum of some curves, and for each bin the number of them in which it was measured.
type band struct{ sums, counts []float32 }

// add takes the bins of another band whose sums are not NaN.
func (b band) add(other band) {
	for i := addMany(b, other); i < len(b.sums); i++ {
		if sum := other.sums[i]; !math.IsNaN(float64(sum)) {
			b.sums[i] += sum
			b.counts[i] += other.counts[i]
		}
	}
}
