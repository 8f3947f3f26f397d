package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

func (t *trial) stats(f operand.Frames, above device.Buffer) operand.Stats {
	perFrame := func() device.Buffer { return t.alloc(8 * f.N) }
	out := operand.Stats{Sum: perFrame(), Min: perFrame(), Max: perFrame(), Mean: perFrame(), Valid: perFrame(), Overflowed: t.alloc(4 * f.N), Above: above}
	bands, totals := t.alloc(ceilDiv(f.Y1, bandRows)*f.N*operand.TallyBytes), t.alloc(f.N*operand.TallyBytes)
	inBands(f, func(f operand.Frames) { FrameStats(t.q, f, bands, totals, out) })
	expect[int64](t, out.Sum, out.Min, out.Max, out.Valid)
	expect[float64](t, out.Mean)
	expect[uint32](t, out.Overflowed)
	return out
}

// lookAt thresholds and equalises frames, into an image of the given type.
func (t *trial) lookAt(f operand.Frames, bins int64, into dtype.Type) {
	levels := operand.Levels{Bins: bins, Counts: input(t, make([]int64, f.N*bins))}
	if levels.Lo, levels.Hi = f.Element().Limits(); !f.Whole() || levels.Hi-levels.Lo >= float64(bins) {
		span := t.stats(f, device.Buffer{})
		levels.Min, levels.Max = span.Min, span.Max
	}
	for range 2 { // the second count must start afresh
		inBands(f, func(f operand.Frames) { CountLevels(t.q, f, levels) })
	}
	above, thresholds, tables := t.alloc(8*f.N), t.alloc(8*f.N), input(t, make([]uint16, f.N*bins))
	Otsu(t.q, f, levels, above, thresholds)
	t.stats(f, above)
	EqualizingTables(t.q, f, levels, 1<<min(8*into.Size(), 16)-1, tables)
	expect[int64](t, levels.Counts, thresholds)
	expect[float64](t, above)
	expect[uint16](t, tables)
	inBands(f, func(f operand.Frames) {
		t.image(into, f.N*f.Pixels(), func(to operand.Image) { Equalize(t.q, f, levels, tables, to) })
	})
}

func (t *trial) image(element dtype.Type, pixels int64, paint func(operand.Image)) {
	to := operand.Image{Pixels: t.alloc(pixels * int64(element.Size())), Type: int64(element)}
	switch paint(to); element {
	case dtype.Float32:
		expect[float32](t, to.Pixels)
	case dtype.Float64:
		expect[float64](t, to.Pixels)
	default:
		expect[uint8](t, to.Pixels)
	}
}

func (t *trial) shrink(f operand.Frames, factor int64, into dtype.Type) {
	height := ceilDiv(f.Y1, factor)
	t.image(into, f.N*height*ceilDiv(f.Width, factor), func(to operand.Image) {
		if bandRows%factor != 0 {
			Shrink(t.q, f, factor, height, to)
			return
		}
		inBands(f, func(f operand.Frames) { Shrink(t.q, f, factor, height, to) })
	})
}

func rebinCase(t *trial) {
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int16} {
		f := scene{element: element, n: 3, height: 19, width: 61, valid: operand.Range{Lo: -20000, Hi: 20000, Blank: 7}}.frames(t)
		lo, hi := element.Limits()
		levels := operand.Levels{Lo: lo, Hi: hi, Bins: int64(hi-lo) + 1, Pooled: 1}
		levels.Counts = input(t, make([]int64, levels.Bins))
		inBands(f, func(f operand.Frames) { CountLevels(t.q, f, levels) })
		to, outside := operand.Histogram{Bins: 3, Counts: input(t, make([]int64, 3))}, input(t, make([]int64, 3))
		RebinLevels(t.q, levels, f.N*f.Pixels(), input(t, []float64{2, 2.5, 30, 200}), to, outside)
		expect[int64](t, levels.Counts, to.Counts, outside)
	}
}

func init() {
	cases["levels/rebinned"] = rebinCase
	eachScene("levels", func(t *trial, s scene) {
		s.n = min(s.n, 2)
		t.lookAt(s.frames(t), 300, dtype.Float32)
	})
	eachScene("paint", func(t *trial, s scene) {
		s.n = min(s.n, 2)
		f := s.frames(t)
		inBands(f, func(f operand.Frames) {
			t.image(dtype.Float64, f.N*f.Pixels(), func(to operand.Image) { Render(t.q, f, to) })
		})
		t.shrink(f, 4, dtype.Float64)
		t.shrink(f, 7, dtype.Float32)
	})
	// These are large enough for the wide loads, and for more than one block.
	all := operand.Range{Lo: math.Inf(-1), Hi: math.Inf(1), Blank: math.NaN()}
	for name, c := range map[string]struct {
		scene
		bins int64
		into dtype.Type
	}{
		"bytes":        {scene{element: dtype.Uint8, n: 1, height: 67, width: 2320}, 256, dtype.Uint8},
		"signed bytes": {scene{element: dtype.Int8, n: 2, height: 17, width: 2051}, 256, dtype.Uint8},
		"shorts":       {scene{element: dtype.Int16, n: 1, height: 10, width: 1031}, 1 << 16, dtype.Uint16},
		"words":        {scene{element: dtype.Int32, n: 1, height: 70, width: 541}, 9000, dtype.Uint16},
		"floats":       {scene{element: dtype.Float32, n: 1, height: 70, width: 541}, 9000, dtype.Float32},
	} {
		cases["levels/large "+name] = func(t *trial) {
			c.valid = all
			f := c.frames(t)
			if f.N == 1 {
				f.Stride = 0 // which leaves the frame aligned
			}
			t.lookAt(f, c.bins, c.into)
			t.shrink(f, 48, c.element)
		}
	}
	cases["stats/more bands than are folded at once"] = func(t *trial) {
		t.stats(scene{element: dtype.Float64, n: 1, valid: all, height: 8300, width: 1}.frames(t), device.Buffer{})
	}
}
