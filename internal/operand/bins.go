package operand

import "jobrunner/internal/device"

// Matrix is a binning.Matrix on the device, as it applies to one band of rows.
type Matrix struct {
	PatchRuns, RunBin, RunEntries, Entries, Norm device.Buffer
	// The runs of bin b are RunsByBin[BinRuns[b]:BinRuns[b+1]], in ascending order. Both are uint32.
	BinRuns, RunsByBin device.Buffer
	Bins               int64
	FirstRun, EndRun   int64         // of the band
	RunTotals          device.Buffer // of binning.RunTotal
}

// Arrays of float64 with values for each bin of each frame are laid out [bin][term][frame].
// These are their terms.
const (
	SumSignal = iota
	SumVariance
	SumNorm
	SumCount
	SumTerms
)

// The terms of a spread: Σ (w·(signal − norm·centre))² and Σ (w·norm)².
const (
	SpreadSquares = iota
	SpreadNorm
	SpreadTerms
)

// The terms of a window, which admits the pixels with lo·norm ≤ signal ≤ hi·norm.
const (
	WindowLo = iota
	WindowHi
	WindowCentre
	WindowTerms
)

// Binning is one sweep of a matrix over a band of frames, whose mask and flat the matrix already holds.
type Binning struct {
	Frames  Frames
	Matrix  Matrix
	Floor   float64       // the least variance of a count
	Windows device.Buffer // may be empty, for sums
	// Totals is started by the band at row 0, and added to by the others.
	Totals   device.Buffer
	Partials device.Buffer // of PartialBytes
}

// WordFrames is how many frames of integers a GPU's block sums side by side.
const WordFrames = 32

// PartialBytes is room for the sums of a band's runs in n frames, and after them a flag for each run and WordFrames frames.
func PartialBytes(runs, n int64) int64 { return runs * (8*SumTerms*n + (n+WordFrames-1)/WordFrames) }

// Curves is N curves, each with its bins side by side. The sums are all there or all empty.
type Curves struct {
	Intensity, Sigma              device.Buffer // float32
	Signal, Variance, Norm, Count device.Buffer // float64
	// These are float32, and each may be empty. Own is the sigma of the noise that is the curve's alone, with no floor,
	// and Common that of the noise which all the curves share, such as a reference's.
	Own, Common device.Buffer
	N, Bins     int64
}

// Finishing says how sums become curves. Each buffer may be empty.
type Finishing struct {
	Sums device.Buffer
	// Spread, if given, replaces the sums' variance.
	Spread device.Buffer
	// Windows, if given, holds in WindowHi a percentile that replaces the mean.
	Windows device.Buffer
	// Common, if given, is sums whose variance is the part that all frames share.
	Common device.Buffer
	// Quanta has a float64 for each frame, by which Floor is multiplied.
	Quanta device.Buffer
	Floor  float64 // the least variance from which sigma is formed
	Factor float64 // on the variance; NaN if there is none
}
