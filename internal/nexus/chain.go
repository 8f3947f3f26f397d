package nexus

import (
	"cmp"
	"fmt"
	"path"

	"jobrunner/internal/hdf5"
	"jobrunner/internal/portable"
)

const maxChain = 256

// Axes reads chains of NXtransformations. The caller settles what units mean, and what an axis that moves stands at.
type Axes struct {
	// Angle gives a rotation's value in radians, and Distance a translation's in metres.
	Angle, Distance func(axis hdf5.Object) (float64, error)
	// Offset gives an axis's offset, which is not zero, in metres.
	Offset func(axis hdf5.Object, stored Vector) (Vector, error)
}

// Follow reads the chain that starts at target, a depends_on that stands in the group from.
func (a Axes) Follow(from *hdf5.Group, target string) (c Chain, err error) {
	for at := from.Path(); target != "." && target != ""; {
		if len(c) == maxChain {
			return nil, fmt.Errorf("the depends_on chain of %s has no end", from.Path())
		}
		axis, err := resolve(from, at, target)
		if err != nil {
			return nil, fmt.Errorf("the depends_on chain of %s: %w", from.Path(), err)
		}
		s, err := a.step(axis)
		if err != nil {
			return nil, err
		}
		c, at = append(c, s), path.Dir(axis.Path())
		if target, err = axis.Text("depends_on"); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// resolve takes a relative path from the group that holds it, and else from the root, as some writers mean it.
func resolve(file *hdf5.Group, at, target string) (hdf5.Object, error) {
	if path.IsAbs(target) {
		return file.Get(target)
	}
	object, err := file.Get(path.Join(at, target))
	if hdf5.IsNotFound(err) {
		if object, rootErr := file.Get("/" + target); rootErr == nil {
			return object, nil
		}
	}
	return object, err
}

func (a Axes) step(axis hdf5.Object) (step, error) {
	kind, kindErr := axis.Text("transformation_type")
	unit, unitErr := axis.Text("units")
	direction, directionErr := VectorAttribute(axis, "vector")
	offset, offsetErr := VectorAttribute(axis, "offset")
	if offset != (Vector{}) {
		offset, offsetErr = a.Offset(axis, offset)
	}
	_, isField := axis.(*hdf5.Dataset)
	switch err := cmp.Or(kindErr, unitErr, directionErr, offsetErr); {
	case err != nil:
		return step{}, err
	case kind == "" && unit == "" && isField: // it only names a direction, such as that of gravity
		return step{cos: 1, shift: offset}, nil
	case kind != "translation" && kind != "rotation":
		return step{}, fmt.Errorf("the transformation_type of %s is %q, not translation or rotation", axis.Path(), kind)
	case !(direction.Length() > 0):
		return step{}, fmt.Errorf("the transformation %s has no vector", axis.Path())
	case kind == "translation":
		distance, err := a.Distance(axis)
		return step{cos: 1, shift: direction.times(distance).plus(offset)}, err
	}
	angle, err := a.Angle(axis)
	return step{direction.times(1 / direction.Length()), offset, portable.Sin(angle), portable.Cos(angle)}, err
}

// VectorAttribute is zero if the attribute is absent.
func VectorAttribute(object hdf5.Object, name string) (Vector, error) {
	attribute, err := object.Attribute(name)
	if hdf5.IsNotFound(err) {
		return Vector{}, nil
	} else if err != nil {
		return Vector{}, err
	}
	values, err := attribute.Float64s()
	if len(values) != 3 {
		return Vector{}, cmp.Or(err, fmt.Errorf("the %s of %s has %d numbers instead of 3", name, object.Path(), len(values)))
	}
	return Vector(values), nil
}
