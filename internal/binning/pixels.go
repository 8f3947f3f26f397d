package binning

import (
	"math"

	"jobrunner/internal/geometry"
)

const patchPixels = PatchWidth * PatchHeight

// pixels is a detector with its static mask, cut into patches.
type pixels struct {
	Options
	grid *geometry.Grid
	// excluded joins the mask and the detector's gaps.
	excluded []uint8
	// bands is the number of rows of patches, and across that of patches in each.
	bands, across int
}

func newPixels(g geometry.Geometry, o Options) (*pixels, error) {
	grid, err := g.Grid(o.Height, o.Width, o.Unit)
	if err != nil {
		return nil, err
	}
	if err := o.checkPixels(); err != nil {
		return nil, err
	}
	excluded := grid.Blind()
	for i, masked := range o.Mask {
		excluded[i] |= masked
	}
	return &pixels{o, grid, excluded, (o.Height + PatchHeight - 1) / PatchHeight, (o.Width + PatchWidth - 1) / PatchWidth}, nil
}

// patch is a rectangle of the frame.
type patch struct{ top, left, height, width int }

// visit moves the window to a patch.
func (p *pixels) visit(window *geometry.Window, band, column int) patch {
	top, left := band*PatchHeight, column*PatchWidth
	at := patch{top, left, min(PatchHeight, p.Height-top), min(PatchWidth, p.Width-left)}
	window.Move(at.top, at.left, at.height, at.width)
	return at
}

// extents holds the least and greatest value that the splitting gives each pixel of a patch, row-major.
type extents struct{ low, high [patchPixels]float64 }

// radial fills e for the patch under the window.
func (e *extents) radial(window *geometry.Window, at patch, split Split) {
	if split == SplitNone {
		centres := window.Radial()
		copy(e.low[:], centres)
		copy(e.high[:], centres)
		return
	}
	corners := window.CornerRadial()
	for y := range at.height {
		a, b, c, d := corners.Row(y)
		low, high := e.low[y*at.width:][:len(a)], e.high[y*at.width:][:len(a)]
		for x := range a {
			low[x], high[x] = bounds(a[x], b[x], c[x], d[x])
		}
	}
	if split == SplitBBox {
		for i, centre := range window.Radial() {
			reach := max(centre-e.low[i], e.high[i]-centre)
			e.low[i], e.high[i] = centre-reach, centre+reach
		}
	}
}

// bounds is the least and the greatest of four values that are not negative. Their bits are then in the same order
// as they are, and integers compare without branches.
func bounds(a, b, c, d float64) (low, high float64) {
	i, j, k, l := math.Float64bits(a), math.Float64bits(b), math.Float64bits(c), math.Float64bits(d)
	return math.Float64frombits(min(i, j, k, l)), math.Float64frombits(max(i, j, k, l))
}

// finite is false for a pixel that cannot be binned, such as one on the beam itself in d-spacing.
func (e *extents) finite(i int) bool {
	return e.high[i] <= math.MaxFloat64
}
