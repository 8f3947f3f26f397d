package geometry

import "fmt"

// Limits that no detector comes near, so that a damaged header cannot exhaust memory.
const (
	maxSide   = 1 << 20
	maxPixels = 1 << 29
)

// Grid is a geometry applied to frames of one shape, in one radial unit. It is safe for concurrent use.
type Grid struct {
	geometry      Geometry
	height, width int
	radial        measure
	// axis1, axis2 and normal are the detector's axes in the laboratory.
	axis1, axis2, normal vector
}

type vector struct{ x, y, z float64 }

func (v vector) times(k float64) vector {
	return vector{float64(v.x * k), float64(v.y * k), float64(v.z * k)}
}

func (v vector) plus(w vector) vector  { return vector{v.x + w.x, v.y + w.y, v.z + w.z} }
func (v vector) minus(w vector) vector { return vector{v.x - w.x, v.y - w.y, v.z - w.z} }

func (v vector) dot(w vector) float64 {
	return float64(v.x*w.x) + float64(v.y*w.y) + float64(v.z*w.z)
}

func (v vector) cross(w vector) vector {
	return vector{float64(v.y*w.z) - float64(v.z*w.y), float64(v.z*w.x) - float64(v.x*w.z), float64(v.x*w.y) - float64(v.y*w.x)}
}

// Grid checks that the geometry suits frames of this shape and has what the unit needs.
func (g Geometry) Grid(height, width int, unit Unit) (*Grid, error) {
	if height < 1 || width < 1 || height > maxSide || width > maxSide || height*width > maxPixels {
		return nil, fmt.Errorf("frames of %d × %d pixels cannot be placed: they must have from 1 to %d pixels", height, width, maxPixels)
	}
	if err := g.Validate(); err != nil {
		return nil, err
	}
	if err := g.Detector.checkShape(height, width); err != nil {
		return nil, err
	}
	radial, err := unit.measure(g.Wavelength)
	if err != nil {
		return nil, err
	}
	return &Grid{
		geometry: g, height: height, width: width, radial: radial,
		axis1: g.rotate(vector{y: 1}), axis2: g.rotate(vector{x: 1}), normal: g.rotate(vector{z: 1}),
	}, nil
}

// rotate takes a direction on the unturned detector to the laboratory.
func (g Geometry) rotate(v vector) vector {
	turn := func(a, b, angle float64) (float64, float64) {
		sin, cos := sinCos(angle)
		return float64(cos*a) - float64(sin*b), float64(sin*a) + float64(cos*b)
	}
	v.z, v.x = turn(v.z, v.x, g.Rot1)
	v.y, v.z = turn(v.y, v.z, g.Rot2)
	v.y, v.x = turn(v.y, v.x, g.Rot3)
	return v
}

// Blind is a new row-major mask that is 1 in the detector's gaps and wherever else it never counts.
func (g *Grid) Blind() []uint8 {
	return g.geometry.Detector.blindPixels(g.height, g.width)
}

// Mirrored reports whether the orientation reverses the order in which a pixel's corners go round it.
func (g *Grid) Mirrored() bool {
	orientation := g.geometry.Detector.Orientation
	return orientation.reversesRows() != orientation.reversesColumns()
}

// IsSpacingAtBeam reports whether a radial value is the lattice spacing of a point within a thousandth of a pixel of the beam.
func (g *Grid) IsSpacingAtBeam(value float64) bool {
	pixel, distance := g.geometry.Detector.Pixel1, g.geometry.Distance
	var limits [2]float64
	g.radial(limits[:], []point{newPoint(pixel/1000, 0, distance), newPoint(pixel, 0, distance)})
	return limits[0] > limits[1] && value > limits[0]
}

// Radial is the radial value at the centre of every pixel, row-major.
func (g *Grid) Radial() []float64 {
	values := make([]float64, 0, g.height*g.width)
	window := g.NewWindow()
	for y := range g.height {
		window.Move(y, 0, 1, g.width)
		values = append(values, window.Radial()...)
	}
	return values
}

// rowStart is the place of the point on axis 1 that is so many pixels down the frame, level with the PONI on axis 2.
func (g *Grid) rowStart(row float64) vector {
	d := &g.geometry.Detector
	if d.Orientation.reversesRows() {
		row = float64(g.height) - row
	}
	return g.axis1.times(float64(d.Pixel1*row) - g.geometry.Poni1).plus(g.normal.times(g.geometry.Distance))
}

// columnStep leads from rowStart to the point that is so many pixels across the frame.
func (g *Grid) columnStep(column float64) vector {
	d := &g.geometry.Detector
	if d.Orientation.reversesColumns() {
		column = float64(g.width) - column
	}
	return g.axis2.times(float64(d.Pixel2*column) - g.geometry.Poni2)
}

// irregular reports whether pixels are given one by one.
func (g *Grid) irregular() bool {
	pixels := g.geometry.Detector.pixels
	return pixels != nil && pixels.corners != nil
}

// outline is the four corners of a pixel of an irregular detector.
func (g *Grid) outline(y, x int) (corners [4]vector) {
	d := &g.geometry.Detector
	first := 0
	if d.Orientation.reversesRows() {
		y, first = g.height-1-y, first^1
	}
	if d.Orientation.reversesColumns() {
		x, first = g.width-1-x, first^3
	}
	stored := d.pixels.corners[(y*g.width+x)*12:]
	for k := range corners {
		corner := stored[3*(k^first):]
		depth := g.geometry.Distance
		if d.pixels.curved {
			depth += float64(corner[0])
		}
		corners[k] = g.axis1.times(float64(corner[1]) - g.geometry.Poni1).
			plus(g.axis2.times(float64(corner[2]) - g.geometry.Poni2)).plus(g.normal.times(depth))
	}
	return corners
}
