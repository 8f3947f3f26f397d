package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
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
	if data.Type().IsFloat() || tick.Divisor != 1 {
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
	s.origin, err = r.origin(data, s.at(s.len()-1).since(instant{seconds: same}))
	return s, err
}

// origin is the date from which a field counts: the one that it names, or 1970 if its times are too late
// for any run, or else the start of the run.
func (r *Reader) origin(data *hdf5.Dataset, last float64) (int64, error) {
	const threeYears = 1e8
	offset, offsetErr := data.Text("offset")
	start, startErr := data.Text("start")
	runStart, runErr := text(r.entry, "start_time")
	if err := cmp.Or(offsetErr, startErr, runErr); err != nil {
		return 0, err
	}
	began, known := parseDate(runStart, time.UTC)
	if named := cmp.Or(offset, start); named != "" {
		date, ok := parseDate(named, began.Location())
		if !ok {
			return 0, fmt.Errorf("%s counts from %q, which is not an ISO 8601 date", data.Path(), named)
		}
		return date.UnixNano(), nil
	}
	if last > threeYears || !known {
		return 0, nil
	}
	return began.UnixNano(), nil
}

// parseDate reads ISO 8601. The zone is for a date that has none.
func parseDate(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, suffix := range []string{"Z07:00", "Z0700", "Z07", ""} {
		if date, err := time.ParseInLocation("2006-01-02T15:04:05"+suffix, text, zone); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
