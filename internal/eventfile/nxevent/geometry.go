package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/nexus"
)

// beam is where the sample is, and the way to it from the source.
type beam struct{ sample, incident nexus.Vector }

// pixels is the flight paths of some detector pixels.
type pixels struct {
	ids          []int64
	l2, twoTheta []float64
}

// Instrument works out L1, and each pixel's L2 and two-theta.
func (r *Reader) Instrument() (*event.Instrument, error) {
	nodes, err := r.nodes()
	if err != nil {
		return nil, err
	}
	b, l1, err := r.readBeam(nodes)
	if err != nil {
		return nil, err
	}
	var all pixels
	for _, detector := range r.detectors(nodes) {
		p, err := r.readPixels(detector.Group, b)
		if err != nil {
			return nil, err
		}
		all = pixels{append(all.ids, p.ids...), append(all.l2, p.l2...), append(all.twoTheta, p.twoTheta...)}
	}
	if len(all.ids) == 0 {
		return nil, event.Absent("it has no geometry: no NXdetector has both detector_number and the positions of its pixels")
	}
	if !(l1 > 0) {
		return nil, event.Absent("its geometry lacks L1: no NXsource or NXmoderator has a depends_on or distance that sets it apart from the sample")
	}
	in, err := event.NewInstrument(all.ids)
	if err != nil {
		return nil, err
	}
	in.L1, in.L2, in.TwoTheta = l1, in.Table(all.ids, all.l2), in.Table(all.ids, all.twoTheta)
	return in, nil
}

func ofClass(nodes []node, class string) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return n.class != class })
}

// detectors gives those that hold the banks, or all if some bank is in none.
func (r *Reader) detectors(nodes []node) (holders []node) {
	all := ofClass(nodes, "NXdetector")
	for _, b := range r.banks {
		i := slices.IndexFunc(all, func(d node) bool { return strings.HasPrefix(b.at+"/", d.at+"/") })
		if i < 0 {
			return all
		}
		if !slices.Contains(holders, all[i]) {
			holders = append(holders, all[i])
		}
	}
	return holders
}

// readBeam gives L1 as 0 if the file places no source. A sample that is not placed is at the origin.
func (r *Reader) readBeam(nodes []node) (b beam, l1 float64, err error) {
	if samples := ofClass(nodes, "NXsample"); len(samples) > 0 {
		if b.sample, err = r.readPlace(samples[0].Group); err != nil {
			return b, 0, err
		}
	}
	// Flight times start at the moderator.
	for _, source := range slices.Concat(ofClass(nodes, "NXmoderator"), ofClass(nodes, "NXsource")) {
		if b.incident, err = r.readIncident(source.Group, b.sample); err != nil || b.incident.Length() > 0 {
			break
		}
	}
	return b, b.incident.Length(), err
}

func (r *Reader) readIncident(source *hdf5.Group, sample nexus.Vector) (nexus.Vector, error) {
	c, placed, err := r.readChain(source)
	distance, fieldErr := field(source, "distance")
	switch err := cmp.Or(err, fieldErr); {
	case err != nil:
		return nexus.Vector{}, err
	case len(c) == 0 && distance != nil:
		// It should be negative, being upstream, but files have either sign.
		metres, err := r.setting(distance, event.Length, "m")
		return nexus.Vector{0, 0, math.Abs(metres)}, err
	case !placed:
		return nexus.Vector{}, nil
	}
	return sample.Minus(c.Apply(nexus.Vector{})), nil
}

// readPixels gives none for a detector that lacks ids or positions.
func (r *Reader) readPixels(detector *hdf5.Group, b beam) (p pixels, err error) {
	// ISIS numbers its events by spectrum, and old SNS files say pixel_id.
	numbers, numbersErr := field(detector, "spectrum_index", "detector_number", "pixel_id")
	polar, polarErr := field(detector, "polar_angle")
	distance, distanceErr := field(detector, "distance")
	x, xErr := field(detector, "x_pixel_offset")
	if err := cmp.Or(numbersErr, polarErr, distanceErr, xErr); err != nil || numbers == nil {
		return p, err
	}
	c, placed, err := r.readChain(detector)
	if err != nil {
		return p, err
	}
	spherical := len(c) == 0 && polar != nil && distance != nil && (x == nil || polar.Len() == numbers.Len())
	if !spherical && (!placed || len(c) == 0 && x == nil) {
		return p, nil
	}
	if p.ids, err = numbers.Int64s(); err != nil {
		return p, err
	}
	if spherical {
		p.l2, distanceErr = r.perPixel(distance, numbers, event.Length, "m")
		p.twoTheta, polarErr = r.perPixel(polar, numbers, event.Angle, "rad")
		for i, angle := range p.twoTheta {
			p.twoTheta[i] = math.Abs(angle) // negative on one side of the beam at ISIS
		}
		return p, cmp.Or(distanceErr, polarErr)
	}
	offsets, err := r.readOffsets(detector, numbers)
	for _, offset := range offsets {
		scattered := c.Apply(offset).Minus(b.sample)
		p.l2, p.twoTheta = append(p.l2, scattered.Length()), append(p.twoTheta, b.incident.AngleTo(scattered))
	}
	return p, err
}

func (r *Reader) readOffsets(detector *hdf5.Group, numbers *hdf5.Dataset) ([]nexus.Vector, error) {
	offsets, found := make([]nexus.Vector, numbers.Len()), false
	for axis, name := range []string{"x_pixel_offset", "y_pixel_offset", "z_pixel_offset"} {
		data, err := field(detector, name)
		var values []float64
		if data != nil {
			values, err = r.perPixel(data, numbers, event.Length, "m")
			found = true
		}
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			offsets[i][axis] = v
		}
	}
	if !found && len(offsets) > 1 {
		return nil, event.Absent("its geometry is not whole: %s has %d pixels and no x_pixel_offset", detector.Path(), len(offsets))
	}
	return offsets, nil
}

// perPixel reads a field that has a value for each pixel, one for all, or one for each row or column of a grid.
func (r *Reader) perPixel(data, numbers *hdf5.Dataset, q event.Quantity, unit string) ([]float64, error) {
	values, err := r.measure(data, q, unit)
	if err != nil || len(values) == numbers.Len() {
		return values, err
	}
	grid := numbers.Shape()
	byColumn := len(grid) == 2 && len(values) == grid[1]
	byRow := len(grid) == 2 && len(values) == grid[0]
	if byRow && byColumn { // x runs fastest, unless the field's own shape says otherwise
		shape := data.Shape()
		byRow = len(shape) == 2 && shape[1] == 1 || len(shape) == 1 && strings.HasSuffix(data.Path(), "/y_pixel_offset")
	}
	if len(values) != 1 && !byRow && !byColumn {
		return nil, fmt.Errorf("%s has the shape %v, which does not fit the %v pixels of %s", data.Path(), data.Shape(), grid, numbers.Path())
	}
	spread := make([]float64, numbers.Len())
	for i := range spread {
		if byRow {
			spread[i] = values[i/grid[1]]
		} else {
			spread[i] = values[i%len(values)]
		}
	}
	return spread, nil
}
