package binning

import (
	"fmt"
	"math"

	"jobrunner/internal/geometry"
	"jobrunner/internal/portable"
)

const (
	// stretch moves the top of a range by one float32 step, so that the top itself is in the last bin.
	stretch = 1 + 1./(1<<23)
	turn    = 2 * math.Pi
	// seamMargin keeps what is piled at the seam of a circle off the very edge of the outer bins.
	seamMargin = 1e-12
)

// axis is a row of bins, each closed below and open above.
type axis struct {
	edges []float64
	log   bool
	// A value, or its logarithm, is (value − origin) × scale bins along.
	origin, scale float64
	// No pixel really goes past floor and ceiling: zero radius, or the seam of the circle.
	// The part of a box that does counts as lying on them, so that a pixel's shares still add up to one.
	floor, ceiling float64
}

func stretched(top float64) float64 {
	if top < 0 {
		return top / stretch
	}
	return float64(top * stretch)
}

// divide gives count values that are step apart, the first of them offset steps from low.
func divide(low, step, offset float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = low + float64((float64(i)+offset)*step)
	}
	return values
}

func linearAxis(low, high float64, bins int) axis {
	step := (high - low) / float64(bins)
	return axis{edges: divide(low, step, 0, bins+1), origin: low, scale: 1 / step, ceiling: math.Inf(1)}
}

func linearCentres(low, high float64, bins int) []float64 {
	return divide(low, (high-low)/float64(bins), 0.5, bins)
}

// radialAxis returns the bins and their centres.
func radialAxis(limits [2]float64, bins int, log bool) (axis, []float64, error) {
	low, high := limits[0], stretched(limits[1])
	switch {
	case !(low < limits[1]) || math.IsInf(high-low, 0):
		return axis{}, nil, fmt.Errorf("the radial range is %v: it must be finite, with the lower end first", limits)
	case !log:
		return linearAxis(low, high, bins), linearCentres(low, high, bins), nil
	case low <= 0:
		return axis{}, nil, fmt.Errorf("the radial range is %v: logarithmic bins need one that starts above 0", limits)
	}
	low, high = portable.Log(low), portable.Log(high)
	a, centres := linearAxis(low, high, bins), linearCentres(low, high, bins)
	a.log = true
	for _, values := range [][]float64{a.edges, centres} {
		for i, value := range values {
			values[i] = portable.Exp(value)
		}
	}
	return a, centres, nil
}

func (a *axis) bins() int { return len(a.edges) - 1 }

// bin is -1 below the axis and bins() above it.
func (a *axis) bin(value float64) int {
	if value < a.floor {
		value = a.floor
	} else if value > a.ceiling {
		value = a.ceiling
	}
	if a.log {
		value = portable.Log(value)
	}
	along := (value - a.origin) * a.scale
	if !(along >= 0) {
		return -1
	}
	if along >= float64(a.bins()) {
		return a.bins()
	}
	return int(along)
}

// spread shares the interval from low to high among the bins that it reaches, from first on. It reuses buffer.
func (a *axis) spread(low, high float64, buffer []float64) (first int, shares []float64) {
	first, last := a.bin(low), a.bin(high)
	shares = buffer[:0]
	if first == last {
		if first < 0 || first == a.bins() {
			return 0, shares
		}
		return first, append(shares, 1)
	}
	perUnit := 1 / (high - low)
	if first < 0 {
		first, low = 0, a.edges[0]
	}
	for _, edge := range a.edges[first+1 : min(last, a.bins())+1] {
		shares, low = append(shares, float64((edge-low)*perUnit)), edge
	}
	if last < a.bins() {
		shares = append(shares, float64((high-low)*perUnit))
	}
	return first, shares
}

// circle is the azimuthal axis, in radians. Angles are taken from seam to one turn past it.
type circle struct {
	axis
	seam float64
	// low and high are the sector, both included.
	low, high float64
}

// azimuthAxis returns the bins, and their centres in degrees. A curve has one bin and no centres.
func azimuthAxis(limits *[2]float64, bins int) (circle, []float64, error) {
	low, high, top := -180., 180., 180.
	if limits != nil {
		if low, high = limits[0], limits[1]; high < low {
			high += 360
		}
		if !(low < high && high-low <= 360 && math.Abs(low) <= 360) {
			return circle{}, nil, fmt.Errorf("the azimuth range is %v: it must start between -360° and 360°, "+
				"and span more than 0° and at most 360°", *limits)
		}
		top = stretched(high)
	}
	c := circle{seam: -math.Pi, low: geometry.Radians(low), high: geometry.Radians(high)}
	if low < -180 || high > 180 {
		c.seam = geometry.Radians((low + high - 360) / 2)
	}
	c.axis = linearAxis(c.low, stretched(c.high), max(bins, 1))
	c.floor, c.ceiling = c.seam+seamMargin, c.seam+turn-seamMargin
	if bins == 0 {
		return c, nil, nil
	}
	return c, linearCentres(low, top, bins), nil
}

// place moves an angle by whole turns to where the axis expects it.
func (c *circle) place(angle float64) float64 {
	for angle < c.seam {
		angle += turn
	}
	for angle > c.seam+turn {
		angle -= turn
	}
	return angle
}

// touches reports whether the arc from low to high meets the sector.
func (c *circle) touches(low, high float64) bool {
	return high >= c.low && low <= c.high
}
