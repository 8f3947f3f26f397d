package scan

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
			inputs = append(inputs, splitEntries(files, o.Entries)...)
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

func splitEntries(input flow.Input, pattern string) []flow.Input {
	file, err := hdf5.Open(input.Paths[0])
	if err != nil {
		return []flow.Input{input}
	}
	defer func() { _ = file.Close() }() // it was only read
	var inputs []flow.Input
	for _, entry := range matchingEntries(rootOf(file), pattern) {
		inputs = append(inputs, flow.Input{Paths: input.Paths, Stem: input.Stem, Entry: entry})
	}
	if inputs == nil {
		return []flow.Input{input}
	}
	return inputs
}

// matchingEntries includes links that lead nowhere, so that their jobs report them.
func matchingEntries(root node, pattern string) []string {
	names, _ := root.names() // the job of the whole file reports the error
	return slices.DeleteFunc(names, func(name string) bool {
		if matches, _ := path.Match(strings.Trim(pattern, "/"), name); !matches {
			return true
		}
		n := root.child(name)
		return !n.broken() && !n.is("NXentry") && (n.group() == nil || n.attribute("NX_class") != "")
	})
}

// How likely an HDF5 file is, by its name, to link others.
const (
	notHDF5 = iota
	numberedFile
	plainFile
	nexusFile
	masterFile
)

func standing(path string) int {
	extension := strings.ToLower(filepath.Ext(path))
	switch stem := WithoutExtension(path); {
	case !slices.Contains([]string{".h5", ".hdf5", ".hdf", ".nxs", ".nx", ".nx5", ".cxi"}, extension):
		return notHDF5
	case strings.HasSuffix(stem, "_master"):
		return masterFile
	case strings.HasPrefix(extension, ".nx"):
		return nexusFile
	case strings.TrimRight(stem, "0123456789") == stem:
		return plainFile
	}
	return numberedFile
}

// ownedFiles finds the matched files that hold another's frames. Dectris's names tell without opening anything.
func ownedFiles(paths []string, o Options) map[string]bool {
	owned, heads := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		if standing(path) >= nexusFile {
			heads[single(path).Stem] = true
		}
	}
	var rest []string
	for _, path := range paths {
		if standing(path) == notHDF5 {
			continue
		}
		stem := WithoutExtension(path)
		head, isData := strings.CutSuffix(strings.TrimRight(stem, "0123456789"), "_data_")
		if !isData {
			head, isData = strings.CutSuffix(stem, "_meta")
		}
		if owned[path] = isData && heads[head]; !owned[path] {
			rest = append(rest, path)
		}
	}
	for _, path := range possibleOwners(rest) {
		if !owned[path] {
			maps.Copy(owned, linkedFiles(path, o))
		}
	}
	return owned
}

// possibleOwners are the files worth opening: those that have a lesser file beside them, one below them,
// or one whose name goes on from theirs. A folder of like scans has none.
func possibleOwners(paths []string) []string {
	least, above, extended := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		rank, dir, stem := standing(path), filepath.Dir(path), WithoutExtension(path)
		least[dir] = min(rank, cmp.Or(least[dir], rank))
		if rank == masterFile {
			continue
		}
		for i := len(dir); i < len(stem); i++ {
			if stem[i] == '_' || stem[i] == '-' {
				extended[stem[:i]] = true
			}
		}
		for parent := filepath.Dir(dir); !above[parent]; parent = filepath.Dir(parent) {
			above[parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		dir := filepath.Dir(path)
		return standing(path) == least[dir] && !above[dir] && !extended[WithoutExtension(path)]
	})
}

// linkedFiles are the other files from which the jobs of a file would take their frames.
func linkedFiles(path string, o Options) map[string]bool {
	file, err := hdf5.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	root, entries, linked := rootOf(file), []string{""}, map[string]bool{}
	if o.Entries != "" {
		entries = matchingEntries(root, o.Entries)
	}
	for _, entry := range entries {
		found, _ := locate(root, entry, o) // the job reports the error
		for _, part := range found.parts {
			eachSource(part.dataset(), part.err, func(file string) { linked[file] = true })
		}
	}
	delete(linked, path)
	return linked
}

// eachSource visits the file of a dataset, or of the failure to open it, and those of its virtual sources.
func eachSource(d *hdf5.Dataset, err error, visit func(file string)) {
	if d == nil {
		if why, ok := absenceOf(err); ok {
			visit(why.file)
		}
		return
	}
	visit(d.Source().Path())
	mappings := d.Mappings()
	for i := range mappings {
		source, err := mappings[i].Open()
		eachSource(source, err, visit)
	}
}
