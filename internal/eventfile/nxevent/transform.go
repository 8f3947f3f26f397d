package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/nexus"
)

// jitter is how far, in metres or radians, a logged position may wander and still count as standing.
const jitter = 1e-4

// readChain follows a component's depends_on, and reports whether it has one.
func (r *Reader) readChain(component *hdf5.Group) (c nexus.Chain, found bool, err error) {
	return r.follow(component, r.angle)
}

func (r *Reader) angle(axis hdf5.Object) (float64, error) { return r.setting(axis, event.Angle, "rad") }

func (r *Reader) follow(component *hdf5.Group, angle func(hdf5.Object) (float64, error)) (c nexus.Chain, found bool, err error) {
	first, err := text(component, "depends_on")
	if first == "" {
		return nil, false, err
	}
	c, err = nexus.Axes{
		Angle:    angle,
		Distance: func(axis hdf5.Object) (float64, error) { return r.setting(axis, event.Length, "m") },
		Offset:   r.offsetInMetres,
	}.Follow(component, first)
	return c, true, err
}

// readPlace gives a component's origin. A rotation needs no single angle if the origin lies on its axis, as on a goniometer.
func (r *Reader) readPlace(component *hdf5.Group) (nexus.Vector, error) {
	var loose []string
	var reasons []error
	place := func(turned string) (nexus.Vector, error) {
		c, _, err := r.follow(component, func(axis hdf5.Object) (float64, error) {
			if axis.Path() == turned {
				return math.Pi, nil
			}
			angle, err := r.angle(axis)
			if err != nil && turned == "" {
				loose, reasons = append(loose, axis.Path()), append(reasons, err)
			}
			return angle, nil
		})
		return c.Apply(nexus.Vector{}), err
	}
	origin, err := place("")
	for i := 0; i < len(loose) && err == nil; i++ {
		if moved, _ := place(loose[i]); !(moved.Minus(origin).Length() <= jitter) {
			err = reasons[i]
		}
	}
	return origin, err
}

func (r *Reader) offsetInMetres(object hdf5.Object, offset nexus.Vector) (nexus.Vector, error) {
	stated, statedErr := object.Text("offset_units")
	own, ownErr := r.unit(object)
	ratio, known := event.Length.Ratio(cmp.Or(r.options.Units["offset"], stated, own), "m")
	if !known {
		return offset, cmp.Or(statedErr, ownErr, unitError("the offset of "+object.Path(), "offset", stated, event.Length))
	}
	return nexus.Vector{ratio.Apply(offset[0]), ratio.Apply(offset[1]), ratio.Apply(offset[2])}, nil
}

// setting is the value of a transformation, which may be a log as long as it stands still during the run.
func (r *Reader) setting(object hdf5.Object, q event.Quantity, unit string) (float64, error) {
	data, isField := object.(*hdf5.Dataset)
	var log series
	var err error
	if group, ok := object.(*hdf5.Group); ok {
		log, err = seriesAt(group, ".")
		data = log.value
	}
	if err != nil || data == nil || data.Len() == 0 {
		return 0, cmp.Or(err, fmt.Errorf("the transformation %s has no value", object.Path()))
	}
	values, err := r.measure(data, q, unit)
	if err == nil && !isField && len(values) > 1 {
		values, err = r.duringRun(log, values)
	}
	if err != nil {
		return 0, err
	}
	if least, most := slices.Min(values), slices.Max(values); !(most-least <= jitter) {
		return 0, fmt.Errorf("%s moves from %g to %g %s during the run, so the pixels have no single position", object.Path(), least, most, unit)
	}
	return values[0], nil
}

// duringRun keeps the value that held at the first pulse, and those that followed up to the last.
func (r *Reader) duringRun(s series, values []float64) (kept []float64, err error) {
	log, err := r.readLog(s)
	if err != nil {
		return nil, err
	}
	t, err := r.timing()
	for _, i := range inOrder(log.Times) {
		if log.Times[i] <= 0 {
			kept = kept[:0]
		}
		if len(kept) == 0 || log.Times[i] < t.End {
			kept = append(kept, values[i])
		}
	}
	return kept, err
}
