//go:build !amd64 || purego

package vector

import (
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
)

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

// LoadPixels leaves all pixels to the twin.
func LoadPixels(_ *operand.Frames, _, _ int64, _ float64, _, _ []float64) (done int64) { return 0 }

// TallyReals leaves all values to the twin.
func TallyReals(_ *RealTally, _, _ []float64, _ float64) (done int) { return 0 }

// AddValid leaves all values to the twin.
func AddValid(_, _, _, _, _ []float64) (done int) { return 0 }

// Add leaves all values to the twin.
func Add(_, _ []float64) (done int) { return 0 }

// SkipReals leaves all values to the twin.
func SkipReals([]float64, float64) int { return 0 }

// Run does nothing here.
func (*Step) Run() bool { return false }

// Verdicts does nothing here.
func Verdicts([]byte, []int32) bool { return false }

// CountBins does nothing here.
func CountBins([]uint16, []int64, *[expr.MaxReasons + 1]int64, []int32) bool { return false }

// CountFewBins does nothing here.
func CountFewBins([]uint32, []int32) bool { return false }

// Locate does nothing here.
func (*StoredAxis) Locate([]int32, *[Events]int32, []byte, *[Events]int32) bool { return false }
