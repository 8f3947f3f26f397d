package outdir

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/provenance"
	"jobrunner/internal/roll"
)

// smallJournal is the size up to which a run that has only glanced at a table merges its journals.
const smallJournal = 64 << 10

// Enrol adds the jobs that the survey found to have a state, and those that have left a temporary file.
func (t *Table) Enrol(stated, littering *roll.Roll) {
	stated.Join(roll.Of(maps.Keys(t.states)))
	littering.Join(roll.Of(maps.Keys(t.temps)))
}

// Glance is Survey for jobs that have no state and no temporary file, at a cost that does not grow with the folder.
// It tells nothing of other jobs. If one of these has a file after all, or the folder has another recipe, it is Survey.
func (f *Folder) Glance(name string, recipe provenance.Settings, jobs []string) (*Table, error) {
	t := f.table(name)
	if t.readRecipe() != nil || t.Recipe.Digest() != recipe.Digest() || slices.ContainsFunc(jobs, t.hasFileNow) {
		return f.Survey(name)
	}
	t.columns.names, t.glanced = t.readColumns(), true
	if entries, _ := os.ReadDir(t.stateDir); len(slices.DeleteFunc(entries, isLarge)) > maxJournals { // without a merge, nothing is lost
		if err := t.readJournals(); err != nil {
			return nil, err
		}
	}
	f.tables = append(f.tables, t)
	return t, nil
}

func isLarge(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Size() > smallJournal
}

func (t *Table) hasFileNow(job string) bool {
	path := filepath.Join(t.dir, job)
	for _, format := range formats {
		if !format.Folder && exists(path+format.Extension) {
			return true
		}
	}
	return exists(path)
}

// Audit calls visit with each state of a table, outdated ones too, and the path of the table's file if it has this extension.
// It holds one at a time, and may give one twice.
func (f *Folder) Audit(name, extension string, visit func(state *State, path string)) error {
	t := f.table(name)
	return t.eachJournal(func() {}, func(path string, _ bool) error {
		return eachState(path, func(state *State) { visit(state, t.dir+"/"+state.Job.Name+extension) })
	})
}
