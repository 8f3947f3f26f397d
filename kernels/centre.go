package kernels

import (
	"math"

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

// level is a cell's background. A pixel that exceeds the mean by more than the margin is bright.
type level struct{ mean, margin float64 }

// SumCells fills an operand.Cell for each ring and sector, leaving out bright spots.
//
// A pixel is divided by that part of its polarisation factor and solid angle which varies around its ring. What depends
// on the scattering angle alone is left in, since removing it would draw a slope about the trial centre into any image.
// A cell's pixels in every 64th row of the frame are added up in order, and then those sums.
func SumCells(q device.Queue, polar operand.Polar, cells device.Buffer) {
	a := cellArgs{polar, cells}
	if perItem(q, "centre_place", a.Sum.Pixels(), a, a.place); q.Host() {
		a.level()
		a.sum()
		return
	}
	q.Zero(a.Boxes)
	launch(q, "centre_bound", threadPer(a.Sum.Pixels(), 1), a)
	blockPerCell := device.Grid{X: operand.Cells, Y: 1, Threads: cellLanes}
	launch(q, "centre_level", blockPerCell, a)
	launch(q, "centre_sum", blockPerCell, a)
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

// addRows fills the cells with what add makes of each row, in the order of a device's lanes.
func (a *cellArgs) addRows(add func(parts []operand.Cell, row int64)) []operand.Cell {
	cells, parts := device.Elements[operand.Cell](a.cells)[:operand.Cells], make([]operand.Cell, operand.Cells)
	clear(cells)
	for lane := range int64(cellLanes) {
		clear(parts)
		for row := lane; row < a.Sum.Y1; row += cellLanes {
			add(parts, row)
		}
		for i := range parts {
			c, part := &cells[i], &parts[i]
			c.Count, c.Sum, c.Squares = c.Count+part.Count, c.Sum+part.Sum, c.Squares+part.Squares
			c.Slope[0], c.Slope[1] = c.Slope[0]+part.Slope[0], c.Slope[1]+part.Slope[1]
		}
	}
	return cells
}

func (a *cellArgs) rowOf(row int64) (numbers []uint16, values []float64) {
	first, width := row*a.Sum.Width, a.Sum.Width
	return device.Elements[uint16](a.Numbers)[first:][:width], float64s(a.Values)[first:][:width]
}

func addValue(c *operand.Cell, value float64) {
	c.Count, c.Sum, c.Squares = c.Count+1, c.Sum+value, c.Squares+square(value)
}

func (a *cellArgs) level() {
	levels := device.Elements[level](a.Levels)
	for i := range levels {
		levels[i] = level{0, math.Inf(1)}
	}
	addDim := func(parts []operand.Cell, row int64) {
		numbers, values := a.rowOf(row)
		for column, number := range numbers {
			if number != noCell && values[column]-levels[number].mean <= levels[number].margin {
				addValue(&parts[number], values[column])
			}
		}
	}
	for range a.Rounds {
		for i, c := range a.addRows(addDim) {
			count := max(c.Count, 1)
			mean := c.Sum / count
			levels[i] = level{mean, float64(3*math.Sqrt(greater(0, c.Squares/count-square(mean)))) + a.Photon}
		}
	}
}

func (a *cellArgs) sum() {
	levels, places, near := device.Elements[level](a.Levels), float32s(a.Layout.Places), make([]bool, a.Sum.Width+2)
	cells := a.addRows(func(parts []operand.Cell, row int64) {
		a.markNearBright(near, row)
		numbers, values := a.rowOf(row)
		for column := range a.Sum.Width {
			number := numbers[column]
			if number == noCell || near[column+1] && a.excessAround(column, row) > 3*levels[number].margin {
				continue
			}
			addValue(&parts[number], values[column])
			x, y, z := placeOf(&a.Layout, places, column, row, row*a.Sum.Width+column)
			addSlope(&parts[number].Slope, &a.Layout, x, y, z)
		}
	})
	for i, c := range cells {
		cells[i].Slope = [2]float64{c.Slope[0] / max(c.Count, 1), c.Slope[1] / max(c.Count, 1)}
	}
}

// markNearBright marks the pixels of a row that are bright or touch a bright one. near starts at column -1.
func (a *cellArgs) markNearBright(near []bool, row int64) {
	levels := device.Elements[level](a.Levels)
	clear(near)
	for y := max(row-1, 0); y < min(row+2, a.Sum.Y1); y++ {
		numbers, values := a.rowOf(y)
		for x, number := range numbers {
			if number != noCell && values[x]-levels[number].mean > levels[number].margin {
				near[x], near[x+1], near[x+2] = true, true, true
			}
		}
	}
}

// excessAround is by how much 3 × 3 pixels exceed their cells' means.
func (a *cellArgs) excessAround(column, row int64) (total float64) {
	levels := device.Elements[level](a.Levels)
	for y := max(row-1, 0); y < min(row+2, a.Sum.Y1); y++ {
		numbers, values := a.rowOf(y)
		for x := max(column-1, 0); x < min(column+2, a.Sum.Width); x++ {
			if numbers[x] != noCell {
				total += values[x] - levels[numbers[x]].mean
			}
		}
	}
	return total
}

func addSlope(slope *[2]float64, l *operand.Layout, x, y, z float64) {
	rr := square(x) + square(y)
	scale := 1 / (math.Sqrt(rr) * (rr + square(z)))
	slope[0] += float64((float64(rr*l.Across[2]) - float64(z*(float64(x*l.Across[0])+float64(y*l.Across[1])))) * scale)
	slope[1] += float64((float64(rr*l.Down[2]) - float64(z*(float64(x*l.Down[0])+float64(y*l.Down[1])))) * scale)
}
