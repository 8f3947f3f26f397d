package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// chargeLogs are where SNS, ISIS, ESS and plain NeXus files keep the charge of each pulse.
var chargeLogs = []string{
	"DASlogs/proton_charge", "framelog/proton_charge", "neutron_prod_info/pulse_charge", "instrument/source/pulse_charge",
	"proton_charge", "instrument/source/proton_charge",
}

// series is the two fields of a log. A bank's field with a value per pulse has event_time_zero for its time.
type series struct{ time, value *hdf5.Dataset }

// seriesAt gives the log that a group is or wraps, as ISIS wraps value_log. Its value is nil if there is none.
func seriesAt(g *hdf5.Group, at string) (series, error) {
	for _, inner := range []string{"value_log", "."} {
		time, timeErr := field(g, path.Join(at, inner, "time"))
		value, valueErr := field(g, path.Join(at, inner, "value"))
		if err := cmp.Or(timeErr, valueErr); err != nil || time != nil && value != nil {
			return series{time, value}, err
		}
	}
	return series{}, nil
}

// findLog takes a path, or a name, preferring the right letter case.
func (r *Reader) findLog(name string) (series, error) {
	for _, from := range []*hdf5.Group{r.entry, r.file.Root()} {
		if s, _ := seriesAt(from, strings.TrimSuffix(name, "/value")); s.value != nil {
			return s, nil
		}
	}
	b := r.banks[r.telling()[0]]
	if value, _ := field(b.Group, name); value != nil && b.zero != nil && value.Len() == b.zero.Len() {
		return series{b.zero, value}, nil
	}
	logs, err := r.logGroups()
	if err != nil {
		return series{}, err
	}
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		found := slices.DeleteFunc(slices.Clone(logs), func(n node) bool { return !equal(n.name(), name) })
		if len(found) == 1 {
			return seriesAt(found[0].Group, ".")
		} else if len(found) > 1 {
			return series{}, fmt.Errorf("several logs are named %s; give one of their paths: %s", name, listPaths(found))
		}
	}
	alike := slices.DeleteFunc(slices.Clone(logs), func(n node) bool { return !strings.Contains(strings.ToLower(n.at), strings.ToLower(name)) })
	if len(alike) > 0 {
		return series{}, event.Absent("it has no log %q; those with a like name are %s", name, listPaths(alike))
	}
	return series{}, event.Absent("it has no log %q; its logs are: %s", name, listPaths(logs))
}

func (r *Reader) logGroups() (logs []node, err error) {
	nodes, err := r.nodes()
	for _, n := range nodes {
		if s, _ := seriesAt(n.Group, "."); s.value != nil && n.name() != "value_log" {
			logs = append(logs, n)
		}
	}
	return logs, err
}

// readLog keeps the order of the file.
func (r *Reader) readLog(s series) (*event.Log, error) {
	t, err := r.timing()
	if err != nil {
		return nil, err
	}
	log := &event.Log{Path: strings.TrimSuffix(s.value.Path(), "/value")}
	if s.value.Type() == dtype.Invalid {
		return nil, fmt.Errorf("the log %s does not hold numbers", log.Path)
	}
	if s.value.Len() != s.time.Len() {
		return nil, fmt.Errorf("the log %s has %d values for %d times, and should have one for each", log.Path, s.value.Len(), s.time.Len())
	}
	times, err := r.readStamps(s.time)
	if err != nil {
		return nil, err
	}
	log.Times = times.since(t.zero)
	if log.Unit, err = r.unit(s.value); err != nil {
		return nil, err
	}
	log.Values, err = s.value.Float64s()
	return log, err
}

// Log reads a log by its name or path.
func (r *Reader) Log(name string) (*event.Log, error) {
	s, err := r.findLog(name)
	if err != nil {
		return nil, err
	}
	stored, err := r.readLog(s)
	if err != nil {
		return nil, err
	}
	log := &event.Log{Path: stored.Path, Unit: stored.Unit}
	for _, i := range inOrder(stored.Times) {
		log.Times, log.Values = append(log.Times, stored.Times[i]), append(log.Values, stored.Values[i])
	}
	return log, nil
}

// inOrder gives the indexes that sort times, keeping equal ones as they are.
func inOrder(times []float64) []int {
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	return order
}

func (r *Reader) findCharge() (series, error) {
	if r.options.Charge != "" {
		s, err := r.findLog(r.options.Charge)
		if err != nil { // not an ErrAbsent, since it was asked for
			return s, fmt.Errorf("`charge`: %s", err.Error())
		}
		return s, nil
	}
	for _, at := range chargeLogs {
		if s, _ := seriesAt(r.entry, at); s.value != nil {
			return s, nil
		}
	}
	logs, err := r.logGroups()
	if err != nil {
		return series{}, err
	}
	// ISIS's runlog has a running total under the same name.
	if i := slices.IndexFunc(logs, func(n node) bool { return n.name() == "proton_charge" && n.parent.name() != "runlog" }); i >= 0 {
		return seriesAt(logs[i].Group, ".")
	}
	return series{}, event.Absent("it has no log of proton charge; if that goes by another name, give it in the field `charge` of load_events")
}

// Charge reads the proton charge of each pulse. A log with as many values as there are pulses is taken in its order.
func (r *Reader) Charge() (*event.Charge, error) {
	t, err := r.timing()
	if err != nil {
		return nil, err
	}
	s, err := r.findCharge()
	if err != nil {
		return nil, err
	}
	charge := &event.Charge{}
	if charge.Unit, err = r.unit(s.value); err != nil {
		return nil, err
	}
	if s.value.Len() == len(t.Times) {
		charge.PerPulse, err = s.value.Float64s()
		return charge, err
	}
	log, err := r.readLog(s)
	if err != nil {
		return nil, err
	}
	charge.PerPulse, err = t.spread(log)
	return charge, err
}

// spread gives each reading within the run to the nearest pulse. So the total is kept when banks skip pulses without events.
func (t *timing) spread(log *event.Log) ([]float64, error) {
	if len(t.Times) == 0 {
		return nil, nil
	}
	order := inOrder(t.Times)
	order = slices.CompactFunc(order, func(a, b int) bool { return t.Times[a] == t.Times[b] })
	charges, served := make([]float64, len(t.Times)), make([]bool, len(t.Times))
	earliest, latest := t.Times[order[0]]-t.period/2, t.Times[order[len(order)-1]]+t.period/2
	for i, when := range log.Times {
		if when < earliest || when > latest {
			continue
		}
		at := sort.Search(len(order)-1, func(k int) bool { return t.Times[order[k]] >= when })
		if at > 0 && when-t.Times[order[at-1]] <= math.Abs(t.Times[order[at]]-when) {
			at--
		}
		charges[order[at]] += log.Values[i]
		served[order[at]] = true
	}
	// A few readings get lost at any facility; a log that misses more is not one of pulses.
	if lacking := len(slices.DeleteFunc(slices.Clone(order), func(pulse int) bool { return served[pulse] })); lacking > len(order)/100 {
		return nil, fmt.Errorf("the log %s has no charge for %d of the %d pulses; name a log with a value for each in the field `charge` of load_events",
			log.Path, lacking, len(order))
	}
	return charges, nil
}
