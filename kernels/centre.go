package kernels

import (
	"math"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

const (
	noCell    = operand.Cells
	cellLanes = 64
)

type cellArgs struct {
	operand.Polar
	cells device.Buffer
}

// SumCells fills an operand.Cell for each ring and sector, leaving out bright spots.
//
// A pixel is divided by that part of its polarisation factor and solid angle which varies around its ring. What depends
// on the scattering angle alone is left in, since removing it would draw a slope about the trial centre into any image.
// A cell's pixels in every 64th row of the frame are added up in order, and then those sums.
func SumCells(q device.Queue, polar operand.Polar, cells device.Buffer) {
	a := cellArgs{polar, cells}
	if perItem(q, "centre_place", a.Sum.Pixels(), a, a.place); q.Host() {
		a.sum()
		return
	}
	q.Zero(a.Boxes)
	launch(q, "centre_bound", threadPer(a.Sum.Pixels(), 1), a)
	launch(q, "centre_sum", device.Grid{X: operand.Cells, Y: 1, Threads: cellLanes}, a)
}

func placeOf(l *operand.Layout, places []float32, column, row, pixel int64) (x, y, z float64) {
	if len(places) > 0 {
		p := places[3*pixel:][:3]
		return l.Origin[0] + float64(p[0]), l.Origin[1] + float64(p[1]), l.Origin[2] + float64(p[2])
	}
	u, v := float64(column), float64(row)
	return l.Origin[0] + float64(v*l.Down[0]) + float64(u*l.Across[0]),
		l.Origin[1] + float64(v*l.Down[1]) + float64(u*l.Across[1]),
		l.Origin[2] + float64(v*l.Down[2]) + float64(u*l.Across[2])
}

// intervalOf is the last interval whose first edge is not below the cosine, or else the first. Any guess gives the same.
func intervalOf(edges []float64, cosine float64, guess int) int {
	for guess > 0 && cosine > edges[guess] {
		guess--
	}
	for guess < len(edges)-2 && cosine <= edges[guess+1] {
		guess++
	}
	return guess
}

func (a *cellArgs) place() {
	width, edges, places, n := a.Sum.Width, float64s(a.Edges), float32s(a.Layout.Places), a.Layout.Normal
	rings, sectors := edges[:operand.Rings+1], edges[operand.Rings+1:]
	values, counts, numbers, variances := float64s(a.Values), float64s(a.Count), device.Elements[uint16](a.Numbers), make([]float64, width)
	var ring, sector int
	for row := range a.Sum.Y1 {
		loadPixels(&a.Sum, 0, row*width, 0, values[row*width:][:width], variances)
		for column := range width {
			i := row*width + column
			numbers[i] = noCell
			x, y, z := placeOf(&a.Layout, places, column, row, i)
			xx, yy, zz := square(x), square(y), square(z)
			cosine := z / math.Sqrt(xx+yy+zz)
			if !(cosine <= rings[0] && cosine > rings[operand.Rings]) {
				continue
			}
			r := math.Sqrt(xx + yy)
			incidence := (float64(n[0]*x) + float64(n[1]*y) + float64(n[2]*z)) / (float64(a.Layout.Tilt*r) + float64(n[2]*z))
			efficiency := incidence * incidence * incidence * (1 - a.Polarization*(xx-yy)/(xx+yy+zz+zz))
			values[i] = values[i] * a.Frames / (counts[i] * efficiency)
			if r > 0 && efficiency > 0 && math.Abs(values[i]) < math.Inf(1) {
				ring, sector = intervalOf(rings, cosine, ring), intervalOf(sectors, x/r, sector)
				if numbers[i] = uint16(ring*operand.Sectors + sector); y < 0 {
					numbers[i] = uint16(ring*operand.Sectors + operand.Sectors - 1 - sector)
				}
			}
		}
	}
}

func (a *cellArgs) sum() {
	cells, parts := device.Elements[operand.Cell](a.cells), make([]operand.Cell, operand.Cells)
	limits := slices.Repeat([]float64{math.Inf(1)}, operand.Cells)
	clear(cells)
	for round := range a.Rounds + 1 {
		for i := range cells {
			cells[i] = operand.Cell{Slope: cells[i].Slope}
		}
		for lane := range int64(cellLanes) {
			clear(parts)
			for row := lane; row < a.Sum.Y1; row += cellLanes {
				if a.addValues(parts, row, limits); round == 0 {
					a.addSlopes(parts, row)
				}
			}
			for i, part := range parts {
				c := &cells[i]
				c.Count, c.Sum, c.Squares = c.Count+part.Count, c.Sum+part.Sum, c.Squares+part.Squares
				c.Slope[0], c.Slope[1] = c.Slope[0]+part.Slope[0], c.Slope[1]+part.Slope[1]
			}
		}
		for i, c := range cells {
			count := max(c.Count, 1)
			limits[i] = c.Sum/count + float64(3*math.Sqrt(greater(0, c.Squares/count-square(c.Sum/count)))) + a.Photon
			if round == 0 {
				cells[i].Slope = [2]float64{c.Slope[0] / count, c.Slope[1] / count}
			}
		}
	}
}

func (a *cellArgs) numbersOf(row int64) []uint16 {
	return device.Elements[uint16](a.Numbers)[row*a.Sum.Width:][:a.Sum.Width]
}

func (a *cellArgs) addValues(cells []operand.Cell, row int64, limits []float64) {
	values := float64s(a.Values)[row*a.Sum.Width:]
	for column, number := range a.numbersOf(row) {
		if value := values[column]; number != noCell && value <= limits[number] {
			c := &cells[number]
			c.Count, c.Sum, c.Squares = c.Count+1, c.Sum+value, c.Squares+square(value)
		}
	}
}

func (a *cellArgs) addSlopes(cells []operand.Cell, row int64) {
	l, places := &a.Layout, float32s(a.Layout.Places)
	for column, number := range a.numbersOf(row) {
		if number == noCell {
			continue
		}
		x, y, z := placeOf(l, places, int64(column), row, row*a.Sum.Width+int64(column))
		rr := square(x) + square(y)
		scale, slope := 1/(math.Sqrt(rr)*(rr+square(z))), &cells[number].Slope
		slope[0] += float64((float64(rr*l.Across[2]) - float64(z*(float64(x*l.Across[0])+float64(y*l.Across[1])))) * scale)
		slope[1] += float64((float64(rr*l.Down[2]) - float64(z*(float64(x*l.Down[0])+float64(y*l.Down[1])))) * scale)
	}
}
