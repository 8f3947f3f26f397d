package operand

import "jobrunner/internal/device"

// Totals is float64 sums over records, for each pixel or bin, from which their mean and its noise follow.
type Totals struct {
	Value, Count device.Buffer
	Own          device.Buffer // the variances that are each record's alone
	Stated       device.Buffer // the same with each curve's floor; may be empty
	Common       device.Buffer // the sigmas of the noise that the records share; may be empty
}

// SumTotals is the sums of curves, added up over the curves.
type SumTotals struct {
	Signal, Norm, Count device.Buffer
	Own, Common         device.Buffer // as in Totals, for the signal
}

// Selection admits the records whose float64 score is at most the limit. Without scores it admits all.
type Selection struct {
	Scores device.Buffer
	Limit  float64
}

// Images is a band of float64 frames, one after the other without gaps.
type Images struct {
	Values, Variances device.Buffer
	Common            device.Buffer // the part of the variances that all frames share; may be empty
}

// Grouping places a block of frames among groups of them.
type Grouping struct {
	Every  int64 // frames in a group
	Before int64 // frames of the first group that earlier blocks held
	Left   int64 // frames from the block's first to the end, where a short group ends too
	Summed int64 // 1 for sums, and 0 for means
}

// Reference is a mean that records are set against.
type Reference struct {
	Totals  Totals
	Scale   float64
	Divides int64 // 1 to divide by it, and 0 to subtract it
}
