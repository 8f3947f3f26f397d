package fitsevent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/fits"
)

const maxIntervals = 1 << 24

// isGoodTimes knows GTI, GTI7 and STDGTI04, and whatever declares that class.
func isGoodTimes(hdu *fits.HDU) bool {
	name := strings.TrimPrefix(keyword(hdu, "EXTNAME"), "STD")
	return hdu.Kind == "BINTABLE" && (strings.HasPrefix(name, "GTI") || keyword(hdu, "HDUCLAS1") == "GTI")
}

// GoodTimes gives the times that all good-time tables share, as column TIME would store them.
func (r *Reader) GoodTimes() ([]event.Interval, error) {
	var shared []event.Interval
	found := false
	for _, hdu := range r.hdus {
		if !isGoodTimes(hdu) {
			continue
		}
		intervals, err := r.readIntervals(hdu)
		if err != nil {
			return nil, err
		}
		if found {
			intervals = intersect(shared, intervals)
		}
		shared, found = intervals, true
	}
	if !found {
		return nil, event.Absent("it has no good-time table, only %s", r.list())
	}
	return shared, nil
}

func (r *Reader) readIntervals(hdu *fits.HDU) ([]event.Interval, error) {
	t, err := openTable(r.src, hdu)
	if err != nil {
		return nil, err
	}
	if t.find("START") < 0 || t.find("STOP") < 0 || t.layout.Rows > maxIntervals {
		return nil, fmt.Errorf("the good-time table in HDU %d needs the columns START and STOP, and at most %d rows", hdu.Index, maxIntervals)
	}
	starts, startErr := t.values(t.find("START"))
	stops, stopErr := t.values(t.find("STOP"))
	onClock, clockErr := r.ontoEventClock(t)
	if err := cmp.Or(startErr, stopErr, clockErr); err != nil {
		return nil, err
	}
	intervals := make([]event.Interval, len(starts))
	for i := range intervals {
		if !(starts[i] <= stops[i]) {
			return nil, event.Damaged("row %d of the good-time table in HDU %d runs from %v to %v", i+1, hdu.Index, starts[i], stops[i])
		}
		intervals[i] = event.Interval{Start: onClock(starts[i]), Stop: onClock(stops[i])}
	}
	return unite(intervals), nil
}

func (t *table) values(index int) ([]float64, error) {
	column, values := t.contents.Columns[index], make([]float64, t.layout.Rows)
	stored := make([]byte, len(values)*column.Type.Size())
	err := t.Read([]int{index}, 0, len(values), [][]byte{stored})
	dtype.Convert(values, stored, column.Type)
	for i, v := range values {
		values[i] = column.Value(v)
	}
	return values, err
}

// unite sorts intervals, joins those that meet and drops the empty.
func unite(intervals []event.Interval) (united []event.Interval) {
	slices.SortFunc(intervals, func(a, b event.Interval) int { return cmp.Compare(a.Start, b.Start) })
	for _, next := range intervals {
		if last := len(united) - 1; last >= 0 && next.Start <= united[last].Stop {
			united[last].Stop = max(united[last].Stop, next.Stop)
		} else if next.Start < next.Stop {
			united = append(united, next)
		}
	}
	return united
}

func intersect(a, b []event.Interval) (shared []event.Interval) {
	for len(a) > 0 && len(b) > 0 {
		if both := (event.Interval{Start: max(a[0].Start, b[0].Start), Stop: min(a[0].Stop, b[0].Stop)}); both.Start < both.Stop {
			shared = append(shared, both)
		}
		if a[0].Stop < b[0].Stop {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return shared
}
