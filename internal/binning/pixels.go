package binning

import (
	"errors"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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

// eachBand calls a worker for every band. Each thread gets a worker of its own, to keep its buffers in.
func (p *pixels) eachBand(newWorker func() func(band int) error) error {
	threads := p.Threads
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	var next atomic.Int64
	var group errgroup.Group
	for range min(threads, p.bands) {
		group.Go(func() error {
			work := newWorker()
			for band := int(next.Add(1)) - 1; band < p.bands; band = int(next.Add(1)) - 1 {
				if err := work(band); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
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

// DefaultRange is the radial range that Build takes when none is given: the least that holds all of every unmasked pixel.
// With Log, it starts no nearer to zero than half a pixel. It depends on the shape, Mask, Unit, Split and Log alone.
// To put several detectors on one axis, give each the least and the greatest of their ranges.
func DefaultRange(g geometry.Geometry, o Options) ([2]float64, error) {
	p, err := newPixels(g, o)
	if err != nil {
		return [2]float64{}, err
	}
	return p.defaultRange()
}

func (p *pixels) defaultRange() ([2]float64, error) {
	ranges := make([][2]float64, p.bands)
	err := p.eachBand(func() func(int) error {
		window, extent := p.grid.NewWindow(), new(extents)
		return func(band int) error {
			ranges[band] = p.bandRange(window, extent, band)
			return nil
		}
	})
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range ranges {
		low, high = min(low, r[0]), max(high, r[1])
	}
	if high < 0 {
		err = errors.New("every pixel is masked, so there is no radial range: a mask excludes the pixels where it is not zero")
	}
	return [2]float64{max(low, 0), high}, err
}

func (p *pixels) bandRange(window *geometry.Window, extent *extents, band int) [2]float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for column := range p.across {
		at := p.visit(window, band, column)
		extent.radial(window, at, p.Split)
		if p.Log {
			extent.keepOffZero(window, at)
		}
		for y := range at.height {
			for x, excluded := range p.excluded[(at.top+y)*p.Width+at.left:][:at.width] {
				i := y*at.width + x
				if excluded != 0 || !extent.finite(i) {
					continue
				}
				if extent.low[i] < low {
					low = extent.low[i]
				}
				if extent.high[i] > high {
					high = extent.high[i]
				}
			}
		}
	}
	return [2]float64{low, high}
}

// keepOffZero lifts the low end of the pixels at the beam to half their extent, since zero has no logarithm.
func (e *extents) keepOffZero(window *geometry.Window, at patch) {
	var box extents
	box.radial(window, at, SplitBBox)
	for i := range at.height * at.width {
		e.low[i] = max(e.low[i], (box.high[i]-box.low[i])/2)
	}
}
