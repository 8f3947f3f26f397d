package nxevent

import (
	"slices"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// timing is the pulses, and the date of the first.
type timing struct {
	event.Pulses
	zero   instant
	period float64
}

// Pulses reads the pulse tables, once.
func (r *Reader) Pulses() (*event.Pulses, error) {
	t, err := r.timing()
	if err != nil {
		return nil, err
	}
	return &t.Pulses, nil
}

func (r *Reader) withoutPulses() error {
	for _, i := range r.telling() {
		if b := r.banks[i]; b.index == nil || b.zero == nil {
			return event.Absent("%s has no pulses: it lacks event_index or event_time_zero", b.at)
		}
	}
	return nil
}

func (r *Reader) readTiming() (*timing, error) {
	if err := r.withoutPulses(); err != nil {
		return nil, err
	}
	t := &timing{zero: instant{seconds: same}}
	lists, err := r.pulseTimes(t)
	if err != nil {
		return nil, err
	}
	shared := t.merge(lists)
	r.warnOfStrayPulses(t, lists)
	for i, b := range r.banks {
		if b.events == 0 {
			continue
		}
		if err := t.addBank(b, lists[i], shared); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// pulseTimes finds the first pulse, and gives each bank's times from it. Banks that link one field share its list.
func (r *Reader) pulseTimes(t *timing) ([][]float64, error) {
	fields := map[hdf5.ID]stamps{}
	for _, b := range r.banks {
		if b.zero == nil || b.zero.Len() == 0 {
			continue
		}
		if _, done := fields[b.zero.ID()]; done {
			continue
		}
		s, err := r.readStamps(b.zero)
		if err != nil {
			return nil, err
		}
		if len(fields) == 0 || s.at(0).since(t.zero) < 0 {
			t.zero = s.at(0)
		}
		fields[b.zero.ID()] = s
	}
	seconds := map[hdf5.ID][]float64{}
	for id, s := range fields {
		seconds[id] = s.since(t.zero)
	}
	lists := make([][]float64, len(r.banks))
	for i, b := range r.banks {
		if b.zero != nil {
			lists[i] = seconds[b.zero.ID()]
		}
	}
	return lists, nil
}

// merge sets the run's pulses, and reports whether every bank lists exactly those.
func (t *timing) merge(lists [][]float64) (shared bool) {
	shared = true
	sorted := 0 // sorting only when the list has doubled bounds both time and memory
	for _, list := range lists {
		switch {
		case t.Times == nil:
			t.Times = list
		case list != nil && !slices.Equal(list, t.Times):
			if shared {
				t.Times, shared = slices.Clone(t.Times), false
			}
			if t.Times = append(t.Times, list...); len(t.Times) > 2*sorted {
				t.Times = distinct(t.Times)
				sorted = len(t.Times)
			}
		}
	}
	if !shared {
		t.Times = distinct(t.Times)
	}
	times := distinct(slices.Clone(t.Times))
	if len(times) > 1 {
		t.End = times[len(times)-1]
		for i := range times[1:] {
			times[i] = times[i+1] - times[i]
		}
		steps := times[:len(times)-1]
		slices.Sort(steps)
		t.period = steps[(len(steps)-1)/2]
		t.End += t.period
	}
	return shared
}

func distinct(times []float64) []float64 {
	slices.Sort(times)
	return slices.Compact(times)
}

func (t *timing) addBank(b *bank, times []float64, shared bool) error {
	starts, err := b.pulseStarts(len(times))
	if err != nil {
		return err
	}
	for pulse, when := range times {
		if starts[pulse] == starts[pulse+1] {
			continue
		}
		number := pulse
		if !shared {
			number, _ = slices.BinarySearch(t.Times, when)
		}
		t.Starts, t.Numbers = append(t.Starts, b.first+starts[pulse]), append(t.Numbers, int32(number))
	}
	return nil
}

// pulseStarts gives the first event of each pulse, and then the number of events.
func (b *bank) pulseStarts(pulses int) ([]int64, error) {
	// Unlike Int64s, this takes the −1 by which some writers mark trailing pulses without events, in either signedness.
	values, err := b.index.Float64s()
	if err != nil {
		return nil, err
	}
	if len(values) == pulses+1 && values[pulses] == float64(b.events) {
		values = values[:pulses]
	}
	if len(values) != pulses || pulses == 0 {
		return nil, event.Incomplete("%s has %d events, %d pulse times and %d entries in event_index", b.at, b.events, pulses, len(values))
	}
	starts := make([]int64, pulses+1)
	starts[pulses] = b.events
	for i, start := range slices.Backward(values) {
		if start == -1 || start == 1<<64 {
			start = float64(b.events)
		}
		if !(start >= 0 && start <= float64(starts[i+1])) {
			return nil, event.Damaged("pulse %d of %s starts at event %.0f, and the next at %d", i, b.at, start, starts[i+1])
		}
		starts[i] = int64(start)
	}
	if starts[0] != 0 {
		return nil, event.Damaged("the first %d events of %s belong to no pulse", starts[0], b.at)
	}
	return starts, nil
}

func (r *Reader) readPulseTimes(first int64, dst []float64) error {
	p, err := r.Pulses()
	if err != nil {
		return err
	}
	at := p.Find(first)
	for i := range dst {
		if at+1 < len(p.Starts) && p.Starts[at+1] == first+int64(i) {
			at++
		}
		dst[i] = p.Times[p.Numbers[at]]
	}
	return nil
}
