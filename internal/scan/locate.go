package scan

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
)

// A location is the datasets that hold a scan's frames, one after another.
type location struct {
	entry, group node
	parts        []node
	why          string
	dectris      bool // the parts are a master's numbered links
}

func (l location) String() string {
	if len(l.parts) > 1 {
		return fmt.Sprintf("%s to %s", l.parts[0], l.parts[len(l.parts)-1].name())
	}
	return l.parts[0].path
}

var (
	dectrisLink = regexp.MustCompile(`^data_\d+$`)
	calibration = regexp.MustCompile(`(?i)mask|flat_?field|countrate_correction|pixel_corners`)
)

// locate finds the frames of a file, or of one entry in it.
func locate(root node, entry string, o Options) (location, error) {
	switch {
	case o.Entries != "" && entry == "":
		names, err := root.names()
		wanted := strings.TrimSuffix("NXentry with "+o.EntriesWith, " with ")
		return location{}, cmp.Or(err, fmt.Errorf("entries: %q matches no %s of %s, which holds: %s", o.Entries, wanted, fileOf(root), list(names)))
	case o.Dataset != "":
		n := resolve(root, entry, o.Dataset)
		l, err := locateNamed(root, n)
		if err != nil && n.object == nil && entry != "" && !path.IsAbs(o.Dataset) {
			err = fmt.Errorf("%w; to leave out such entries, set entries_with to %s", err, o.Dataset)
		}
		return l, err
	case entry != "":
		n := root.at(entry)
		if n.err != nil {
			return location{}, n.err
		}
		found := searchEntry(n)
		if len(found) == 0 && n.at("instrument/detector/detectorSpecific/nimages").object == nil {
			return location{}, fmt.Errorf("found no frames in the entry %s of %s; to leave out such entries, "+
				"set entries_with to a path that only the others hold, such as their detector's", entry, fileOf(root))
		}
		return choose(root, found)
	}
	found, holders := searchEntries(root)
	if len(holders) > 1 {
		return location{}, fmt.Errorf("%s has frames in several entries (%s); set entries to a pattern such as \"*\" to make each a job, or name one dataset",
			fileOf(root), list(holders))
	}
	if len(found) == 0 {
		found = searchEntry(root)
	}
	return choose(root, found)
}

// searchEntries also names the entries that have frames of their own.
func searchEntries(root node) (found []location, holders []string) {
	seen := map[any]bool{}
	for _, entry := range entriesOf(root) {
		if own := unseen(seen, searchEntry(entry)); len(own) > 0 {
			found, holders = append(found, own...), append(holders, entry.name())
		}
	}
	return found, holders
}

func fileOf(n node) string { return n.object.Source().Path() }

// resolve follows a path that the user gave, which starts at the job's entry unless it is absolute.
func resolve(root node, entry, name string) node {
	if path.IsAbs(name) {
		return root.at(name)
	}
	return root.at(path.Join(entry, name))
}

func locateNamed(root, n node) (location, error) {
	if !n.broken() {
		if err := n.requireDataset(root); err != nil {
			return location{}, fmt.Errorf("dataset: %w", err)
		}
		if d := n.dataset(); !n.numeric() || len(d.Shape()) < 2 {
			return location{}, fmt.Errorf("dataset: %s holds %s of shape %v, and frames are numbers on at least two axes", d, d.Datatype(), d.Shape())
		}
	}
	entry, _, _ := strings.Cut(n.path[1:], "/")
	return location{entry: root.at(entry), group: root.at(path.Dir(n.path)), parts: []node{n}, why: "the dataset field names it"}, nil
}

// entriesOf lists the NXentry groups. Many writers leave out the class.
func entriesOf(root node) []node {
	return slices.DeleteFunc(root.children(), func(n node) bool { return !isEntry(n) })
}

func isEntry(n node) bool {
	return n.is("NXentry") || n.group() != nil && n.attribute("NX_class") == "" && strings.HasPrefix(n.name(), "entry")
}

