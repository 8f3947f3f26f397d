package nxevent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// standardFields are never further columns, even if they happen to be as long as the list of events.
var standardFields = []string{
	"event_id", "event_pixel_id", "event_time_offset", "event_time_of_flight", "event_index", "event_time_zero", "pulse_time",
	"total_counts", "tof_us",
}

func (r *Reader) describe() error {
	r.contents = event.NewContents("nexus", r.starts[len(r.banks)])
	r.addIDs()
	if err := r.addFlightTimes(); err != nil {
		return err
	}
	if lacking := r.withoutPulses(); lacking != nil {
		r.contents.Explain("pulse_time", lacking)
	} else {
		r.contents.Time = "pulse_time"
		r.contents.Add("pulse_time", dtype.Float64, "s").PerPulse = true
		r.parts = append(r.parts, nil)
	}
	if data, _ := field(r.entry, "duration"); data != nil {
		if seconds, _ := r.measure(data, event.Time, "s"); len(seconds) == 1 {
			r.contents.Exposure = seconds[0]
		}
	}
	return r.addFurtherColumns()
}

// telling gives the banks that decide on types and units: those with events, or the first if none has any.
func (r *Reader) telling() (indexes []int) {
	for i, b := range r.banks {
		if b.events > 0 {
			indexes = append(indexes, i)
		}
	}
	if indexes == nil {
		return []int{0}
	}
	return indexes
}

// collect gathers a column's parts, or gives the first bank that lacks it.
func (r *Reader) collect(of func(*bank) *hdf5.Dataset) ([]part, *bank) {
	parts := make([]part, len(r.banks))
	for _, i := range r.telling() {
		if parts[i] = (part{of(r.banks[i]), same}); parts[i].data == nil {
			return nil, r.banks[i]
		}
	}
	return parts, nil
}

// add offers a column in the type that its parts share, or else in one that holds them all.
func (r *Reader) add(name, unit string, parts []part) *event.Column {
	t := parts[r.telling()[0]].data.Type()
	for _, i := range r.telling() {
		switch other := parts[i].data.Type(); {
		case parts[i].ratio != same:
			t = dtype.Float64
		case other == t:
		case other.IsFloat() || t.IsFloat() || other == dtype.Uint64 || t == dtype.Uint64:
			t = dtype.Float64
		default:
			t = dtype.Int64
		}
	}
	r.parts = append(r.parts, parts)
	return r.contents.Add(name, t, unit)
}

func (r *Reader) addIDs() {
	parts, lacking := r.collect(func(b *bank) *hdf5.Dataset { return b.id })
	if lacking != nil {
		omit := r.contents.Explain
		if slices.ContainsFunc(r.banks, func(b *bank) bool { return b.id != nil }) {
			omit = r.contents.Omit
		}
		omit("event_id", fmt.Errorf("%s has no event_id", lacking.at))
		return
	}
	r.add("event_id", "", parts)
}

// addFlightTimes offers event_time_offset as stored, or in µs if the banks differ in their units, and tof_us as a view of it.
func (r *Reader) addFlightTimes() error {
	parts, _ := r.collect(func(b *bank) *hdf5.Dataset { return b.offset })
	first := parts[r.telling()[0]].data
	unit, err := r.unit(first)
	if err != nil {
		return err
	}
	toMicroseconds, unknown := r.ratio(first, event.Time, "us")
	converted, mixed := slices.Clone(parts), false
	for _, i := range r.telling() {
		converted[i].ratio, err = r.ratio(parts[i].data, event.Time, "us")
		if err == nil && unknown != nil {
			return unknown
		} else if err != nil && unknown == nil {
			return err
		}
		mixed = mixed || converted[i].ratio != toMicroseconds
	}
	if mixed {
		parts, unit, toMicroseconds = converted, "us", same
	}
	stored := *r.add("event_time_offset", unit, parts)
	if unknown != nil {
		r.contents.Explain("tof_us", unknown)
		return nil
	}
	view := r.add("tof_us", "us", parts)
	view.Stored, view.Scale, view.Divisor = stored.Stored, toMicroseconds.Scale, toMicroseconds.Divisor
	return nil
}

// addFurtherColumns offers the other fields that have a value for each event, such as pulse_height.
func (r *Reader) addFurtherColumns() error {
	first := r.telling()[0]
	links, err := r.banks[first].Links()
	if err != nil {
		return err
	}
	for _, link := range links {
		if slices.Contains(standardFields, link.Name) || strings.HasPrefix(link.Name, "cue_") {
			continue
		}
		parts, lacking := r.collect(func(b *bank) *hdf5.Dataset {
			if data, _ := field(b.Group, link.Name); data != nil && isList(data) && int64(data.Len()) == b.events {
				return data
			}
			return nil
		})
		if lacking != nil {
			r.omitField(link.Name, lacking)
			continue
		}
		unit, err := r.unit(parts[first].data)
		if err != nil {
			return err
		}
		r.add(link.Name, unit, parts)
	}
	return nil
}

func (r *Reader) omitField(name string, lacking *bank) {
	b := r.banks[r.telling()[0]]
	data, _ := field(b.Group, name)
	reason := fmt.Errorf("in %s it is not a list with a number for each event", lacking.at)
	switch {
	case data != nil && lacking == b && b.zero != nil && isList(data) && data.Len() == b.zero.Len():
		r.contents.Explain(name, errors.New("it has a value for each pulse, so name it as a log: in `logs` of filter, or in `carry` of load_events"))
	case data != nil && int64(data.Len()) >= b.events:
		r.contents.Omit(name, reason)
	default:
		r.contents.Explain(name, reason)
	}
}
