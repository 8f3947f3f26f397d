package kernels

import (
	"math"
	"math/bits"

	"jobrunner/internal/operand"
)

// adder adds to a limb and gives the result, as atomic.AddUint64 does.
type adder func(limb *uint64, delta uint64) uint64

func addAlone(limb *uint64, delta uint64) uint64 {
	*limb += delta
	return *limb
}

func sumsOf(sums []uint64, bin int64) (weight, variance []uint64) {
	both := sums[bin*operand.SumLimbs:][:operand.SumLimbs]
	return both[:operand.WeightLimbs], both[operand.WeightLimbs:]
}

func addWeights(sums []uint64, place []int32, weights, variances []float64, add adder) {
	for i, bin := range place {
		if bin >= 0 {
			weight, variance := sumsOf(sums, int64(bin))
			accumulate(weight, weights[i], add)
			accumulate(variance, variances[i], add)
		}
	}
}

// accumulate adds the digits of x to the limbs that its exponent picks. Each caller passes on the carries
// that its own additions cause, so the total does not depend on their order.
func accumulate(sum []uint64, x float64, add adder) {
	if x == 0 {
		return
	}
	raw := math.Float64bits(x)
	digits, shift := raw<<12>>12|1<<52, uint(int(raw<<1>>53)-1075+32*len(sum))
	part, next := digits<<(shift%64), digits>>1>>(63-shift%64)
	for limb := int(shift / 64); limb < len(sum) && part|next != 0; limb++ {
		if x < 0 {
			next += uint64(oneIf(add(&sum[limb], -part)+part < part))
		} else {
			next += uint64(oneIf(add(&sum[limb], part) < part))
		}
		part, next = next, 0
	}
}

func mergeSums(into, from []uint64) {
	var carry uint64
	for i := range from {
		if limb := i % operand.SumLimbs; limb == 0 || limb == operand.WeightLimbs {
			carry = 0
		}
		into[i], carry = bits.Add64(into[i], from[i], carry)
	}
}

// rounded is the nearest float64. That comes from the leading 64 bits, of which the last also stands for all below.
func rounded(sum []uint64) float64 {
	var high, low, previous, lower, rest, borrow uint64
	negative, exponent := int64(sum[len(sum)-1]) < 0, 0
	for i, limb := range sum {
		if negative {
			limb, borrow = bits.Sub64(0, limb, borrow)
		}
		if limb != 0 {
			high, low, rest, exponent = limb, previous, lower, 64*i-32*len(sum)
		}
		lower, previous = lower|previous, limb
	}
	shift := bits.LeadingZeros64(high)
	size := math.Ldexp(float64(high<<shift|low>>(64-shift)|min(rest|low<<shift, 1)), exponent-shift)
	if negative {
		return -size
	}
	return size
}