// searchEntry gives the best candidates in an entry: what it points to, or else its plots and detectors, or else any image.
func searchEntry(entry node) []location {
	for _, group := range []node{defaultOf(entry), entry.at("data")} {
		if l, ok := searchData(entry, group); ok {
			return []location{l}
		}
	}
	var found []location
	for _, group := range slices.Concat(entry.members("NXdata"), detectorsOf(entry)) {
		if l, ok := searchData(entry, group); ok {
			found = append(found, l)
		}
	}
	if len(found) == 0 {
		found = searchAll(entry)
	}
	if stacks := slices.DeleteFunc(slices.Clone(found), isSingleImage); len(stacks) > 0 {
		found = stacks // beside a stack, two axes are spectra or a preview
	}
	return distinct(found)
}

func isSingleImage(l location) bool {
	return l.parts[0].dataset() != nil && len(l.parts[0].dataset().Shape()) == 2
}

// defaultOf follows the chain of default attributes.
func defaultOf(n node) node {
	const longest = 8
	for range longest {
		name := n.attribute("default")
		if name == "" {
			break
		}
		n = n.at(strings.TrimPrefix(name, n.path+"/"))
	}
	return n
}

// searchData looks in one NXdata or NXdetector group.
func searchData(entry, group node) (location, bool) {
	l := location{entry: entry, group: group}
	take := func(n node, why string) bool {
		l.parts, l.why = []node{n}, why
		return n.broken() || isImages(n)
	}
	if signal := group.attribute("signal"); signal != "" && take(group.at(signal), "the signal attribute of "+group.path+" names it") {
		return l, true
	}
	names, _ := group.names() // the search for data meets the same error
	if links := slices.DeleteFunc(names, func(name string) bool { return !dectrisLink.MatchString(name) }); len(links) > 0 {
		l.parts, l.why, l.dectris = nil, "a Dectris master numbers its data files so", true
		for _, name := range links {
			l.parts = append(l.parts, group.child(name))
		}
		if l.parts[0].broken() || isImages(l.parts[0]) {
			return l, true
		}
		l.dectris = false
	}
	if take(group.at("data"), "it is the data of "+group.path) {
		return l, true
	}
	for _, n := range group.children() {
		if flag, _ := n.numericAttribute("signal"); (flag == 1 || n.attribute("signal") == "1") && take(n, "its signal attribute is 1") {
			return l, true
		}
	}
	return l, false
}

func searchAll(entry node) []location {
	var found, broken []location
	entry.walk(func(group, n node) {
		l := location{entry: entry, group: group, parts: []node{n}, why: "no other dataset holds images"}
		switch {
		case calibration.MatchString(n.name()) || strings.Contains(n.path, "/detectorSpecific/"):
		case isImages(n):
			found = append(found, l)
		case n.broken() && !hdf5.IsNotFound(n.err):
			broken = append(broken, l)
		}
	})
	if len(found) == 0 {
		return broken
	}
	return found
}

func isImages(n node) bool {
	if !n.numeric() || n.attribute("interpretation") == "spectrum" {
		return false
	}
	shape := n.dataset().Shape()
	return len(shape) >= 2 && shape[len(shape)-1] > 1 && shape[len(shape)-2] > 1
}

// distinct drops the further names of a dataset.
func distinct(found []location) []location { return unseen(map[any]bool{}, found) }

func unseen(seen map[any]bool, found []location) []location {
	return slices.DeleteFunc(found, func(l location) bool {
		var key any = fmt.Sprint(l.parts[0].err)
		if object := l.parts[0].object; object != nil {
			key = object.ID()
		}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func choose(root node, found []location) (location, error) {
	switch len(found) {
	case 0:
		if images, ok, _ := root.at("entry/instrument/detector/detectorSpecific/nimages").number(); ok {
			return location{}, flow.Incomplete{Cause: fmt.Errorf("%s declares nimages %s, and links no data file", fileOf(root), number(images))}
		}
		return location{}, fmt.Errorf("found no frames in %s; jobrunner inspect lists its datasets, and dataset names one", fileOf(root))
	case 1:
		return found[0], nil
	}
	return location{}, fmt.Errorf("%s has several datasets of frames (%s); set dataset to one of them", fileOf(root), listOf(found, location.String))
}

func detectorsOf(entry node) []node {
	var detectors []node
	for _, child := range entry.children() {
		switch {
		case child.is("NXdetector"):
			detectors = append(detectors, child)
		case child.is("NXinstrument") || child.name() == "instrument":
			detectors = append(detectors, slices.DeleteFunc(child.children(), func(n node) bool {
				return !n.is("NXdetector") && (n.group() == nil || n.name() != "detector")
			})...)
		}
	}
	return detectors
}
