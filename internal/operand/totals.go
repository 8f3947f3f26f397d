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
