package hdf5

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// Source is one file on disk. It holds no descriptor of its own, so thousands can be kept.
type Source struct {
	file *File
	path string
	stat fs.FileInfo

	superblock
	superblockErr error // set for raw external storage too

	links    sync.Map // of each group that has been listed, by address
	searches atomic.Int64
}

// source returns the one Source for a path.
func (f *File) source(path string) (*Source, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if s, ok := f.sources[path]; ok {
		return s, nil
	}
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	s := &Source{file: f, path: path, stat: stat}
	s.superblockErr = s.readSuperblock()
	f.sources[path] = s
	delete(f.missing, path)
	return s, nil
}

// Path is the file's absolute path.
func (s *Source) Path() string { return s.path }

// Info describes the file as it was when first opened.
func (s *Source) Info() FileInfo {
	return FileInfo{
		Path: s.path, Size: s.stat.Size(), ModTime: s.stat.ModTime(),
		Writing: s.writing, CutShort: s.stat.Size() < s.end || is[*TruncatedError](s.superblockErr),
	}
}

// ReadAt reads at an absolute offset. Reading past the end gives a TruncatedError, not io.EOF.
func (s *Source) ReadAt(p []byte, offset int64) (int, error) {
	d, err := s.file.descriptors.acquire(s)
	if err != nil {
		return 0, err
	}
	defer s.file.descriptors.release(d)
	n, err := d.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		err = &TruncatedError{s.path, min(offset+int64(n), s.stat.Size()), offset + int64(len(p))}
	}
	return n, err
}

// holds checks that the file has these bytes, before any memory is set aside for them.
func (s *Source) holds(offset int64, size int) error {
	end := offset + int64(size)
	switch {
	case offset < 0 || size < 0:
		return s.damage(max(offset, 0), "an address or size is undefined")
	case end <= s.stat.Size():
		return nil
	case s.writing: // it may have grown
		_, err := s.ReadAt(make([]byte, 1), end-1)
		return err
	case s.end > 0 && end > s.end:
		return s.damage(offset, "%d bytes are said to lie here, but the file's data ends at byte %d", size, s.end)
	}
	return &TruncatedError{s.path, s.stat.Size(), max(end, s.end)}
}

// bytes reads a block into new memory.
func (s *Source) bytes(offset int64, size int) ([]byte, error) {
	if err := s.holds(offset, size); err != nil {
		return nil, err
	}
	block := make([]byte, size)
	_, err := s.ReadAt(block, offset)
	return block, err
}

// metadata reads a block that must not be changed. Small neighbours share one read.
func (s *Source) metadata(offset int64, size int) ([]byte, error) {
	if err := s.holds(offset, size); err != nil {
		return nil, err
	}
	if size > maxMetadataBytes {
		return nil, s.unsupported("%d bytes of metadata in one block (the limit is %d)", size, maxMetadataBytes)
	}
	start := offset / pageBytes * pageBytes
	pageSize := min(pageBytes, s.stat.Size()-start)
	if s.writing || offset+int64(size) > start+pageSize {
		return s.bytes(offset, size)
	}
	page, err := s.file.pages.get(ID{s, start}, func() ([]byte, error) { return s.bytes(start, int(pageSize)) })
	if err != nil {
		return nil, err
	}
	return page[offset-start:][:size:size], nil
}

func (s *Source) damage(offset int64, format string, args ...any) error {
	if s.writing {
		format += " (the file is still open for writing)"
	}
	return &DamageError{s.path, offset, fmt.Errorf(format, args...)}
}

func (s *Source) unsupported(format string, args ...any) error {
	return &UnsupportedError{s.path, fmt.Sprintf(format, args...)}
}
