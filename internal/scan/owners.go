package scan

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/hdf5"
)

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
		head, isData := masterStem(WithoutExtension(path))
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

// masterStem is the stem of the master that a Dectris data or meta file belongs to. Any other stem stays as it is.
func masterStem(stem string) (string, bool) {
	if head, isData := strings.CutSuffix(strings.TrimRight(stem, "0123456789"), "_data_"); isData {
		return head, true
	}
	return strings.CutSuffix(stem, "_meta")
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
		entries = matchingEntries(root, o)
	}
	for _, entry := range entries {
		found, _ := locate(root, entry, o) // the job reports the error
		for _, part := range found.parts {
			eachSource(part.dataset(), part.err, map[hdf5.ID]bool{}, func(file string) { linked[file] = true })
		}
	}
	delete(linked, path)
	return linked
}

// eachSource visits the file of a dataset, or of the failure to open it, and those of its virtual sources.
func eachSource(d *hdf5.Dataset, err error, seen map[hdf5.ID]bool, visit func(file string)) {
	if d == nil {
		if why, ok := absenceOf(err); ok {
			visit(why.file)
		}
		return
	}
	if seen[d.ID()] {
		return
	}
	seen[d.ID()] = true
	visit(d.Source().Path())
	mappings := d.Mappings()
	for i := range mappings {
		source, err := mappings[i].Open()
		eachSource(source, err, seen, visit)
	}
}
