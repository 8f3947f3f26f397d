package outdir

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/table"
)

// Draft is a job's file of a table, or its folder of files, under a temporary name. It is a table.Output.
type Draft struct {
	// State is saved with the file. Commit fills in its Table.
	State *State

	table       *Table
	temp, final string
	isFolder    bool
	isDataset   bool // its columns must be those of the other jobs, which those of images need not

	mu    sync.Mutex
	paths []string // all that has been made
	ended bool
}

// Draft admits a job's columns, but writes nothing yet.
func (t *Table) Draft(job string, format table.Format, schema *arrow.Schema) (*Draft, error) {
	if err := checkJobName(job); err != nil {
		return nil, err
	}
	if !format.Images {
		if err := t.admit(job, columnNames(schema)); err != nil {
			return nil, err
		}
	}
	d := &Draft{table: t, temp: filepath.Join(t.dir, tempName(job)), final: t.dir + "/" + job, isFolder: format.Folder, isDataset: !format.Images}
	if !format.Folder {
		d.final += format.Extension
	}
	return d, nil
}

// Create makes the table's file, or one of the files in its folder.
func (d *Draft) Create(name string) (table.File, error) {
	if d.isFolder {
		return d.create(name)
	}
	return &lateFile{draft: d}, nil
}

// lateFile is made when it is first used. A small table is written only when it is closed, and by then holds up no slot.
type lateFile struct {
	draft *Draft
	file  table.File
	err   error
}

func (f *lateFile) open() error {
	if f.file == nil && f.err == nil {
		f.file, f.err = f.draft.create("")
	}
	return f.err
}

func (f *lateFile) Write(p []byte) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	return f.file.Write(p)
}

func (f *lateFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	return f.file.WriteAt(p, offset)
}

func (f *lateFile) Close() error {
	if err := f.open(); err != nil {
		return err
	}
	return f.file.Close()
}

func (d *Draft) create(name string) (table.File, error) {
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
	if d.ended = true; d.isDataset {
		d.table.release()
	}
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
