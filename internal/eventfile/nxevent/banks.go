package nxevent

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
)

// bank is one NXevent_data group. Any field but offset may be nil.
type bank struct {
	node
	first, events           int64
	id, offset, index, zero *hdf5.Dataset
}

// setAside matches the banks that the facilities' own software leaves out of a run's events.
var setAside = regexp.MustCompile(`(?i)monitor|(^|_)(error|unmapped)(_|$)`)

func (r *Reader) openBanks() error {
	groups, err := r.chooseGroups()
	if err != nil {
		return err
	}
	var first int64
	r.starts = []int64{0}
	seen := map[hdf5.ID]bool{}
	for _, group := range groups {
		b, err := openBank(group, first)
		if err != nil {
			return err
		}
		if !seen[b.offset.ID()] { // two groups may link the same events
			seen[b.offset.ID()], first = true, first+b.events
			r.banks, r.starts = append(r.banks, b), append(r.starts, first)
		}
		if first < 0 {
			return event.Damaged("its banks declare impossibly many events")
		}
	}
	if r.entry = r.file.Root(); entryOf(groups[0]) != "" {
		r.entry, err = r.file.Group("/" + entryOf(groups[0]))
	}
	return err
}

// entryOf names the top-level group that holds a bank, if one does.
func entryOf(n node) string {
	if entry, _, nested := strings.Cut(strings.TrimPrefix(n.at, "/"), "/"); nested {
		return entry
	}
	return ""
}

// mayHoldDetectors spares a search the logs, which are most of a file's groups.
func mayHoldDetectors(n node) bool {
	return n.class != "NXlog" && n.class != "NXevent_data" && n.name() != "DASlogs"
}

// findGroups lists the NXevent_data groups, bank2 before bank10, and the monitors that hold events themselves.
func (r *Reader) findGroups() (banks, monitors []node, err error) {
	nodes, err := walk(r.file.Root(), mayHoldDetectors, true)
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Or(len(a.at)-len(b.at), strings.Compare(a.at, b.at)) })
	monitors = slices.DeleteFunc(ofClass(nodes, "NXmonitor"), func(n node) bool {
		times, _ := field(n.Group, "event_time_offset", "event_time_of_flight")
		return times == nil
	})
	return ofClass(nodes, "NXevent_data"), monitors, err
}

func (r *Reader) chooseGroups() (chosen []node, err error) {
	if len(r.options.Groups) == 0 {
		return r.defaultGroups()
	}
	for _, name := range r.options.Groups {
		named, err := r.namedGroups(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, named...)
	}
	return chosen, nil
}

func (r *Reader) defaultGroups() ([]node, error) {
	all, monitors, err := r.findGroups()
	if err != nil {
		return nil, err
	}
	if len(all)+len(monitors) == 0 {
		return nil, errors.New("it has no NXevent_data group; if its events are in a group of another class, name that in `groups`")
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(n node) bool { return n.parent.class == "NXmonitor" || setAside.MatchString(n.name()) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("it has only monitors and rejected events; to read those, name them in `groups`: %s", listPaths(append(all, monitors...)))
	}
	if slices.ContainsFunc(chosen, func(n node) bool { return entryOf(n) != entryOf(chosen[0]) }) {
		return nil, fmt.Errorf("it has events in several entries; choose with `groups` among %s", listPaths(chosen))
	}
	return chosen, nil
}

func (r *Reader) namedGroups(name string) ([]node, error) {
	at := path.Join("/", name)
	group, err := r.file.Group(at)
	if !hdf5.IsNotFound(err) {
		return []node{{Group: group, at: at}}, err
	}
	all, monitors, err := r.findGroups()
	if err != nil {
		return nil, err
	}
	matches := func(pattern, name string) bool { ok, _ := path.Match(pattern, name); return ok }
	for _, groups := range [][]node{all, monitors} { // so that a wide pattern adds no monitor to the banks
		chosen := slices.DeleteFunc(slices.Clone(groups), func(n node) bool {
			return !matches(at, n.at) && !matches(name, n.name()) && !matches(name, n.parent.name())
		})
		if len(chosen) > 0 {
			return chosen, nil
		}
	}
	return nil, fmt.Errorf("`groups` names %s, but its groups of events are: %s", name, listPaths(append(all, monitors...)))
}

func listPaths(nodes []node) string {
	const most = 12
	var paths []string
	for _, n := range nodes[:min(len(nodes), most)] {
		paths = append(paths, n.at)
	}
	if len(nodes) > most {
		paths = append(paths, fmt.Sprintf("and %d more", len(nodes)-most))
	}
	return cmp.Or(strings.Join(paths, ", "), "none")
}

func openBank(group node, first int64) (*bank, error) {
	b := &bank{node: group, first: first}
	var errs [4]error
	// The second names are those of SNS files before 2012.
	b.id, errs[0] = field(b.Group, "event_id", "event_pixel_id")
	b.offset, errs[1] = field(b.Group, "event_time_offset", "event_time_of_flight")
	b.index, errs[2] = field(b.Group, "event_index")
	b.zero, errs[3] = field(b.Group, "event_time_zero", "pulse_time")
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if b.offset == nil {
		return nil, fmt.Errorf("%s has no event_time_offset; choose the groups that hold events with `groups`", b.at)
	}
	for _, data := range []*hdf5.Dataset{b.id, b.offset, b.index, b.zero} {
		if data != nil && !isList(data) {
			return nil, event.Damaged("%s is not a list of numbers", data.Path())
		}
	}
	b.events = int64(b.offset.Len())
	return b, b.check()
}

func isList(data *hdf5.Dataset) bool { return len(data.Shape()) == 1 && data.Type() != dtype.Invalid }

// check finds the signs of a run that was not written to its end.
func (b *bank) check() error {
	if b.id != nil && b.id.Len() != b.offset.Len() {
		return event.Incomplete("%s has %d pixel ids but %d times", b.at, b.id.Len(), b.offset.Len())
	}
	if b.index == nil || b.index.Len() == 0 {
		return nil
	}
	raw, last := make([]byte, 8), make([]int64, 1)
	if err := b.index.Read([]int{b.index.Len() - 1}, []int{1}, raw); err != nil {
		return err
	}
	if dtype.Convert(last, raw, b.index.Type()); last[0] > b.events {
		return event.Incomplete("%s has %d events, but its last pulse starts at event %d", b.at, b.events, last[0])
	}
	return nil
}
