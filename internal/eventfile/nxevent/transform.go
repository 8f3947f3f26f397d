package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/portable"
)

const (
	maxChain = 256
	// jitter is how far, in metres or radians, a logged position may wander and still count as standing.
	jitter = 1e-4
)

type vector [3]float64

func (a vector) plus(b vector) vector  { return vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }
func (a vector) minus(b vector) vector { return vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func (a vector) length() float64       { return math.Sqrt(a.dot(a)) }

func (a vector) times(k float64) vector {
	return vector{float64(a[0] * k), float64(a[1] * k), float64(a[2] * k)}
}

func (a vector) dot(b vector) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2])
}

func (a vector) cross(b vector) (c vector) {
	for i := range c {
		j, k := (i+1)%3, (i+2)%3
		c[i] = float64(a[j]*b[k]) - float64(a[k]*b[j])
	}
	return c
}

// angleTo keeps its precision near 0 and π, where an arccosine does not.
func (a vector) angleTo(b vector) float64 { return portable.Atan2(a.cross(b).length(), a.dot(b)) }

// step turns a point about an axis through the origin, and then shifts it.
type step struct {
	axis, shift vector
	sin, cos    float64
}

// chain takes a point from a component's frame to the laboratory's.
type chain []step

func (c chain) apply(p vector) vector {
	for _, s := range c {
		along := s.axis.times(s.axis.dot(p) * (1 - s.cos))
		p = p.times(s.cos).plus(s.axis.cross(p).times(s.sin)).plus(along).plus(s.shift)
	}
	return p
}

// readChain follows a component's depends_on, and reports whether it has one.
func (r *Reader) readChain(component *hdf5.Group) (c chain, found bool, err error) {
	next, err := text(component, "depends_on")
	if next == "" {
		return nil, false, err
	}
	for from := component.Path(); next != "." && next != ""; {
		if len(c) == maxChain {
			return nil, true, event.Damaged("the depends_on chain of %s has no end", component.Path())
		}
		object, err := r.resolve(component, from, next)
		if err != nil {
			return nil, true, fmt.Errorf("the depends_on chain of %s: %w", component.Path(), err)
		}
		s, err := r.readStep(object)
		if err != nil {
			return nil, true, err
		}
		c, from = append(c, s), path.Dir(object.Path())
		if next, err = object.Text("depends_on"); err != nil {
			return nil, true, err
		}
	}
	return c, true, nil
}

// resolve takes a relative path from the group that holds it, and else from the root, as some writers mean it.
func (r *Reader) resolve(component *hdf5.Group, from, target string) (hdf5.Object, error) {
	if path.IsAbs(target) {
		return component.Get(target)
	}
	object, err := component.Get(path.Join(from, target))
	if notFound(err) {
		if object, rootErr := r.file.Get("/" + target); rootErr == nil {
			return object, nil
		}
	}
	return object, err
}

func (r *Reader) readStep(object hdf5.Object) (step, error) {
	kind, kindErr := object.Text("transformation_type")
	direction, directionErr := vectorAttribute(object, "vector")
	if err := cmp.Or(kindErr, directionErr); err != nil {
		return step{}, err
	}
	if kind != "translation" && kind != "rotation" {
		return step{}, fmt.Errorf("the transformation_type of %s is %q, not translation or rotation", object.Path(), kind)
	}
	if !(direction.length() > 0) {
		return step{}, fmt.Errorf("the transformation %s has no vector", object.Path())
	}
	offset, err := r.readOffset(object)
	if err != nil {
		return step{}, err
	}
	if kind == "translation" {
		distance, err := r.setting(object, event.Length, "m")
		return step{cos: 1, shift: direction.times(distance).plus(offset)}, err
	}
	angle, err := r.setting(object, event.Angle, "rad")
	return step{direction.times(1 / direction.length()), offset, portable.Sin(angle), portable.Cos(angle)}, err
}

func vectorAttribute(object hdf5.Object, name string) (vector, error) {
	attribute, err := object.Attribute(name)
	if notFound(err) {
		return vector{}, nil
	} else if err != nil {
		return vector{}, err
	}
	values, err := attribute.Float64s()
	if len(values) != 3 {
		return vector{}, cmp.Or(err, fmt.Errorf("the %s of %s has %d numbers instead of 3", name, object.Path(), len(values)))
	}
	return vector(values), nil
}

func (r *Reader) readOffset(object hdf5.Object) (vector, error) {
	offset, err := vectorAttribute(object, "offset")
	if offset == (vector{}) {
		return offset, err
	}
	stated, statedErr := object.Text("offset_units")
	own, ownErr := r.unit(object)
	ratio, known := event.Length.Ratio(cmp.Or(r.options.Units["offset"], stated, own), "m")
	if !known {
		return offset, cmp.Or(statedErr, ownErr, unitError("the offset of "+object.Path(), "offset", stated, event.Length))
	}
	return vector{ratio.Apply(offset[0]), ratio.Apply(offset[1]), ratio.Apply(offset[2])}, nil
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
