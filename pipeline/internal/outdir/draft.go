package outdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/provenance"
	"jobrunner/internal/table"
)

// Draft is a job's file of a table, or its folder of files, under a temporary name. It is a table.Output.
type Draft struct {
	// State is saved with the file. Commit fills in its Table.
	State *State

	table       *Table
	temp, final string
	isFolder    bool

	mu    sync.Mutex
	paths []string // all that has been made
	ended bool
}

// Draft admits a job's columns, but writes nothing yet.
func (t *Table) Draft(job string, format table.Format, schema *arrow.Schema) (*Draft, error) {
	if err := t.admit(job, columnNames(schema)); err != nil {
		return nil, err
	}
	d := &Draft{table: t, temp: filepath.Join(t.dir, tempName(job)), final: t.dir + "/" + job, isFolder: format.Folder}
	if !format.Folder {
		d.final += format.Extension
	}
	return d, nil
}

// Create makes the table's file, or one of the files in its folder.
func (d *Draft) Create(name string) (table.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended {
		return nil, errClosed
	}
	if err := d.makeFolder(); err != nil {
		return nil, err
	}
	path := filepath.Join(d.temp, name)
	d.paths = append(d.paths, path)
	return d.table.folder.fs.Create(path)
}

func (d *Draft) makeFolder() error {
	if !d.isFolder || len(d.paths) > 0 {
		return nil
	}
	d.paths = append(d.paths, d.temp)
	return d.table.folder.fs.MkdirAll(d.temp)
}

// Discard removes the draft, unless it has been committed. Nothing can be added to it afterwards.
func (d *Draft) Discard() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended {
		return nil
	}
	d.ended = true
	d.table.release()
	if len(d.paths) == 0 {
		return nil
	}
	return d.table.folder.fs.RemoveAll(d.temp)
}

// Swept reports whether err came of another run's having removed the draft, in the belief that it was left over.
func (d *Draft) Swept(err error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return errors.Is(err, fs.ErrNotExist) && len(d.paths) > 0 && !exists(d.temp) && d.table.checkClaim() == nil
}

// Explain replaces a failure with its cause, if that is that another run has taken the table's folder.
func (d *Draft) Explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(d.table.checkClaim(), err)
	}
	return err
}

// Sync makes drafts durable, once their files are closed.
func Sync(drafts []*Draft) error {
	return overlap(drafts, func(d *Draft) error {
		d.mu.Lock()
		err := d.makeFolder() // of a table without rows
		paths := d.paths
		d.mu.Unlock()
		if err != nil {
			return err
		}
		return overlap(paths, d.table.folder.fs.Sync)
	})
}

// Commit puts one job's synced drafts in place of what they replace, and then saves their states.
// After a failure none of them is under its final name.
func (f *Folder) Commit(drafts []*Draft) error {
	err := commit(drafts)
	f.syncSoon()
	return err
}

func commit(drafts []*Draft) error {
	for _, d := range drafts {
		d.mu.Lock()
		defer d.mu.Unlock()
	}
	var renamed []*Draft
	rename := func(d *Draft) error {
		err := d.table.folder.rename(d.temp, d.final)
		if err == nil {
			renamed = append(renamed, d)
		}
		return err
	}
	for _, step := range []func(*Draft) error{(*Draft).prepare, (*Draft).makeWay, rename, (*Draft).save} {
		for _, d := range drafts {
			if err := step(d); err != nil {
				for _, d := range renamed {
					_ = d.table.folder.fs.Rename(d.final, d.temp) // if it stays, it is whole and only lacks a state
				}
				return fmt.Errorf("%s: %w", d.table.Name, err)
			}
		}
	}
	for _, d := range drafts {
		d.ended = true
	}
	return nil
}

// prepare checks the claim while the draft lies in the folder. A run that takes the folder later moves the draft with it.
func (d *Draft) prepare() (err error) {
	if d.ended {
		return errClosed
	}
	d.State.Table.Stamp = provenance.Stat(d.temp)
	if d.State.Table.Sample, err = provenance.Sample(d.temp); err != nil {
		return err
	}
	if err := d.table.checkClaim(); err != nil {
		return err
	}
	return d.table.settleColumns()
}

func (d *Draft) makeWay() error { return d.table.folder.displace(d.final) }

func (d *Draft) save() error { return d.table.Save(d.State) }
