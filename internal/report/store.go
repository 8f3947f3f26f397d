package report

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"jobrunner/internal/disk"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/report/sketch"
)

// The report's files in a run's folder. None is synced: what a power failure tears costs plots, and no result.
const (
	plotsFile = "report.plots" // for each table that the run made, a header and then its sketch's versions
	indexFile = "report.index"
)

// Place is where the plots of one table file are kept. The zero value is nowhere.
type Place struct {
	Run    string // that made the table
	Offset int64
}

type header [sketch.Levels]struct{ Size, Checksum uint32 }

// Store keeps the plots of a run's jobs. It is safe for concurrent use.
type Store struct {
	fs       disk.FS
	run, dir string

	mu      sync.Mutex
	file    disk.File
	size    int64
	stopped bool
}

// NewStore is the store in a run's folder. It writes nothing yet.
func NewStore(fs disk.FS, run *record.Run) *Store {
	return &Store{fs: fs, run: run.Name, dir: run.Folder()}
}

// Keep stores what a tee has gathered, which ends it. After one failure to write, it keeps nothing and says nothing.
func (s *Store) Keep(t *Tee) (Place, error) {
	var versions [sketch.Levels][]byte
	if t.try(func() { versions, t.err = t.sketch.Encode() }); t.err != nil {
		return Place{}, t.err
	}
	defer t.sketch.Release()
	var h header
	for i, version := range versions {
		h[i].Size, h[i].Checksum = uint32(len(version)), crc32.ChecksumIEEE(version)
	}
	entry := entries.Get().(*bytes.Buffer)
	defer entries.Put(entry)
	entry.Reset()
	if err := binary.Write(entry, binary.LittleEndian, &h); err != nil {
		return Place{}, err
	}
	for _, version := range versions {
		entry.Write(version)
	}
	return s.append(entry.Bytes())
}

var entries = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *Store) append(entry []byte) (_ Place, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return Place{}, nil
	}
	if s.file == nil {
		s.file, err = s.fs.Create(filepath.Join(s.dir, plotsFile))
	}
	if err == nil {
		_, err = s.file.Write(entry)
	}
	if s.stopped = err != nil; s.stopped {
		return Place{}, err
	}
	place := Place{s.run, s.size}
	s.size += int64(len(entry))
	return place, nil
}

// Close ends the store, and keeps the run's index beside it.
func (s *Store) Close(index Index) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped = true; s.file != nil {
		err = s.file.Close()
	}
	return cmp.Or(err, replace(s.fs, filepath.Join(s.dir, indexFile), func(w io.Writer) error { return gob.NewEncoder(w).Encode(index) }))
}

// Index is what a report needs beside the run's record.
type Index struct {
	Timeline record.Timeline
	Tables   []Table
}

// Table is one table of a run.
type Table struct {
	Name     string
	Settings provenance.Settings
	Places   []Place // by row of jobs.parquet
}

// Add notes one job's file of a table. Jobs come in order.
func (x *Index) Add(job int, table string, settings provenance.Settings, place Place) {
	i := slices.IndexFunc(x.Tables, func(t Table) bool { return t.Name == table })
	if i < 0 {
		i, x.Tables = len(x.Tables), append(x.Tables, Table{Name: table, Settings: settings})
	}
	t := &x.Tables[i]
	t.Places = append(append(t.Places, make([]Place, job-len(t.Places))...), place)
}

// TablesOf lists the tables of the run in dir, if its index tells.
func TablesOf(dir string) []Table { return readIndex(dir).Tables }

// readIndex gives an empty index for a run that has none, or a torn one.
func readIndex(dir string) (index Index) {
	content, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(content)).Decode(&index) != nil {
		return Index{}
	}
	return index
}

// replace puts a file in place in one step, so that a reader never sees half of it.
func replace(fs disk.FS, path string, fill func(io.Writer) error) error {
	scratch := fmt.Sprintf("%s.%s%s", path, rand.Text()[:6], record.Unfinished)
	file, err := fs.Create(scratch)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	if err = cmp.Or(fill(out), out.Flush(), file.Close()); err == nil {
		err = fs.Rename(scratch, path)
	}
	if err != nil {
		_ = fs.RemoveAll(scratch) // the first failure is the one to report
	}
	return err
}
