//go:build !purego

package vector

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// corrections is what correct applies. A pointer is nil for one that is not wanted.
type corrections struct {
	valid      operand.Range
	floor      float64
	mask       *byte
	dark, flat *float32
	variances  *float64
}

// wholeVectors is as many of n values as fill vectors, or 0 on another processor.
func wholeVectors(n int) int {
	if !canRead(dtype.Float64) {
		return 0
	}
	return n &^ (vectorLanes - 1)
}

// LoadPixels does what the twins' loader does, for the first done values.
func LoadPixels(f *operand.Frames, frame, first int64, floor float64, values, variances []float64) (done int64) {
	element, size, pixel := f.Element(), int64(f.Element().Size()), f.Y0*f.Width+first
	if done = int64(wholeVectors(len(values))); done == 0 || !canRead(element) {
		return 0
	}
	c := corrections{valid: f.Valid, floor: floor}
	if f.Mask.Size > 0 {
		c.mask = &f.Mask.Bytes()[pixel:][:done][0]
	}
	if f.Dark.Size > 0 {
		c.dark = &dtype.View[float32](f.Dark.Bytes())[pixel:][:done][0]
	}
	if f.Flat.Size > 0 {
		c.flat = &dtype.View[float32](f.Flat.Bytes())[pixel:][:done][0]
	}
	if f.Variance.Size > 0 {
		c.variances = &dtype.View[float64](f.Variance.Bytes()[frame*f.Stride:])[first:][:done][0]
	}
	widen(values[:done], element, &f.Data.Bytes()[frame*f.Stride+first*size:][:done*size][0])
	correct(values[:done], &variances[:done][0], &c)
	return done
}

// TallyReals adds those of the first done values that exceed above to the sums beside them, and to t.
func TallyReals(t *RealTally, sums, values []float64, above float64) (done int) {
	if done = wholeVectors(len(values)); done == 0 {
		return 0
	}
	var lanes realLanes
	tallyReals(values[:done], &sums[:done][0], above, &lanes)
	for i, count := range lanes.count {
		t.Count += count
		t.Min, t.Max = min(t.Min, lanes.least[i]), max(t.Max, lanes.greatest[i])
	}
	return done
}

type realLanes struct {
	count           [vectorLanes]int64
	least, greatest [vectorLanes]float64
}

// AddValid adds each of the first done values that is not NaN to sums, its variance to spreads, and 1 to counts.
func AddValid(sums, spreads, counts, values, variances []float64) (done int) {
	if done = wholeVectors(len(values)); done > 0 {
		addValid(values[:done], &variances[:done][0], &sums[:done][0], &spreads[:done][0], &counts[:done][0])
	}
	return done
}

// Add adds the first done values to the sums beside them.
func Add(sums, values []float64) (done int) {
	if done = wholeVectors(len(values)); done > 0 {
		add(values[:done], &sums[:done][0])
	}
	return done
}

// SkipReals gives a number of values, from the first on, of which none exceeds the threshold.
func SkipReals(values []float64, threshold float64) int {
	if n := wholeVectors(len(values)); n > 0 {
		return skipReals(values[:n], threshold)
	}
	return 0
}

//go:noescape
func widen(values []float64, element dtype.Type, stored *byte)

//go:noescape
func correct(values []float64, variances *float64, c *corrections)

//go:noescape
func tallyReals(values []float64, sums *float64, above float64, lanes *realLanes)

//go:noescape
func addValid(values []float64, variances, sums, spreads, counts *float64)

//go:noescape
func add(values []float64, sums *float64)

//go:noescape
func skipReals(values []float64, threshold float64) int
