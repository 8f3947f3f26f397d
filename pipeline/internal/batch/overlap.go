package batch

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"jobrunner/internal/provenance"
)

// checkOverlap refuses a table whose making would move one of the run's own inputs to _old:
// with the whole folder if the recipe is new, or else as the file that a job replaces.
func (s *survey) checkOverlap(t *target, p *product) error {
	moves := t.Moves(t.recipe)
	finder := t.Finder(moves)
	for path := range s.inputs(t, moves) {
		entry, inside := finder.Entry(path)
		if !inside {
			continue
		}
		name, isTable := strings.CutSuffix(entry, p.format.Extension)
		if p.format.Folder {
			name, isTable = entry, true
		}
		if moves || isTable && slices.ContainsFunc(s.jobs, func(j *job) bool { return j.name == name }) {
			return fmt.Errorf("the table %s would displace %s, which this run reads; give the table another name, give another --output, or move that file out of %s/%[1]s",
				t.Name, path, s.Output)
		}
	}
	return nil
}

// inputs are the files that the run is known to read. With earlier, so are those that the table's jobs read last time,
// such as the data files behind a master and references.
func (s *survey) inputs(t *target, earlier bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		all := func(paths []string) bool {
			return !slices.ContainsFunc(paths, func(path string) bool { return !yield(path) })
		}
		if !all(s.files) || !all(slices.Sorted(maps.Keys(s.calibration))) {
			return
		}
		for _, j := range s.jobs {
			if !all(j.input.Paths) || earlier && !all(t.readBy(j)) {
				return
			}
		}
	}
}

func (t *target) readBy(j *job) (paths []string) {
	if state := t.State(j.name); state != nil {
		for _, file := range state.Files {
			paths = append(paths, provenance.Path(state.Origin.Root, file.Source))
		}
	}
	return paths
}
