package binning

import (
	"math"

	"jobrunner/internal/geometry"
)

// share is an entry of the matrix with its bin.
type share struct{ radial, azimuth, entry uint32 }

// splitter turns patches into shares, by ascending pixel. It belongs to one goroutine.
type splitter struct {
	*builder
	window *geometry.Window
	shares []share

	// What is known of the current patch.
	radialExtent                extents
	centreAzimuth               []float64
	cornerRadial, cornerAzimuth geometry.Corners

	// The current pixel, the part of it that has been shared out, and that part as a weight.
	pixel  uint32
	sum    float64
	weight uint32

	radialShares, azimuthShares []float64
}

// splitPatch fills s.shares and the patch's normalisation. It gives up, returning false, past maxPatchEntries.
func (s *splitter) splitPatch(band, column int, norm []float32) bool {
	at := s.visit(s.window, band, column)
	s.shares = s.shares[:0]
	s.measure(at)
	correction := s.window.Correction(s.SolidAngle, s.Polarization)
	for y := range at.height {
		start := (at.top+y)*s.Width + at.left
		for x, excluded := range s.excluded[start:][:at.width] {
			i, flat := y*at.width+x, 1.0
			if s.Flat != nil {
				flat = float64(s.Flat[start+x])
			}
			if excluded != 0 || !(flat > 0 && flat <= math.MaxFloat32) || !s.radialExtent.finite(i) {
				continue
			}
			s.pixel, s.sum, s.weight = uint32(y*PatchWidth+x), 0, 0
			norm[s.pixel] = float32(correction[i] * flat)
			if s.Split == SplitFull {
				s.splitPolygon(i, y, x)
			} else {
				s.splitBox(i, y, x)
			}
			if len(s.shares) > maxPatchEntries {
				return false
			}
		}
	}
	return true
}

// measure computes no more than the splitting will read: azimuths are the costly part.
func (s *splitter) measure(at patch) {
	s.radialExtent.radial(s.window, at, s.Split)
	switch {
	case s.Split == SplitFull:
		s.cornerRadial, s.cornerAzimuth = s.window.CornerRadial(), s.window.CornerAzimuth()
	case !s.azimuthal:
	case s.Split == SplitBBox:
		s.centreAzimuth, s.cornerRadial, s.cornerAzimuth = s.window.Azimuth(), s.window.CornerRadial(), s.window.CornerAzimuth()
	default:
		s.centreAzimuth = s.window.Azimuth()
	}
}

// add gives a bin a fraction of the current pixel. Rounding the running sum, and not each fraction,
// makes the weights of a whole pixel add up to exactly WeightOne. A negative fraction is taken from the next bins.
func (s *splitter) add(radial, azimuth int, fraction float64) {
	s.sum += fraction
	weight := uint32(WeightOne)
	if s.sum < 1 {
		weight = uint32(max(int64(float64(s.sum*WeightOne)+0.5), 0))
	}
	if weight > s.weight {
		s.shares = append(s.shares, share{uint32(radial), uint32(azimuth), (weight-s.weight)<<8 | s.pixel})
		s.weight = weight
	}
}

// splitBox serves SplitBBox, and SplitNone as a box of no size. The pixel is the patch's i-th, at row y and column x.
func (s *splitter) splitBox(i, y, x int) {
	var low, high float64
	if s.azimuthal {
		centre, reach := s.centreAzimuth[i], 0.0
		if s.Split == SplitBBox {
			reach = angularReach(centre, s.cornerAzimuths(i, y, x))
		}
		centre = s.azimuth.place(centre)
		low, high = centre-reach, centre+reach
	}
	s.spreadBox(i, low, high)
}

// spreadBox shares a pixel evenly over its radial extent and the azimuths from low to high.
func (s *splitter) spreadBox(i int, low, high float64) {
	if s.azimuthal && !s.cake && !s.azimuth.touches(low, high) {
		return
	}
	var firstRadial, firstAzimuth int
	firstRadial, s.radialShares = s.radial.spread(s.radialExtent.low[i], s.radialExtent.high[i], s.radialShares)
	if !s.cake {
		for r, fraction := range s.radialShares {
			s.add(firstRadial+r, 0, fraction)
		}
		return
	}
	firstAzimuth, s.azimuthShares = s.azimuth.spread(low, high, s.azimuthShares)
	for a, around := range s.azimuthShares {
		for r, along := range s.radialShares {
			s.add(firstRadial+r, firstAzimuth+a, float64(around*along))
		}
	}
}

// cornerAzimuths gives a corner that lies on the beam, and so has no azimuth of its own, that of the opposite one.
func (s *splitter) cornerAzimuths(i, y, x int) [4]float64 {
	azimuths := cornersOf(&s.cornerAzimuth, y, x)
	if nothing := 1e-6 * s.radialExtent.high[i]; s.radialExtent.low[i] < nothing {
		for k, radial := range cornersOf(&s.cornerRadial, y, x) {
			if radial < nothing {
				azimuths[k] = azimuths[(k+2)%4]
			}
		}
	}
	return azimuths
}

func cornersOf(corners *geometry.Corners, y, x int) [4]float64 {
	a, b, c, d := corners.Row(y)
	return [4]float64{a[x], b[x], c[x], d[x]}
}

// angularReach is the angle from a pixel's centre to its farthest corner, the short way round.
func angularReach(centre float64, corners [4]float64) float64 {
	for k, corner := range corners {
		if corners[k] = math.Abs(corner - centre); corners[k] > math.Pi {
			corners[k] = turn - corners[k]
		}
	}
	_, reach := bounds(corners[0], corners[1], corners[2], corners[3])
	return reach
}
