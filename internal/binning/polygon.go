package binning

import "math"

// polygon is a pixel in the plane of radius and azimuth, with straight sides.
type polygon struct{ radial, azimuth [4]float64 }

// step is the part of a polygon's side within one radial bin: its signed radial length and its mean azimuth.
type step struct{ length, height float64 }

// splitPolygon serves SplitFull. The pixel is the patch's i-th, at row y and column x.
func (s *splitter) splitPolygon(i, y, x int) {
	first, last := s.radial.bin(s.radialExtent.low[i]), s.radial.bin(s.radialExtent.high[i])
	if first == last && !s.azimuthal {
		s.spreadBox(i, 0, 0)
		return
	}
	p := polygon{cornersOf(&s.cornerRadial, y, x), s.cornerAzimuths(i, y, x)}
	low, high := p.unwrap(&s.azimuth, s.grid.Mirrored())
	if !s.azimuth.touches(low, high) {
		return
	}
	bottom, top := 0, 0
	if s.cake {
		bottom, top = s.azimuth.bin(low), s.azimuth.bin(high)
		p.toBins(&s.azimuth.axis)
	}
	area := p.area()
	if first == last && bottom == top || area == 0 {
		s.spreadBox(i, low, high)
		return
	}
	slopes := p.slopes()
	for r := max(first, 0); r <= min(last, s.radial.bins()-1); r++ {
		steps := p.cut(&slopes, s.radial.edges[r], s.radial.edges[r+1])
		if !s.cake {
			s.add(r, 0, areaUnder(&steps)/area)
			continue
		}
		for a := max(bottom, 0); a <= min(top, s.azimuth.bins()-1); a++ {
			s.add(r, a, areaInRow(&steps, float64(a))/area)
		}
	}
}

// unwrap puts the corners on one side of the circle's seam, and returns their least and greatest azimuth.
func (p *polygon) unwrap(c *circle, mirrored bool) (low, high float64) {
	for k, angle := range p.azimuth {
		p.azimuth[k] = c.place(angle)
	}
	if low, high = p.arc(); high-low <= math.Pi {
		return low, high
	}
	lifted, sum := *p, 0.0
	for k, angle := range p.azimuth {
		if angle < c.seam+math.Pi {
			lifted.azimuth[k] += turn
		}
		sum += lifted.azimuth[k]
	}
	// The pixel that the beam goes through spans half a turn either way, and has no true outline in this plane.
	if liftedLow, liftedHigh := lifted.arc(); liftedHigh-liftedLow > math.Pi && !p.looksInsideOut(mirrored) {
		return low, high
	}
	if *p = lifted; sum > 4*(c.seam+turn) {
		for k := range p.azimuth {
			p.azimuth[k] -= turn
		}
	}
	return p.arc()
}

// looksInsideOut is pyFAI's test for a pixel on the seam: a lopsided cross product of the diagonals.
// Using it for the pixel in the beam makes the innermost bins agree too.
func (p *polygon) looksInsideOut(mirrored bool) bool {
	r, a := &p.radial, &p.azimuth
	cross := float64((r[2]-r[0])*(a[3]-a[1])/2) - float64((a[2]-a[0])*(r[3]-r[1]))
	if mirrored {
		return cross < 0
	}
	return cross > 0
}

func (p *polygon) arc() (low, high float64) {
	a := &p.azimuth
	return min(a[0], a[1], a[2], a[3]), max(a[0], a[1], a[2], a[3])
}

// toBins measures the azimuths in bins, pressing corners that are past the seam onto it.
func (p *polygon) toBins(a *axis) {
	for k, angle := range p.azimuth {
		p.azimuth[k] = float64((min(max(angle, a.floor), a.ceiling) - a.origin) * a.scale)
	}
}

// area has the same sign as the areas under the steps.
func (p *polygon) area() float64 {
	r, a := &p.radial, &p.azimuth
	return (float64((a[2]-a[0])*(r[3]-r[1])) - float64((r[2]-r[0])*(a[3]-a[1]))) / 2
}

func (p *polygon) slopes() (slopes [4]float64) {
	for k := range slopes {
		if length := p.radial[(k+1)&3] - p.radial[k]; length != 0 {
			slopes[k] = (p.azimuth[(k+1)&3] - p.azimuth[k]) / length
		}
	}
	return slopes
}

// cut gives the part of each side that lies between two radii.
func (p *polygon) cut(slopes *[4]float64, inner, outer float64) (steps [4]step) {
	var within [4]float64
	for k, radius := range p.radial {
		within[k] = min(max(radius, inner), outer)
	}
	for k, from := range within {
		to := within[(k+1)&3]
		steps[k] = step{to - from, p.azimuth[k] + float64(slopes[k]*(float64((from+to)/2)-p.radial[k]))}
	}
	return steps
}

// areaUnder is the area that the steps enclose.
func areaUnder(steps *[4]step) (area float64) {
	for _, s := range steps {
		area += float64(s.length * s.height)
	}
	return area
}

// areaInRow is the part of that area in one azimuthal bin. As in pyFAI, each step is taken to be level.
func areaInRow(steps *[4]step, row float64) (area float64) {
	for _, s := range steps {
		area += float64(s.length * min(max(s.height-row, 0), 1))
	}
	return area
}
