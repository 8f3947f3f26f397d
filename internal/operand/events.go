package operand

import (
	"jobrunner/internal/device"
	"jobrunner/internal/expr"
)

// Events is N events with the byte code to run for each.
type Events struct {
	Code    device.Buffer // expr.Instruction
	Length  int64         // of the code
	Tables  device.Buffer // float64
	Columns [expr.MaxColumns]device.Buffer
	First   int64 // the number of the first
	N       int64
	// Verdicts, unless it is empty, gets a byte for each: 0, or the number of the first reason that rejects it.
	Verdicts device.Buffer
}

// A sum is a two's complement integer of this many 64-bit limbs, the lowest first, with the point in the middle.
// That holds the exact sum of 2⁶³ weights of a size between 1/WeightLimit and WeightLimit, and that of their squares.
const (
	WeightLimbs   = 6
	VarianceLimbs = 10
	SumLimbs      = WeightLimbs + VarianceLimbs
	WeightLimit   = 0x1p128
)

// Histogram is what events add to. All of it starts as zeros.
type Histogram struct {
	Bins   int64
	Counts device.Buffer // int64
	Sums   device.Buffer // SumLimbs for each bin; empty without weights
	// Stripes is any number of copies, of StripeBytes each, for the CPU's threads to add to alone.
	Stripes device.Buffer
}

// CountBytes is the size of a count in a stripe.
func (h *Histogram) CountBytes() int64 {
	if h.Bins <= 1<<14 {
		return 4
	}
	return 2
}

// StripeBytes is the size of a lock, sums and counts, with a count for each reason too.
func (h *Histogram) StripeBytes() int64 {
	return device.Alignment + h.Sums.Size + device.Align(h.CountBytes()*(expr.MaxReasons+h.Bins))
}
