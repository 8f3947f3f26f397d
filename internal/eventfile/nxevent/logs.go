package nxevent

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// series is the two fields of a log. A bank's field with a value per pulse has event_time_zero for its time.
type series struct{ time, value *hdf5.Dataset }

// seriesAt gives the log that a group is or wraps, as ISIS wraps value_log. Its value is nil if there is none.
func seriesAt(g *hdf5.Group, at string) (series, error) {
	for _, inner := range []string{"value_log", "."} {
		time, timeErr := field(g, path.Join(at, inner, "time"))
		value, valueErr := field(g, path.Join(at, inner, "value"))
		if err := cmp.Or(timeErr, valueErr); err != nil {
			return series{}, err
		}
		if time != nil && value != nil {
			return series{time, value}, nil
		}
	}
	return series{}, nil
}

// findLog takes a path, or a name, preferring the right letter case.
func (r *Reader) findLog(name string) (series, error) {
	var broken error
	for _, from := range []*hdf5.Group{r.entry, r.file.Root()} {
		s, err := seriesAt(from, strings.TrimSuffix(name, "/value"))
		if s.value != nil {
			return s, nil
		}
		broken = cmp.Or(broken, err)
	}
	b := r.banks[r.telling()[0]]
	value, err := field(b.Group, name)
	if value != nil && b.zero != nil && value.Len() == b.zero.Len() {
		return series{b.zero, value}, nil
	}
	s, searchErr := r.searchLog(name)
	if s.value != nil {
		return s, nil
	}
	return s, cmp.Or(broken, err, searchErr)
}

func (r *Reader) searchLog(name string) (series, error) {
	logs, err := r.logGroups()
	if err != nil {
		return series{}, err
	}
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		found := preferReadable(slices.DeleteFunc(slices.Clone(logs), func(n node) bool { return !equal(n.name(), name) }))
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

// preferReadable leaves out broken logs, unless all are.
func preferReadable(logs []node) []node {
	readable := slices.DeleteFunc(slices.Clone(logs), func(n node) bool {
		_, err := seriesAt(n.Group, ".")
		return err != nil
	})
	if len(readable) > 0 {
		return readable
	}
	return logs
}

// logGroups includes those that cannot be read, so that asking for one tells why.
func (r *Reader) logGroups() (logs []node, err error) {
	nodes, err := r.nodes()
	for _, n := range nodes {
		if s, broken := seriesAt(n.Group, "."); (s.value != nil || broken != nil) && n.name() != "value_log" {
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
