package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

type reference operand.Reference

// slope is the derivative of the result by the record's value.
func (ref *reference) slope(r reading) float64 {
	if ref.Divides != 0 {
		return 1 / (ref.Scale * r.value)
	}
	return 1
}

// applied is the result for a signal x that is norm times a value.
func (ref *reference) applied(x, norm float64, r reading) float64 {
	if ref.Divides != 0 {
		return x / (ref.Scale * r.value)
	}
	return x - float64(ref.Scale*r.value*norm)
}

// apply propagates noise to first order. What is the reference's own becomes common to the records.
// What they already had in common came from an earlier reference, which this one shares, so it may cancel.
func (ref *reference) apply(x, r reading) reading {
	value := ref.applied(x.value, 1, r)
	if nan := math.NaN(); !(math.Abs(value) < math.Inf(1)) {
		return reading{nan, nan, nan, nan}
	}
	a, b := ref.slope(r), -ref.Scale
	if ref.Divides != 0 {
		b = -value / r.value
	}
	common := math.Sqrt(square(float64(a*x.common)+float64(b*r.common)) + float64(square(b)*r.stated))
	return reading{value, float64(square(a) * x.own), float64(square(a) * x.stated), common}
}

type referCurvesArgs struct {
	from, to  operand.Curves
	reference reference
}

// ReferCurves subtracts a reference from curves, or divides them by it. Where it gives no finite result, a bin is empty.
func ReferCurves(q device.Queue, from operand.Curves, ref operand.Reference, to operand.Curves) {
	a := referCurvesArgs{from, to, reference(ref)}
	perItem(q, "refer_curves", from.Bins, a, a.twin)
}

func (a *referCurvesArgs) twin() {
	from, to, totals := viewCurves(a.from), viewCurves(a.to), viewTotals(a.reference.Totals)
	for bin := range a.from.Bins {
		t := totals.load(bin)
		r := t.mean()
		for i := bin; i < a.from.N*a.from.Bins; i += a.from.Bins {
			x := from.load(i)
			y := a.reference.apply(x, r)
			if to.store(i, y); len(to.signal) == 0 {
				continue
			}
			signal, variance, norm, count := from.signal[i], from.variance[i], from.norm[i], from.count[i]
			if !math.IsNaN(y.value) {
				signal = a.reference.applied(signal, norm, r)
				variance = float64(square(a.reference.slope(r))*greater(variance-square(x.common*norm), 0)) + square(y.common*norm)
			} else if !math.IsNaN(x.value) {
				signal, variance, norm, count = 0, 0, 0, 0
			}
			to.signal[i], to.variance[i], to.norm[i], to.count[i] = signal, variance, norm, count
		}
	}
}

type referFramesArgs struct {
	from      noisyFrames
	to        operand.Images
	reference reference
}

// ReferFrames does the same to a band of frames. The reference covers a whole frame.
func ReferFrames(q device.Queue, frames operand.Frames, common device.Buffer, ref operand.Reference, to operand.Images) {
	a := referFramesArgs{noisyFrames{frames, common}, to, reference(ref)}
	perItem(q, "refer_frames", frames.Pixels(), a, a.twin)
}

func (a *referFramesArgs) twin() {
	f, to, totals := &a.from.frames, viewImages(a.to), viewTotals(a.reference.Totals)
	for frame := range f.N {
		a.from.eachReading(frame, func(i int64, x reading) {
			t := totals.load(f.Y0*f.Width + i)
			to.store(frame*f.Pixels()+i, a.reference.apply(x, t.mean()))
		})
	}
}
