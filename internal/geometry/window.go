package geometry

import (
	"math"
	"slices"
)

// Window looks at a rectangle of pixels, and computes only what it is asked for. It belongs to one goroutine.
// Its slices are row-major, and last until the same method is called again.
type Window struct {
	grid                     *Grid
	top, left, height, width int
	// centres and corners are empty until they are needed.
	centres, corners []point
	steps            []vector

	radial, azimuth, cornerRadial, cornerAzimuth, correction []float64
}

// Corners holds a value at each corner of a window's pixels. Neighbours on a regular grid share theirs.
type Corners struct {
	values        []float64
	starts        [4]int
	stride, width int
}

// Row gives the values for row y of the window, going round each pixel: first row and column,
// next row, next row and column, next column.
func (c *Corners) Row(y int) (first, second, third, fourth []float64) {
	row := c.values[y*c.stride:]
	return row[c.starts[0]:][:c.width], row[c.starts[1]:][:c.width], row[c.starts[2]:][:c.width], row[c.starts[3]:][:c.width]
}

// NewWindow is an empty window, to be moved over the grid.
func (g *Grid) NewWindow() *Window {
	return &Window{grid: g}
}

// Move puts the window on a rectangle, which must lie within the frame.
func (w *Window) Move(top, left, height, width int) {
	w.top, w.left, w.height, w.width = top, left, height, width
	w.centres, w.corners = w.centres[:0], w.corners[:0]
}

// Radial is the radial value at each pixel's centre.
func (w *Window) Radial() []float64 {
	return evaluate(&w.radial, w.grid.radial, w.centrePoints())
}

// Azimuth is the angle about the beam at each pixel's centre, in [-π, π]: 0 along axis 2 and π/2 along axis 1.
func (w *Window) Azimuth() []float64 {
	return evaluate(&w.azimuth, azimuths, w.centrePoints())
}

// CornerRadial is Radial at the corners.
func (w *Window) CornerRadial() Corners {
	return w.atCorners(&w.cornerRadial, w.grid.radial)
}

// CornerAzimuth is Azimuth at the corners.
func (w *Window) CornerAzimuth() Corners {
	return w.atCorners(&w.cornerAzimuth, azimuths)
}

// RadialBounds are cheap and loose limits on Radial and CornerRadial. They may be infinite.
func (w *Window) RadialBounds() (low, high float64) {
	if w.grid.irregular() {
		return 0, math.Inf(1)
	}
	d := &w.grid.geometry.Detector
	halfHeight, halfWidth := float64(float64(w.height)/2), float64(float64(w.width)/2)
	middle := w.grid.rowStart(float64(w.top) + halfHeight).plus(w.grid.columnStep(float64(w.left) + halfWidth))
	reach := float64(halfHeight*d.Pixel1) + float64(halfWidth*d.Pixel2)
	offAxis := math.Sqrt(float64(middle.x*middle.x) + float64(middle.y*middle.y))
	// Every unit is monotonic in the angle or the distance from the beam, so it is extreme at the corners of this box.
	near, far, behind, ahead := max(offAxis-reach, 0), offAxis+reach, middle.z-reach, middle.z+reach
	box := []point{newPoint(near, 0, behind), newPoint(near, 0, ahead), newPoint(far, 0, behind), newPoint(far, 0, ahead)}
	values := make([]float64, len(box))
	w.grid.radial(values, box)
	return slices.Min(values), slices.Max(values)
}

// Correction is the product of the factors that are asked for, at each pixel's centre.
// The solid angle is cos³ of the angle of incidence, so 1 at the PONI. The polarisation factor f,
// from -1 (vertical) to 1 (horizontal), gives (1 + cos² 2θ − f cos 2χ sin² 2θ)/2.
func (w *Window) Correction(solidAngle bool, polarization *float64) []float64 {
	centres := w.centrePoints()
	values := resize(&w.correction, len(centres))
	curved := w.grid.irregular() && w.grid.geometry.Detector.pixels.curved
	for i := range centres {
		p := &centres[i]
		value, inverse := 1.0, 1/p.length
		if solidAngle {
			depth := w.grid.geometry.Distance
			if curved {
				depth = w.depthAlongNormal(i)
			}
			cos := depth * inverse
			value = cos * cos * cos
		}
		if polarization != nil {
			excess := float64(p.z*p.z) - float64(*polarization*(float64(p.x*p.x)-float64(p.y*p.y)))
			value *= (1 + float64(excess*inverse*inverse)) / 2
		}
		values[i] = value
	}
	return values
}

// depthAlongNormal is the distance from the sample to the plane of the window's i-th pixel.
func (w *Window) depthAlongNormal(i int) float64 {
	c, centre := w.grid.outline(w.top+i/w.width, w.left+i%w.width), w.centres[i]
	normal := c[2].minus(c[0]).cross(c[3].minus(c[1]))
	return math.Abs(normal.dot(vector{centre.x, centre.y, centre.z})) / math.Sqrt(normal.dot(normal))
}

func (w *Window) centrePoints() []point {
	switch {
	case len(w.centres) > 0:
	case w.grid.irregular():
		for i := range resize(&w.centres, w.height*w.width) {
			c := w.grid.outline(w.top+i/w.width, w.left+i%w.width)
			centre := c[0].plus(c[1]).plus(c[2]).plus(c[3]).times(0.25)
			w.centres[i] = newPoint(centre.x, centre.y, centre.z)
		}
	default:
		w.lattice(&w.centres, w.height, w.width, 0.5)
	}
	return w.centres
}

func (w *Window) atCorners(buffer *[]float64, m measure) Corners {
	if !w.grid.irregular() {
		stride := w.width + 1
		if len(w.corners) == 0 {
			w.lattice(&w.corners, w.height+1, stride, 0)
		}
		return Corners{evaluate(buffer, m, w.corners), [4]int{0, stride, stride + 1, 1}, stride, w.width}
	}
	pixels := w.height * w.width
	if len(w.corners) == 0 {
		resize(&w.corners, 4*pixels)
		for i := range pixels {
			for k, corner := range w.grid.outline(w.top+i/w.width, w.left+i%w.width) {
				w.corners[k*pixels+i] = newPoint(corner.x, corner.y, corner.z)
			}
		}
	}
	return Corners{evaluate(buffer, m, w.corners), [4]int{0, pixels, 2 * pixels, 3 * pixels}, w.width, w.width}
}

// lattice fills buffer with points a pixel apart, the first of them inset from the window's first corner.
func (w *Window) lattice(buffer *[]point, rows, columns int, inset float64) {
	points, steps := resize(buffer, rows*columns), resize(&w.steps, columns)
	for x := range steps {
		steps[x] = w.grid.columnStep(float64(w.left+x) + inset)
	}
	for y := range rows {
		start, row := w.grid.rowStart(float64(w.top+y)+inset), points[y*columns:][:len(steps)]
		for x := range steps {
			p := start.plus(steps[x])
			row[x] = newPoint(p.x, p.y, p.z)
		}
	}
}

func evaluate(buffer *[]float64, m measure, points []point) []float64 {
	m(resize(buffer, len(points)), points)
	return *buffer
}

// resize gives buffer a length, reusing its memory if it can.
func resize[T any](buffer *[]T, length int) []T {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}
