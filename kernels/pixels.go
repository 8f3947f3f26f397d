package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

// storedPixels fills values with a frame's stored pixels, from pixel first of the band on.
func storedPixels[T dtype.Number](f *operand.Frames, frame, first int64, values []T) {
	dtype.Convert(values, f.Data.Bytes()[frame*f.Stride+first*int64(f.Element().Size()):], f.Element())
}

// loadPixels is the one way in which twins read pixels: it applies the validity rule, mask, dark and flat.
// A pixel that is not valid gets the value NaN. A count's variance is at least floor, and a dark adds none.
func loadPixels(f *operand.Frames, frame, first int64, floor float64, values, variances []float64) {
	if done := vector.LoadPixels(f, frame, first, floor, values, variances); done < int64(len(values)) {
		loadPixelsPlainly(f, frame, first+done, floor, values[done:], variances[done:])
	}
}

func loadPixelsPlainly(f *operand.Frames, frame, first int64, floor float64, values, variances []float64) {
	storedPixels(f, frame, first, values)
	if f.Variance.Size > 0 {
		copy(variances[:len(values)], float64s(f.Variance.From(frame * f.Stride))[first:])
	}
	mask, dark, flat := f.Mask.Bytes(), float32s(f.Dark), float32s(f.Flat)
	for i, value := range values {
		pixel := f.Y0*f.Width + first + int64(i)
		usable := f.Valid.Holds(value) && (len(mask) == 0 || mask[pixel] == 0)
		if f.Variance.Size == 0 {
			variances[i] = greater(floor, value)
		}
		if dark != nil {
			value -= float64(dark[pixel])
		}
		if flat != nil {
			gain := float64(flat[pixel])
			usable = usable && gain > 0 && gain < math.Inf(1)
			value, variances[i] = value/gain, variances[i]/(gain*gain)
		}
		if !usable || math.IsInf(value, 0) {
			value = math.NaN()
		}
		values[i] = value
	}
}

// runPixels is how many pixels a twin loads at once.
const runPixels = 1024

// eachRun loads a frame's band piece by piece. visit may change the values.
func eachRun(f *operand.Frames, frame int64, visit func(first int64, values []float64)) {
	var values, variances [runPixels]float64
	for first := int64(0); first < f.Pixels(); first += runPixels {
		run := values[:min(runPixels, f.Pixels()-first)]
		loadPixels(f, frame, first, 0, run, variances[:])
		visit(first, run)
	}
}

// addValid adds each loaded pixel that is valid to sums, its variance to spreads, and 1 to counts.
func addValid(sums, spreads, counts, values, variances []float64) {
	for i := vector.AddValid(sums, spreads, counts, values, variances); i < len(values); i++ {
		if !math.IsNaN(values[i]) {
			sums[i], spreads[i], counts[i] = sums[i]+values[i], spreads[i]+variances[i], counts[i]+1
		}
	}
}

// eachAbove visits the places of the values that exceed a threshold.
func eachAbove(values []float64, threshold float64, visit func(i int)) {
	const together = 4 // after a skip, one of this many is above
	for i := 0; i < len(values); {
		i += vector.SkipReals(values[i:], threshold)
		for end := min(i+together, len(values)); i < end; i++ {
			if values[i] > threshold {
				visit(i)
			}
		}
	}
}

// lesser and greater give a if either is NaN, and do not tell 0 from -0, as on the device.
func lesser[T int64 | float64](a, b T) T {
	if b < a {
		return b
	}
	return a
}

func greater[T int64 | float64](a, b T) T {
	if b > a {
		return b
	}
	return a
}

// Correct writes frames as every consumer sees them: float64 values and variances, NaN where a pixel is not valid.
func Correct(q device.Queue, frames operand.Frames, values, variances device.Buffer) {
	pixels := frames.Pixels()
	if !q.Host() {
		launch(q, "correct", threadPer(pixels, frames.N), struct {
			frames            operand.Frames
			values, variances device.Buffer
		}{frames, values, variances})
		return
	}
	for frame := range frames.N {
		value, variance := float64s(values)[frame*pixels:][:pixels], float64s(variances)[frame*pixels:]
		loadPixels(&frames, frame, 0, 0, value, variance)
		for i, v := range value {
			if math.IsNaN(v) {
				variance[i] = v
			}
		}
	}
}
