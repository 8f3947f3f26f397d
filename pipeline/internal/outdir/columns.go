package outdir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/disk"
	"jobrunner/internal/table"
)

const (
	columnsFolder = "columns"
	columnsFile   = "columns.json"
)

// columns keeps a folder to one schema.
type columns struct {
	mu      sync.Mutex
	names   []string
	drafts  int  // that have been admitted with them, and not discarded
	settled bool // every run can see them
	outworn bool // those on disk are of files that have gone
}

// columnNames is sorted because readers match columns by name, and the order of a pipeline's keys must not matter.
func columnNames(schema *arrow.Schema) (names []string) {
	for _, field := range schema.Fields() {
		kind := table.TypeName(field.Type)
		if unit, ok := field.Metadata.GetValue(table.UnitKey); ok {
			kind += " in " + unit
		}
		names = append(names, fmt.Sprintf("%s (%s)", field.Name, kind))
	}
	slices.Sort(names)
	return names
}

func (t *Table) readColumns() (names []string) {
	_ = disk.ReadJSON(filepath.Join(t.stateDir, columnsFolder, columnsFile), &names) // if there are none, the first job gives them
	return names
}

// Forget leaves the columns open, as a Claim for a new recipe would.
func (t *Table) Forget() { t.columns.names = nil }

// admit accepts a job's columns if they are the folder's, or if no other file has the folder's.
func (t *Table) admit(job string, names []string) error {
	c := &t.columns
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.names != nil && !slices.Equal(c.names, names) {
		if c.drafts > 0 || t.holdsOthers(job) {
			return t.errColumns(c.names, names)
		}
		c.outworn, c.settled = true, false
	}
	c.names = names
	c.drafts++
	return nil
}

func (t *Table) release() {
	t.columns.mu.Lock()
	defer t.columns.mu.Unlock()
	t.columns.drafts--
}

func (t *Table) holdsOthers(job string) bool {
	dir, err := os.Open(t.dir)
	if err != nil {
		return false
	}
	defer func() { _ = dir.Close() }() // it was only read
	for {
		entries, err := dir.ReadDir(64)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			other, ok := tableJob(entry)
			return ok && other != job
		}) {
			return true
		}
		if err != nil {
			return false
		}
	}
}

// settleColumns shows other runs the columns before the first file has them, and fails if another run was first with others.
func (t *Table) settleColumns() error {
	c := &t.columns
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled {
		return nil
	}
	dir := filepath.Join(t.stateDir, columnsFolder)
	if found := exists(dir); !found || c.outworn || t.readColumns() == nil {
		if found {
			if err := t.folder.fs.RemoveAll(dir); err != nil {
				return err
			}
		}
		if err := t.folder.publish(dir, columnsFile, c.names); err != nil {
			return err
		}
		c.outworn = false
	}
	if have := t.readColumns(); !slices.Equal(have, c.names) {
		return t.errColumns(have, c.names)
	}
	c.settled = true
	return nil
}

func (t *Table) errColumns(folder, job []string) error {
	only := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	}
	var parts []string
	if extra := only(job, folder); len(extra) > 0 {
		parts = append(parts, "has "+strings.Join(extra, ", "))
	}
	if lacking := only(folder, job); len(lacking) > 0 {
		parts = append(parts, "lacks "+strings.Join(lacking, ", "))
	}
	return fmt.Errorf("its columns differ from those of the other jobs in the table %s: it %s; give it another table or --output",
		t.Name, strings.Join(parts, " and "))
}
