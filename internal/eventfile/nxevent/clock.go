package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/nexus"
)

// stamps is a field of times. Whole numbers stay whole, since a float64 holds a date to only 256 ns.
type stamps struct {
	origin  int64   // nanoseconds since 1970
	whole   []int64 // nanoseconds since origin, or nil
	real    []float64
	seconds event.Ratio // of real
}

// instant is a time: nanoseconds since 1970, and then some in the unit of a field.
type instant struct {
	whole   int64
	real    float64
	seconds event.Ratio
}

func (s stamps) len() int { return len(s.whole) + len(s.real) }

func (s stamps) at(i int) instant {
	if s.whole != nil {
		return instant{s.origin + s.whole[i], 0, same}
	}
	return instant{s.origin, s.real[i], s.seconds}
}

// since gives seconds. It subtracts before it converts, so that equal times stay equal.
func (t instant) since(zero instant) float64 {
	rest := t.seconds.Apply(t.real - zero.real)
	if t.seconds != zero.seconds {
		rest = t.seconds.Apply(t.real) - zero.seconds.Apply(zero.real)
	}
	return float64(t.whole-zero.whole)/1e9 + rest
}

func (s stamps) since(zero instant) []float64 {
	times := make([]float64, s.len())
	for i := range times {
		times[i] = s.at(i).since(zero)
	}
	return times
}

func (r *Reader) readStamps(data *hdf5.Dataset) (s stamps, err error) {
	if s.seconds, err = r.ratio(data, event.Time, "s"); err != nil {
		return s, err
	}
	tick, _ := r.ratio(data, event.Time, "ns")
	factor, err := r.tick(data)
	if err != nil {
		return s, err
	}
	if s.seconds.Scale *= factor; data.Type().IsFloat() || tick.Divisor != 1 || factor != 1 {
		s.real, err = data.Float64s()
	} else {
		s.whole, err = data.Int64s()
	}
	if err != nil || s.len() == 0 {
		return s, err
	}
	for i := range s.whole {
		s.whole[i] *= int64(tick.Scale)
	}
	if i := slices.IndexFunc(s.real, func(t float64) bool { return math.IsNaN(t) || math.IsInf(t, 0) }); i >= 0 {
		return s, event.Damaged("time %d of %s is %v", i, data.Path(), s.real[i])
	}
	zero, last := instant{seconds: same}, s.len()-1
	s.origin, err = r.origin(data, max(s.at(last/2).since(zero), s.at(last).since(zero))) // the last may be a stray 0
	return s, err
}

// tick is 1 for a field whose unit the user gave, since that is the unit of its numbers as stored.
func (r *Reader) tick(data *hdf5.Dataset) (float64, error) {
	if _, given := r.givenUnit(data); given {
		return 1, nil
	}
	return nexus.Tick(data)
}

// origin is the date from which a field counts: the one that it names, or 1970 if its times are too late
// for any run, or else the start of the run.
func (r *Reader) origin(data *hdf5.Dataset, late float64) (int64, error) {
	const threeYears = 1e8
	named, namedErr := namedOrigin(data)
	runStart, runErr := text(r.entry, "start_time")
	if err := cmp.Or(namedErr, runErr); err != nil {
		return 0, err
	}
	began, known := nexus.ParseDate(runStart, time.UTC)
	if named == "" && (late > threeYears || !known) {
		return 0, nil
	}
	named = cmp.Or(named, runStart)
	switch date, ok := nexus.ParseDate(named, time.UTC); {
	case !ok:
		return 0, fmt.Errorf("%s counts from %q, which is not an ISO 8601 date", data.Path(), named)
	case date.UnixNano() == 0: // Unix time has no local form
		return 0, nil
	}
	return r.localDate(data, named, began.Location()).UnixNano(), nil
}

func namedOrigin(data *hdf5.Dataset) (string, error) {
	offset, offsetErr := data.Text("offset")
	start, startErr := data.Text("start")
	return cmp.Or(offset, start), cmp.Or(offsetErr, startErr)
}

// localDate puts a date that has no zone in that of the run's start or, if that brings it nearer to them, of the pulses.
func (r *Reader) localDate(data *hdf5.Dataset, named string, runZone *time.Location) time.Time {
	date, _ := nexus.ParseDate(named, runZone)
	stamps := r.banks[r.telling()[0]].zero
	if stamps == nil {
		return date
	}
	origin, _ := namedOrigin(stamps) // reading the pulses reports it
	pulses, _ := nexus.ParseDate(origin, runZone)
	other, _ := nexus.ParseDate(named, pulses.Location())
	if _, offset := pulses.Zone(); offset == 0 || other.Equal(date) { // UTC is written anywhere, and tells no place
		return date
	}
	if other.Sub(pulses).Abs() < date.Sub(pulses).Abs() {
		date = other
	}
	r.options.Warnf("%s counts from %s, which has no time zone, and start_time and the pulses differ in theirs; it is taken as %s",
		data.Path(), named, date.Format(time.RFC3339))
	return date
}
