package rows

import (
	"fmt"
	"math"
	"slices"
)

// Radial names the axis that runs fastest in a row's values.
const Radial = "radial"

// Grid is how the lists of a row line up: each that is not an axis has a value for every cell of one grid.
type Grid struct {
	// Axes are positions of columns, the slowest first. Values are those of the other lists, and Scalars the rest.
	Axes, Values, Scalars []int
	image                 []int // height and width
}

// NewGrid finds the grid of a layout.
func NewGrid(l *Layout) (Grid, error) {
	var g Grid
	for i, f := range l.Fields {
		switch {
		case f.Kind != List:
			g.Scalars = append(g.Scalars, i)
		case !f.Axis:
			g.Values = append(g.Values, i)
			if err := g.addShape(f); err != nil {
				return g, err
			}
		case f.Name != Radial:
			g.Axes = append(g.Axes, i)
		}
	}
	if i := l.Index(Radial); i >= 0 && l.Fields[i].Axis {
		g.Axes = append(g.Axes, i)
	}
	if g.IsImage() && len(g.Axes) > 0 {
		return g, fmt.Errorf("the table has both images and the axis %q", l.Fields[g.Axes[0]].Name)
	}
	return g, nil
}

func (g *Grid) addShape(f Field) error {
	text, ok := f.Metadata.GetValue(ShapeKey)
	if !ok {
		return nil
	}
	height, width := f.Shape()
	if width == 0 || height > math.MaxInt32/width {
		return fmt.Errorf("column %q has shape %q, which is not an image's height,width", f.Name, text)
	}
	if g.IsImage() && !slices.Equal(g.image, []int{height, width}) {
		return fmt.Errorf("column %q has shape %s, and an earlier one %d,%d", f.Name, text, g.image[0], g.image[1])
	}
	g.image = []int{height, width}
	return nil
}

// Shape is that of the images in a column, or zeros.
func (f Field) Shape() (height, width int) {
	text, _ := f.Metadata.GetValue(ShapeKey)
	if _, err := fmt.Sscanf(text, "%d,%d", &height, &width); err != nil || height < 1 || width < 1 {
		return 0, 0
	}
	return height, width
}

// IsImage reports whether the lists are images.
func (g Grid) IsImage() bool { return g.image != nil }

// Rank is the grid's number of dimensions: 0 without lists, 1 for curves, 2 for cakes and images.
func (g Grid) Rank() int { return max(len(g.Axes), len(g.image), min(len(g.Values), 1)) }

// Signal is the position of the list to plot, or -1.
func (g Grid) Signal(l *Layout) int {
	if len(g.Values) == 0 {
		return -1
	}
	for _, name := range []string{"intensity", "signal"} {
		if i := l.Index(name); slices.Contains(g.Values, i) {
			return i
		}
	}
	return g.Values[0]
}

// Shape is the size of a row's grid. It is an error if a list does not fill it.
func (g Grid) Shape(b *Batch, row int) ([]int, error) {
	shape := g.image
	for _, i := range g.Axes {
		shape = append(shape, b.Columns[i].Len(row))
	}
	if shape == nil && len(g.Values) > 0 {
		shape = []int{b.Columns[g.Values[0]].Len(row)}
	}
	for _, i := range g.Values {
		if c := &b.Columns[i]; c.Len(row) != Cells(shape) {
			return nil, fmt.Errorf("row %d: column %q has %d values for a grid of shape %v", b.First+int64(row), c.Name, c.Len(row), shape)
		}
	}
	return shape, nil
}

// Cells is the number of cells in a grid.
func Cells(shape []int) int {
	cells := 1
	for _, n := range shape {
		cells *= n
	}
	return cells
}
