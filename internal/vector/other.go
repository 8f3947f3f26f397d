//go:build !amd64 || purego

package vector

import "jobrunner/internal/operand"

// Bin leaves the band to the twin.
func Bin(*operand.Binning, int64) (done bool) { return false }

// Census leaves all pixels to the twin.
func Census(*operand.Frames, operand.Range, []int64) (done int64) { return 0 }

// TallyWhole leaves all pixels to the twin.
func TallyWhole(_ *operand.Frames, _, _, _ int64) (t Tally, done int64) { return t, 0 }

// Skip leaves all pixels to the twin.
func Skip(_ *operand.Frames, _, _, _ int64, _ operand.Range) (pixels int64, done bool) {
	return 0, false
}

// Run does nothing here.
func (*Step) Run() bool { return false }

// Verdicts does nothing here.
func Verdicts([]byte, []int32) bool { return false }

// CountBins does nothing here.
func CountBins([]uint16, []int64, []int32) bool { return false }
