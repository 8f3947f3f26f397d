package nxevent

import (
	"fmt"
	"path"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// unit is a field's unit as the caller or else the file spells it, or "".
func (r *Reader) unit(data hdf5.Object) (string, error) {
	if unit, given := r.givenUnit(data); given {
		return unit, nil
	}
	unit, err := data.Text("units")
	if unit != "" || err != nil {
		return unit, err
	}
	return data.Text("unit")
}

func (r *Reader) givenUnit(data hdf5.Object) (unit string, given bool) {
	if unit, given = r.options.Units[data.Path()]; !given {
		unit, given = r.options.Units[path.Base(data.Path())]
	}
	return unit, given
}

// ratio converts a field's values to the given unit.
func (r *Reader) ratio(data *hdf5.Dataset, q event.Quantity, to string) (event.Ratio, error) {
	unit, err := r.unit(data)
	if err != nil {
		return same, err
	}
	ratio, known := q.Ratio(unit, to)
	if known {
		return ratio, nil
	}
	key := path.Base(data.Path())
	if key == "time" || key == "value" { // every log has these, and the others' units may be right
		key = data.Path()
	}
	if q.Name == event.Time.Name { // flight times are wanted in us and the times of pulses and logs in s, as most files have them
		q.Example = to
	}
	return same, unitError(data.Path(), key, unit, q)
}

func unitError(what, key, unit string, q event.Quantity) error {
	problem := "has no units attribute"
	if unit != "" {
		problem = fmt.Sprintf("is in %q, which is no unit of %s", unit, q.Name)
	}
	return fmt.Errorf("%s %s; give its unit in the field `units` of load_events, as in `units: {%s: %s}`", what, problem, key, q.Example)
}

// measure reads a field in the given unit.
func (r *Reader) measure(data *hdf5.Dataset, q event.Quantity, to string) ([]float64, error) {
	ratio, err := r.ratio(data, q, to)
	if err != nil {
		return nil, err
	}
	values, err := data.Float64s()
	for i, v := range values {
		values[i] = ratio.Apply(v)
	}
	return values, err
}
