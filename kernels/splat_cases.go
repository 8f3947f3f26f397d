package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
)

// canvas ends within a tile. Its table is no profile, so that every wrong index shows.
func (t *trial) canvas(width, height, channels, reach int64, value func() float64) operand.Canvas {
	table := randomValues(psf.TableBytes(reach)/4, func() float32 { return float32(value()) })
	return operand.Canvas{
		Pixels: input(t, randomValues(width*height*channels, value)), Width: width, Height: height, Channels: channels,
		Table: input(t, table), Reach: reach,
	}
}

// spots lie in a box from the corner -2·reach on. Some are rejected, some too wide, and many at the ends of a pixel.
func (t *trial) spots(canvas operand.Canvas, n, box int64, fraction, amplitude func() float64) device.Buffer {
	place := func() float64 { return float64(t.Int64N(box)-2*canvas.Reach) + fraction() }
	radius := func() float64 { return float64(t.Int64N(canvas.Reach+1)) + float64(float64(t.IntN(2))*t.Float64()) }
	events := operand.SpotColumns{
		X: input(t, randomValues(n, place)), Y: input(t, randomValues(n, place)), Radius: input(t, randomValues(n, radius)),
		Verdicts: input(t, randomValues(n, func() uint8 { return uint8(t.IntN(10) / 9) })), N: n,
	}
	for c := range canvas.Channels {
		events.Amplitudes[c] = input(t, randomValues(n, amplitude))
	}
	spots := t.alloc(n * operand.SpotBytes)
	MakeSpots(t.q, events, canvas, spots)
	return spots
}

func (t *trial) anyFraction() float64 {
	return [...]float64{0, 0.5, -1e-20, t.Float64(), t.Float64()}[t.IntN(5)]
}

func tilesCase(t *trial, channels, reach, n, box int64) {
	canvas := t.canvas(37, 21, channels, reach, t.NormFloat64)
	spots, lists := t.spots(canvas, n, box, t.anyFraction, t.NormFloat64), NewTileLists(canvas, n, t.alloc, t.alloc)
	SplatTiles(t.q, spots, canvas, lists)
	SplatTiles(t.q, spots.Slice(0, 9*operand.SpotBytes), canvas, lists)
	expect[float64](t, spots, canvas.Pixels)
}

// atomicCase has numbers so short that no sum is rounded, and so their order does not show.
func atomicCase(t *trial) {
	small := func() float64 { return float64(t.IntN(33) - 8) }
	for _, canvas := range []operand.Canvas{t.canvas(37, 21, 3, 3, small), t.canvas(41, 39, 1, 18, small)} {
		SplatAtomic(t.q, t.spots(canvas, 61, 40+2*canvas.Reach, func() float64 { return math.Ldexp(float64(t.IntN(256)), -8) }, small), canvas)
		expect[float64](t, canvas.Pixels)
	}
}

func surveyCase(t *trial) {
	const events, chunk = 700, 300
	canvas := t.canvas(270, 70, 2, 2, t.NormFloat64)
	surveys, sums := t.alloc(ceilDiv(events, chunk)*operand.SurveyBytes), t.alloc(8*2*3)
	SurveySpots(t.q, t.spots(canvas, events, 110, t.anyFraction, t.NormFloat64), chunk, canvas, surveys)
	canvas.Height = 3
	AddPatch(t.q, operand.Patch{Weights: input(t, randomValues(2*131, t.NormFloat64)), Left: 139, Top: 1, Width: 131, Amplitudes: [...]float64{0.3, -7, 0}}, canvas)
	SumCanvasRows(t.q, canvas, sums)
	expect[int64](t, surveys)
	expect[float64](t, canvas.Pixels, sums)
}

func init() {
	cases["splat/scattered tiles"] = func(t *trial) { tilesCase(t, 2, 9, 150, 70) }
	cases["splat/crowded tiles"] = func(t *trial) { tilesCase(t, 3, 3, 1500, 26) }
	cases["splat/atomic"], cases["splat/survey and patch"] = atomicCase, surveyCase
}
