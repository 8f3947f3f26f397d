package kernels

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

func init() {
	cases["centre/grid"] = func(t *trial) { tryCells(t, false) }
	cases["centre/places"] = func(t *trial) { tryCells(t, true) }
}

// tryCells has few cells that are not empty, so that they are tall and have spots to clip.
func tryCells(t *trial, placed bool) {
	const height, width, pixels = 150, 23, 150 * 23
	edges := make([]float64, 0, operand.Rings+operand.Sectors)
	for k := range operand.Rings + 1 {
		edges = append(edges, 0.999-float64(0.03*float64(k)))
	}
	for k := range operand.Sectors/2 + 1 {
		edges = append(edges, 1-float64(k)/(operand.Sectors/4))
	}
	spotty := func() float64 { return 20 + t.NormFloat64() + float64(float64(t.IntN(40)/39)*t.ExpFloat64()*100) }
	p := operand.Polar{
		Sum: operand.Frames{
			Data: input(t, randomValues(pixels, spotty)), Type: int64(dtype.Float64), N: 1, Width: width, Y1: height,
			Valid: operand.Range{Lo: 18, Hi: math.MaxFloat64, Blank: math.NaN()},
			Mask:  input(t, randomValues(pixels, func() uint8 { return uint8(t.IntN(20) / 19) })),
			Flat:  input(t, randomValues(pixels, func() float32 { return 1 + t.unruly(0.01) })),
		},
		Count: input(t, randomValues(pixels, func() float64 { return float64(min(t.IntN(50), 3)) })), Frames: 3,
		Layout: operand.Layout{
			Origin: [3]float64{-9, -40, 200}, Across: [3]float64{0.99, 0.02, 0.1}, Down: [3]float64{-0.02, 1, 0.05},
			Normal: [3]float64{-0.1, -0.05, 0.99}, Tilt: 0.11,
		},
		Edges: input(t, edges), Polarization: 0.9, Rounds: 3, Photon: 1,
		Values: t.alloc(8 * pixels), Numbers: t.alloc(2 * pixels), Boxes: t.alloc(operand.BoxBytes * operand.Cells),
		Levels: t.alloc(operand.LevelBytes * operand.Cells),
	}
	if placed {
		p.Layout.Places, p.Rounds = input(t, randomValues(3*pixels, func() float32 { return t.unruly(30) })), 1
	}
	cells := t.alloc(operand.CellBytes * operand.Cells)
	SumCells(t.q, p, cells)
	expect[uint16](t, p.Numbers)
	expect[float64](t, cells)
}
