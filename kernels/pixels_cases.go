package kernels

import (
	"fmt"
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// scene is a kind of frames that every kernel which reads pixels is tried on.
type scene struct {
	element       dtype.Type
	n             int64
	valid         operand.Range
	masked        bool
	corrected     bool // by mask, dark and flat
	withVariance  bool
	tame          bool // extremes are so rare that a third of the patches have none in any frame
	height, width int64
}

// eachScene adds a case for every element type, validity rule and correction. The shapes end within a patch.
func eachScene(kernel string, run func(*trial, scene)) {
	all := operand.Range{Lo: -math.MaxFloat64, Hi: math.MaxFloat64, Blank: math.NaN()}
	add := func(name string, s scene) {
		s.height, s.width = 19, 71
		cases[kernel+"/"+name] = func(t *trial) { run(t, s) }
	}
	for element := dtype.Uint8; element <= dtype.Float64; element++ {
		add(element.String(), scene{element: element, n: int64(element), valid: operand.Range{Lo: -3, Hi: 100, Blank: 7}})
	}
	for _, n := range []int64{8, 35} {
		add(fmt.Sprint("eiger x", n), scene{element: dtype.Uint32, n: n, valid: operand.Range{Hi: math.MaxUint32 - 1, Blank: math.NaN()}})
	}
	add("pilatus", scene{element: dtype.Int32, n: 8, valid: operand.Range{Hi: math.MaxFloat64, Blank: math.NaN()}})
	add("all valid", scene{element: dtype.Int32, n: 4, valid: all})
	add("only a blank", scene{element: dtype.Uint32, n: 2, valid: operand.Range{Lo: all.Lo, Hi: all.Hi, Blank: 5}})
	add("blank at the bottom", scene{element: dtype.Int16, n: 6, valid: operand.Range{Lo: all.Lo, Hi: all.Hi, Blank: math.MinInt16}})
	add("blank at the top", scene{element: dtype.Uint8, n: 13, valid: operand.Range{Lo: 1, Hi: all.Hi, Blank: math.MaxUint8}})
	add("masked", scene{element: dtype.Int8, n: 2, valid: operand.Range{Lo: -3.5, Hi: 100.5, Blank: 0.5}, masked: true})
	add("unbounded", scene{element: dtype.Float32, n: 5, valid: operand.Range{Lo: math.Inf(-1), Hi: math.Inf(1), Blank: 0}, corrected: true})
	add("none valid", scene{element: dtype.Uint16, n: 1, valid: operand.Range{Lo: -9, Hi: -1, Blank: math.NaN()}})
	add("corrected", scene{element: dtype.Uint16, n: 9, valid: operand.Range{Hi: 65534, Blank: math.NaN()}, corrected: true})
	add("averaged", scene{element: dtype.Float64, n: 2, valid: all, corrected: true, withVariance: true})
}

// frames makes the scene's frames: mostly small counts, and some of the type's extremes.
func (s scene) frames(t *trial) operand.Frames {
	pixels := s.height * s.width
	f := operand.Frames{Type: int64(s.element), N: s.n, Width: s.width, Y1: s.height, Valid: s.valid, Stride: (pixels + 3) * int64(s.element.Size())}
	stored := make([]byte, (s.n-1)*f.Stride+pixels*int64(s.element.Size()))
	for i := 0; i < len(stored); i += s.element.Size() {
		copy(stored[i:i+s.element.Size()], dtype.Bytes([]uint64{s.randomBits(t)}))
	}
	f.Data = input(t, stored)
	if s.withVariance {
		f.Variance = input(t, randomValues(int64(len(stored)/8), func() float64 { return 9 * t.Float64() }))
	}
	if s.masked || s.corrected {
		f.Mask = input(t, randomValues(pixels, func() uint8 { return uint8(t.IntN(11) / 10) }))
	}
	if s.corrected {
		f.Dark = input(t, randomValues(pixels, func() float32 { return t.unruly(3) }))
		f.Flat = input(t, randomValues(pixels, func() float32 { return t.unruly(2) }))
	}
	return f
}

func (s scene) randomBits(t *trial) uint64 {
	top := uint64(1) << (8*s.element.Size() - 1)
	switch {
	case s.tame && t.Int64N(patchPixels*min(s.n, operand.WordFrames)) > 0:
		return t.Uint64N(100) << (s.element.Size() / 4 * 24)
	case s.tame:
		return math.MaxUint64
	case s.element == dtype.Float32:
		return uint64(math.Float32bits(t.unruly(120)))
	case s.element == dtype.Float64:
		return math.Float64bits(float64(t.unruly(120)) / 3)
	case t.IntN(40) == 0:
		return [...]uint64{math.MaxUint64, math.MaxUint64 - 1, top, top - 1, t.Uint64()}[t.IntN(5)]
	}
	return t.Uint64N(1 << t.IntN(8))
}

// unruly is mostly between 0 and scale, and otherwise zero, negative, infinite or NaN.
func (t *trial) unruly(scale float32) float32 {
	if t.IntN(40) == 0 {
		return float32([...]float64{0, -1.5, math.Inf(1), math.Inf(-1), math.NaN()}[t.IntN(5)])
	}
	return scale * t.Float32()
}

func randomValues[T any](n int64, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

// inBands calls run for the first 8 rows of the frames, and then for the rest.
func inBands(whole operand.Frames, run func(operand.Frames)) {
	top, rest := whole, whole
	top.Y1, rest.Y0 = bandRows, bandRows
	skip := bandRows * whole.Width * int64(whole.Element().Size())
	if rest.Data = whole.Data.From(skip); whole.Variance.Size > 0 {
		rest.Variance = whole.Variance.From(skip)
	}
	run(top)
	run(rest)
}

func init() {
	eachScene("correct", func(t *trial, s scene) {
		inBands(s.frames(t), func(f operand.Frames) {
			values, variances := t.alloc(8*f.N*f.Pixels()), t.alloc(8*f.N*f.Pixels())
			Correct(t.q, f, values, variances)
			expect[float64](t, values, variances)
		})
	})
	eachScene("census", func(t *trial, s scene) {
		s.height = 130 // more than one block's share
		s.n = min(s.n, 3)
		counts := input(t, []int64{0, 0})
		inBands(s.frames(t), func(f operand.Frames) {
			Census(t.q, f, operand.Range{Lo: 101, Hi: math.MaxUint32 - 2, Blank: math.NaN()}, counts)
		})
		expect[int64](t, counts)
	})
	eachScene("stats", func(t *trial, s scene) {
		s.n = min(s.n, 9)
		t.stats(s.frames(t), device.Buffer{})
	})
}
