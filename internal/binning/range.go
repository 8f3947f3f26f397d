package binning

import (
	"errors"
	"fmt"
	"math"

	"jobrunner/internal/geometry"
)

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

// defaultRange skips the patches that cannot widen the range found so far. In a scattered order, that is nearly all.
func (p *pixels) defaultRange() ([2]float64, error) {
	const scatter = 2654435761 // a prime, so that every patch gets one turn
	window, extent := p.grid.NewWindow(), new(extents)
	low, high := math.Inf(1), math.Inf(-1)
	patches := p.bands * p.across
	for n := range patches {
		index := n * scatter % patches
		at := p.visit(window, index/p.across, index%p.across)
		// A pixel's box can pass its corners, but by less than their spread.
		least, greatest := window.RadialBounds()
		if spread := greatest - least; least-spread > low && greatest+spread < high {
			continue
		}
		extent.radial(window, at, p.Split)
		if p.Log {
			extent.keepOffZero(window, at)
		}
		for y := range at.height {
			for x, excluded := range p.excluded[(at.top+y)*p.Width+at.left:][:at.width] {
				if i := y*at.width + x; excluded == 0 && extent.finite(i) {
					low, high = min(low, extent.low[i]), max(high, extent.high[i])
				}
			}
		}
	}
	if high < 0 {
		return [2]float64{}, errors.New("every pixel is masked, so there is no radial range: a mask excludes the pixels where it is not zero")
	}
	if !p.Log && p.grid.IsSpacingAtBeam(high) {
		return [2]float64{}, fmt.Errorf("the beam lies on a pixel's corner or centre, where %s has no limit and so no default range: give a range, or mask the pixels at the beam", p.Unit)
	}
	return [2]float64{max(low, 0), high}, nil
}

// keepOffZero lifts the low end of the pixels at the beam to half their extent, since zero has no logarithm.
func (e *extents) keepOffZero(window *geometry.Window, at patch) {
	var box extents
	box.radial(window, at, SplitBBox)
	for i := range at.height * at.width {
		if box.finite(i) {
			e.low[i] = max(e.low[i], (box.high[i]-box.low[i])/2)
		}
	}
}
