// Package outdir keeps an output folder whole, whatever runs in it at once and wherever a run is killed.
//
// It takes no locks. A table's state describes the table file too, so a state that is lost, or that speaks
// of another file, only makes the job run again. That is why a job needs no sync beyond those of its files.
package outdir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"jobrunner/internal/disk"
	"jobrunner/internal/parallel"
	"jobrunner/internal/record"
)

// The folders beside those of the tables and the records.
const (
	stateFolder       = "_state"
	calibrationFolder = "_calibration"
)

// syncInterval is about as much finished work as a power failure can undo.
const syncInterval = 5 * time.Second

// Folder is an output folder as one run sees it.
type Folder struct {
	fs   disk.FS
	path string
	run  string

	tables   []*Table
	mu       sync.Mutex
	changed  map[string]bool // files and folders that have not been synced since
	lastSync atomic.Int64
	lastJob  atomic.Int64 // when one last came to be synced
}

// Open touches nothing yet. The run's record must exist before anything is changed.
func Open(fs disk.FS, path, run string) *Folder {
	f := &Folder{fs: fs, path: path, run: run, changed: map[string]bool{}}
	f.lastSync.Store(time.Now().UnixNano())
	return f
}

// Holds reports whether path is an output folder.
func Holds(path string) bool {
	return exists(filepath.Join(path, stateFolder)) || exists(filepath.Join(path, record.Folder))
}

// TableNames lists the folders that may be tables.
func (f *Folder) TableNames() (names []string, err error) {
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		if first, _ := utf8.DecodeRuneInString(entry.Name()); entry.IsDir() && unicode.IsLetter(first) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func randomText() string { return strings.ToLower(rand.Text()[:10]) }

// scratch is a fresh name in the run's own folder, where no other run has to clear up.
func (f *Folder) scratch() string {
	return filepath.Join(f.path, record.Folder, f.run, randomText()+record.Unfinished)
}

// note marks paths for the next sync. It must follow their change, since another job may sync at any time.
func (f *Folder) note(paths ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range paths {
		f.changed[path] = true
	}
}

// mkdir makes a folder, and notes those above it.
func (f *Folder) mkdir(path string) error {
	if exists(path) {
		return nil
	}
	for dir := path; len(dir) > len(f.path); {
		dir = filepath.Dir(dir)
		defer f.note(dir)
	}
	return f.fs.MkdirAll(path)
}

func (f *Folder) rename(from, to string) error {
	defer f.note(filepath.Dir(to))
	return f.fs.Rename(from, to)
}

// displace moves a file or folder, if it is there, to the same place under _old/<run>.
func (f *Folder) displace(path string) error {
	if !exists(path) {
		return nil
	}
	to := filepath.Join(f.path, record.OldFolder, f.run, strings.TrimPrefix(path, f.path))
	if exists(to) {
		to += "." + randomText()
	}
	if err := f.mkdir(filepath.Dir(to)); err != nil {
		return err
	}
	defer f.note(filepath.Dir(path))
	return unlessAbsent(f.rename(path, to))
}

// publish makes the folder dir with one JSON file in it, unless another run has been first.
// Of the ways to do that in one step, only renaming a folder works on every file system.
func (f *Folder) publish(dir, name string, value any) error {
	scratch := f.scratch()
	err := f.fs.MkdirAll(scratch)
	if err == nil {
		err = disk.Write(f.fs, filepath.Join(scratch, name), disk.JSON(value))
	}
	if err == nil {
		err = f.rename(scratch, dir)
		f.note(dir)
	}
	if err == nil {
		return nil
	}
	_ = f.fs.RemoveAll(scratch) // harmless if it stays
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// syncSoon syncs what has changed, if that has not been done for a while.
func (f *Folder) syncSoon() {
	if last, now := f.lastSync.Load(), time.Now().UnixNano(); now-last > int64(syncInterval) && f.lastSync.CompareAndSwap(last, now) {
		_ = f.sync() // Close tries again
	}
}

func (f *Folder) sync() error {
	f.mu.Lock()
	paths := slices.Collect(maps.Keys(f.changed))
	clear(f.changed)
	f.mu.Unlock()
	err := overlap(paths, func(path string) error { return unlessAbsent(f.fs.Sync(path)) })
	if err != nil {
		f.note(paths...)
	}
	return err
}

// Close makes all that the run has committed durable. Nothing can be committed after it.
func (f *Folder) Close() (err error) {
	for _, t := range f.tables {
		err = cmp.Or(err, t.closeJournal())
	}
	return cmp.Or(err, f.sync())
}

// overlap works on many items at once, since a file system serves concurrent syncs with one flush.
func overlap[T any](items []T, do func(T) error) error {
	const atOnce = 16
	errs := make([]error, len(items))
	parallel.Among(atOnce, len(items), func(i int) { errs[i] = do(items[i]) })
	return cmp.Or(errs...)
}
