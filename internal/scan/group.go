package scan

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
)

// Group turns matched files, in natural order, into jobs. A file that cannot be read becomes a job, which says why.
func Group(paths []string, o Options) []flow.Input {
	owned := ownedFiles(paths, o)
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return owned[path] })
	var inputs []flow.Input
	for _, files := range gatherSeries(paths, o) {
		if o.Entries != "" && len(files.Paths) == 1 {
			inputs = append(inputs, splitEntries(files, o)...)
		} else {
			inputs = append(inputs, files)
		}
	}
	return inputs
}

// WithoutExtension is the path without its extension. It also drops a .gz or .bz2 that follows the extension.
func WithoutExtension(path string) string {
	if wrapper := strings.ToLower(filepath.Ext(path)); wrapper == ".gz" || wrapper == ".bz2" {
		path = path[:len(path)-len(wrapper)]
	}
	if stem := strings.TrimSuffix(path, filepath.Ext(path)); !strings.HasSuffix(stem, "/") {
		return stem
	}
	return path
}

func single(path string) flow.Input {
	stem := WithoutExtension(path)
	if short := strings.TrimSuffix(stem, "_master"); !strings.HasSuffix(short, "/") {
		stem = short
	}
	return flow.Input{Paths: []string{path}, Stem: stem}
}

// gatherSeries puts each series in the place of its first file.
func gatherSeries(paths []string, o Options) []flow.Input {
	var groups [][]string
	groupOf, taken := map[[2]string]int{}, map[string]bool{}
	for _, path := range paths {
		m, numbered := parseMember(path)
		key := [2]string{m.prefix, strings.ToLower(m.extension)}
		if i, known := groupOf[key]; known {
			groups[i] = append(groups[i], path)
			continue
		}
		if numbered && !o.NoSeries {
			groupOf[key] = len(groups)
		}
		groups, taken[single(path).Stem] = append(groups, []string{path}), true
	}
	var inputs []flow.Input
	for _, files := range groups {
		m, numbered := parseMember(files[0])
		stem := strings.TrimRight(m.prefix, "_-. ")
		// A padded number shows a series even before its second file arrives; the 6 of LaB6.cbf does not.
		begun := numbered && !o.NoSeries && len(m.digits) > 1 && m.digits[0] == '0' && !taken[stem]
		if (len(files) > 1 || begun) && holdsOneFrame(files, m) {
			inputs = append(inputs, flow.Input{Paths: files, Stem: stem})
			continue
		}
		for _, path := range files {
			inputs = append(inputs, single(path))
		}
	}
	return inputs
}

// holdsOneFrame opens the first of some numbered files, if their format often holds many.
func holdsOneFrame(files []string, first member) bool {
	if strings.EqualFold(first.extension, ".cbf") || len(files) == 1 && first.wrapper != "" {
		return true
	}
	file, err := imagefile.Options{AllowPartial: true}.Open(files[0])
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }() // it was only read
	return file.Frames <= 1
}

func splitEntries(input flow.Input, o Options) []flow.Input {
	file, err := hdf5.Open(input.Paths[0])
	if err != nil {
		return []flow.Input{input}
	}
	defer func() { _ = file.Close() }() // it was only read
	var inputs []flow.Input
	for _, entry := range matchingEntries(rootOf(file), o) {
		inputs = append(inputs, flow.Input{Paths: input.Paths, Stem: input.Stem, Entry: entry})
	}
	if inputs == nil {
		return []flow.Input{input}
	}
	return inputs
}

// matchingEntries includes links that lead nowhere, so that their jobs report them.
func matchingEntries(root node, o Options) []string {
	names, _ := root.names() // the job of the whole file reports the error
	return slices.DeleteFunc(names, func(name string) bool {
		if pattern := strings.Trim(o.Entries, "/"); name != pattern && !doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
		n := root.child(name)
		if held := n.at(o.EntriesWith); held.object == nil && !held.broken() {
			return true
		}
		return !n.broken() && !n.is("NXentry") && (n.group() == nil || n.attribute("NX_class") != "")
	})
}
