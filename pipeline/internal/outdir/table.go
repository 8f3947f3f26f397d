package outdir

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/disk"
	"jobrunner/internal/provenance"
	"jobrunner/internal/table"
)

const (
	recipeFile = "recipe.json"
	tempEnding = ".tmp"
)

// Table is one table's folder, with its state in _state/<table>. What it tells is as the survey found it.
type Table struct {
	Name string
	// Recipe is the settings that the folder's files share. It is nil if nothing tells.
	Recipe provenance.Settings

	folder        *Folder
	dir, stateDir string
	stateFound    bool
	glanced       bool              // it has no files, and at most the states of the small journals
	marked        bool              // the state folder names the recipe
	files         map[string]string // by job
	states        map[string]*State
	mergeable     []string // journals that no run writes to
	entries       int      // in all journals, outdated ones too

	claimed   string // the digest of this run's recipe
	claimText atomic.Pointer[[]byte]
	journal   journal
	columns   columns

	mu    sync.Mutex
	temps map[string][]string // by job
}

// Survey reads what the folder holds of a table. It changes nothing.
func (f *Folder) Survey(name string) (*Table, error) {
	t := f.table(name)
	var group errgroup.Group
	group.Go(t.readJournals)
	// A run names its recipe before it adds a file, so this order never finds its files without the recipe.
	if err := cmp.Or(t.list(), t.readRecipe(), group.Wait()); err != nil {
		return nil, err
	}
	t.columns.names = t.readColumns()
	if !t.marked && len(t.files) > 0 {
		t.learnFrom(filepath.Join(t.dir, t.files[t.Jobs()[0]]))
	}
	f.tables = append(f.tables, t)
	return t, nil
}

func (f *Folder) table(name string) *Table {
	t := &Table{Name: name, folder: f, dir: filepath.Join(f.path, name), stateDir: filepath.Join(f.path, stateFolder, name)}
	t.stateFound = exists(t.stateDir)
	return t
}

func (t *Table) list() error {
	dir, err := os.Open(t.dir)
	if err != nil {
		return unlessAbsent(err)
	}
	entries, err := dir.ReadDir(-1)
	t.files, t.temps = make(map[string]string, len(entries)), map[string][]string{}
	for _, entry := range entries {
		if job, ok := tempJob(entry.Name()); ok {
			t.temps[job] = append(t.temps[job], entry.Name())
		} else if job, ok := tableJob(entry); ok {
			t.files[job] = entry.Name()
		}
	}
	return cmp.Or(err, dir.Close())
}

func tempName(job string) string { return "." + job + "." + randomText() + tempEnding }

func tempJob(name string) (job string, ok bool) {
	if !strings.HasSuffix(name, tempEnding) { // spares the pattern a folder of 100,000 tables
		return "", false
	}
	match := tempPattern.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return match[1], true
}

var formats = table.Formats()

// tableJob is the job whose table an entry is. Notes and plots that users leave in the folder are nobody's.
func tableJob(entry fs.DirEntry) (job string, ok bool) {
	if entry.IsDir() {
		return entry.Name(), !strings.HasPrefix(entry.Name(), ".")
	}
	for _, format := range formats {
		if job, ok := strings.CutSuffix(entry.Name(), format.Extension); ok && !format.Folder {
			return job, true
		}
	}
	return "", false
}

func (t *Table) readRecipe() (err error) {
	t.Recipe, err = t.marker()
	t.marked = t.Recipe != nil
	return err
}

// marker is the recipe that the state folder names now. A damaged one is as good as none.
func (t *Table) marker() (recipe provenance.Settings, err error) {
	err = disk.ReadJSON(filepath.Join(t.stateDir, recipeFile), &recipe)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, unlessAbsent(err)
	}
	return recipe, nil
}

// learnFrom takes the recipe and columns from a table file, if it tells them, for a folder that has lost its state.
func (t *Table) learnFrom(path string) {
	if made, err := provenance.Read(path); err == nil {
		t.Recipe = made.Recipe.Settings.Shared()
	}
	if reader, err := table.Open(path); err == nil {
		t.columns.names = columnNames(reader.Schema())
		_ = reader.Close() // it was only read
	}
}

// Jobs lists the jobs that have a file.
func (t *Table) Jobs() []string { return slices.Sorted(maps.Keys(t.files)) }

// Stateless gives the names of the files that have no state, by job.
func (t *Table) Stateless() map[string]string {
	names := map[string]string{}
	for job, name := range t.files {
		if t.states[job] == nil {
			names[job] = name
		}
	}
	return names
}

// Has reports whether the job has a file.
func (t *Table) Has(job string) bool { return t.files[job] != "" }

// Path is that of the job's file, if it has one.
func (t *Table) Path(job string) string { return t.dir + "/" + t.files[job] }

// State is the job's latest state, or nil.
func (t *Table) State(job string) *State { return t.states[job] }

// Displace moves the job's file to _old.
func (t *Table) Displace(job string) error {
	if err := t.checkClaim(); err != nil || !t.Has(job) {
		return err
	}
	return t.folder.displace(t.Path(job))
}

// Sweep removes the job's temporary files that the survey found. A run that is still writing one starts that job again.
func (t *Table) Sweep(job string) error {
	t.mu.Lock()
	names := t.temps[job]
	delete(t.temps, job)
	t.mu.Unlock()
	for _, name := range names {
		// A folder is renamed first, so that its writer cannot commit what is left of it halfway.
		doomed := filepath.Join(t.dir, tempName(job))
		if err := cmp.Or(unlessAbsent(t.folder.fs.Rename(filepath.Join(t.dir, name), doomed)), t.folder.fs.RemoveAll(doomed)); err != nil {
			return err
		}
	}
	return nil
}
