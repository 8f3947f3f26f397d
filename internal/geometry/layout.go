package geometry

import (
	"math"

	"jobrunner/internal/operand"
)

func (v vector) array() [3]float64 { return [3]float64{v.x, v.y, v.z} }

// signs is 1 for the columns and for the rows if they count up along their axis, and otherwise -1.
func (o Orientation) signs() (columns, rows float64) {
	columns, rows = 1, 1
	if o.reversesColumns() {
		columns = -1
	}
	if o.reversesRows() {
		rows = -1
	}
	return columns, rows
}

// Moved slides the detector in its plane, so that the beam meets it so many columns and rows further on.
func (g Geometry) Moved(columns, rows float64) Geometry {
	across, down := g.Detector.Orientation.signs()
	g.Poni1 += float64(rows * down * g.Detector.Pixel1)
	g.Poni2 += float64(columns * across * g.Detector.Pixel2)
	return g
}

// lattice is the centre of the first pixel of a regular grid, and the steps to the next column and row.
func (g *Grid) lattice() (first, across, down vector) {
	d := &g.geometry.Detector
	columns, rows := d.Orientation.signs()
	return g.rowStart(0.5).plus(g.columnStep(0.5)), g.axis2.times(columns * d.Pixel2), g.axis1.times(rows * d.Pixel1)
}

// Beam is the column and row at which the beam meets the detector's plane; the first pixel's centre is 0, 0.
// For pixels that are given one by one, it counts pixel sizes in that plane.
func (g *Grid) Beam() [2]float64 {
	first, across, down := g.lattice()
	area := across.cross(down).z
	return [2]float64{down.cross(first).z / area, first.cross(across).z / area}
}

// Layout describes the pixels to kernels, after a move as by Moved. It is complete once Places are added.
func (g *Grid) Layout(columns, rows float64) operand.Layout {
	first, across, down := g.lattice()
	if g.irregular() {
		first = vector{}
	}
	n := g.normal
	return operand.Layout{
		Origin: first.minus(across.times(columns)).minus(down.times(rows)).array(), Across: across.array(), Down: down.array(),
		Normal: n.array(), Tilt: math.Sqrt(float64(n.x*n.x) + float64(n.y*n.y)),
	}
}

// Places is x, y and z of each pixel's centre, or nil for a regular grid.
func (g *Grid) Places() []float32 {
	if !g.irregular() {
		return nil
	}
	places := make([]float32, 0, 3*g.height*g.width)
	window := g.NewWindow()
	for y := range g.height {
		window.Move(y, 0, 1, g.width)
		for _, p := range window.centrePoints() {
			places = append(places, float32(p.x), float32(p.y), float32(p.z))
		}
	}
	return places
}
