package stages

import (
	"fmt"

	"jobrunner/internal/spec"
)

func shapeFields() []spec.Field {
	outside := spec.Default("outside", spec.Bool(), false, "Leave out what lies outside the shape instead.")
	pixels := spec.Float().Unit("pixels")
	return []spec.Field{
		spec.Optional("rectangles", spec.List(spec.Object(
			spec.Required("x", spec.Pair().Unit("pixels"), "The columns from the first up to, but without, the second."),
			spec.Required("y", spec.Pair().Unit("pixels"), "The rows likewise."),
			outside,
		)), "Rectangles to leave out."),
		spec.Optional("circles", spec.List(spec.Object(
			spec.Required("x", pixels, "The centre's column."),
			spec.Required("y", pixels, "The centre's row."),
			spec.Required("radius", pixels.Above(0), "The edge counts as inside."),
			outside,
		)), "Discs to leave out."),
		spec.Optional("polygons", spec.List(spec.Object(
			spec.Required("points", spec.List(spec.Pair().AnyOrder()).Min(3), "The corners in order, each as [x, y]."),
			outside,
		)), "Polygons to leave out."),
	}
}

// shape is a region of the detector, or all but that region.
type shape struct {
	region  interface{ holds(x, y float64) bool }
	outside bool
	name    string // its place in the stage's fields
}

func shapesOf(v spec.Values) (shapes []shape) {
	for i, item := range v.List("rectangles") {
		f := item.Object()
		shapes = append(shapes, shape{rectangle{f.Pair("x"), f.Pair("y")}, f.Bool("outside"), fmt.Sprint("rectangles.", i)})
	}
	for i, item := range v.List("circles") {
		f := item.Object()
		shapes = append(shapes, shape{circle{f.Float("x"), f.Float("y"), f.Float("radius")}, f.Bool("outside"), fmt.Sprint("circles.", i)})
	}
	for i, item := range v.List("polygons") {
		var corners polygon
		for _, point := range item.Object().List("points") {
			corners = append(corners, point.Pair())
		}
		shapes = append(shapes, shape{corners, item.Object().Bool("outside"), fmt.Sprint("polygons.", i)})
	}
	return shapes
}

// paint sets the shape's pixels to 1, and reports whether its region holds any pixel.
func (s shape) paint(image []uint8, width int) (onDetector bool) {
	for y := range len(image) / width {
		for x := range width {
			inside := s.region.holds(float64(x), float64(y))
			if onDetector = onDetector || inside; inside != s.outside {
				image[y*width+x] = 1
			}
		}
	}
	return onDetector
}

type rectangle struct{ x, y [2]float64 }

func (r rectangle) holds(x, y float64) bool {
	return x >= r.x[0] && x < r.x[1] && y >= r.y[0] && y < r.y[1]
}

type circle struct{ x, y, radius float64 }

func (c circle) holds(x, y float64) bool {
	dx, dy := x-c.x, y-c.y
	return float64(dx*dx)+float64(dy*dy) <= c.radius*c.radius
}

type polygon [][2]float64

// holds counts the edges that a ray to the right crosses. As with a rectangle, the upper and left edges are inside.
func (p polygon) holds(x, y float64) (inside bool) {
	a := p[len(p)-1]
	for _, b := range p {
		if (a[1] > y) != (b[1] > y) && x < a[0]+float64((y-a[1])*(b[0]-a[0]))/(b[1]-a[1]) {
			inside = !inside
		}
		a = b
	}
	return inside
}
