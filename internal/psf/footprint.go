package psf

import (
	"math"

	"jobrunner/internal/parallel"
)

// Footprint is the pixels of an image whose centres lie within an event's radius. Pixel i covers [i, i+1).
type Footprint struct {
	X, Y   int64   // the pixel that holds the event
	FX, FY float64 // the place within it
	// The square around that pixel, cut to the image. The last column and row are included.
	Left, Right, Top, Bottom int64

	radius float64
}

// Touches reports whether an event's square meets the image. Only such an event has a footprint.
func Touches(x, y, radius float64, width, height int64) bool {
	s := math.Ceil(radius)
	return x >= -s && x < float64(width)+s && y >= -s && y < float64(height)+s
}

// NewFootprint places an event on an image.
func NewFootprint(x, y, radius float64, width, height int64) Footprint {
	column, row, s := math.Floor(x), math.Floor(y), int64(math.Ceil(radius))
	f := Footprint{X: int64(column), Y: int64(row), FX: x - column, FY: y - row, radius: radius}
	f.Left, f.Right, f.Top, f.Bottom = max(f.X-s, 0), min(f.X+s, width-1), max(f.Y-s, 0), min(f.Y+s, height-1)
	return f
}

// Row gives the first and last column that are covered in a row of the square. If none is, the last is the lesser.
func (f *Footprint) Row(y int64) (first, last int64) {
	dy := float64(y-f.Y) + 0.5 - f.FY
	g := float64(f.radius*f.radius) - float64(dy*dy)
	if g < 0 {
		return 1, 0
	}
	half := math.Sqrt(g)
	return max(f.X+int64(math.Ceil(f.FX-0.5-half)), f.Left), min(f.X+int64(math.Floor(f.FX-0.5+half)), f.Right)
}

// Patch fills weights, in rows of this width from the pixel left, top on, with the profile's integrals over the
// footprint and with zeros around it. It needs no table, and so serves any radius.
func (m *Moffat) Patch(f *Footprint, left, top, width int64, weights []float64) {
	clear(weights)
	parallel.Each(int64(len(weights))/width, func(row int64) {
		first, last := f.Row(top + row)
		for x := max(first, left); x <= min(last, left+width-1); x++ {
			weights[row*width+x-left] = m.Pixel(float64(x-f.X)+0.5-f.FX, float64(top+row-f.Y)+0.5-f.FY)
		}
	})
}
