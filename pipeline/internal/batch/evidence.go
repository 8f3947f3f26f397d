package batch

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"jobrunner/internal/flow"
	"jobrunner/internal/parallel"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
)

// evidence is the raw files that a job has touched, table by table,
// so that a table's bytes do not depend on which other tables were made with it.
type evidence struct {
	mu      sync.Mutex
	seen    map[sighting]func() provenance.File
	files   map[*product]map[sighting]bool // true if the table's metadata list it
	partial map[*product][]string
}

// sighting is a file, or an entry of one as a product's load stages see it.
type sighting struct {
	path, entry string
	by          *product
}

func newEvidence() *evidence {
	return &evidence{seen: map[sighting]func() provenance.File{}, files: map[*product]map[sighting]bool{}, partial: map[*product][]string{}}
}

// touch notes a file as it is now, for a job or reference with the given input.
func (e *evidence) touch(products []*product, input flow.Input, path string, listed bool) {
	for _, p := range products {
		s := sighting{path: filepath.Clean(path)}
		if input.Entry != "" && s.path == input.Paths[0] && len(p.fingerprinters()) > 0 {
			s.entry, s.by = input.Entry, p
		}
		e.note(p, s, listed)()
	}
}

func (e *evidence) note(p *product, s sighting, listed bool) func() provenance.File {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.files[p] == nil {
		e.files[p] = map[sighting]bool{}
	}
	e.files[p][s] = e.files[p][s] || listed
	if e.seen[s] == nil {
		e.seen[s] = sync.OnceValue(func() provenance.File {
			file := provenance.File{Source: pipefile.Source(p.origin.Root, s.path), Stamp: provenance.Stat(s.path), Entry: s.entry}
			if !file.Folder {
				file.Sample, _ = s.sample() // the load stage will say what is wrong with the file
			}
			return file
		})
	}
	return e.seen[s]
}

func (s sighting) sample() (string, error) { return s.by.sample(s.path, s.entry) }

// touchInput notes all the files of an input, several at once since a series may have thousands.
func (e *evidence) touchInput(products []*product, input flow.Input) {
	parallel.Among(surveyors, len(input.Paths), func(i int) { e.touch(products, input, input.Paths[i], true) })
}

func (e *evidence) lacks(products []*product, what string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range products {
		e.partial[p] = append(e.partial[p], strings.ReplaceAll(what, strings.TrimSuffix(p.origin.Root, "/")+"/", ""))
	}
}

// of gives a product's files in order: all, or only those for its table's metadata.
func (e *evidence) of(p *product, all bool) (files []provenance.File, partial []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for s, listed := range e.files[p] {
		if listed || all {
			files = append(files, e.seen[s]())
		}
	}
	slices.SortFunc(files, func(a, b provenance.File) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Entry, b.Entry))
	})
	return files, slices.Clone(e.partial[p])
}

// all gives every file, with its path as its Source.
func (e *evidence) all() (files []provenance.File) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for s, found := range e.seen {
		file := found()
		file.Source = s.path
		files = append(files, file)
	}
	return files
}

// verify fails if a file is not as it was when it was touched. Here even the slightest move of a stamp counts,
// since a file that is being filled may keep its size and its ends.
func (e *evidence) verify() error {
	e.mu.Lock()
	seen := maps.Clone(e.seen)
	e.mu.Unlock()
	var changed []string
	for s, found := range seen {
		file, now := found(), provenance.Stat(s.path)
		if now != file.Stamp && !file.Folder && (s.entry == "" || file.Fate(now, s.sample) != provenance.Shifted) {
			changed = append(changed, file.Source)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	slices.Sort(changed)
	return flow.Incomplete{Cause: fmt.Errorf("%s changed while the job read it; run again when the scan has ended", shortList(slices.Compact(changed)))}
}
