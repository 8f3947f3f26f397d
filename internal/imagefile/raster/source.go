package raster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
)

// HeadSize is how much of a file is read on opening it. It tells the format, and holds most headers whole.
const HeadSize = 4096

// Source is the content of a file, after gzip or bzip2 if it has either. It is safe for concurrent use.
type Source struct {
	Wrapper string // "gzip", "bzip2" or ""

	file   *os.File
	size   int64
	prefix []byte // the bytes held in memory: the head, or all
	pooled *bytes.Buffer

	mutex  sync.Mutex
	parked []*cursor
}

// Open opens a file, and fails with ErrUnknownFormat, before unpacking it, unless known accepts its head.
func Open(path string, known func(head []byte) bool) (*Source, error) {
	// Without O_NONBLOCK a named pipe would hang here.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err) // callers add the path
	}
	s := &Source{file: file}
	if err := s.load(known); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// InMemory is a source over bytes that are already at hand.
func InMemory(content []byte) *Source { return &Source{size: int64(len(content)), prefix: content} }

func (s *Source) load(known func([]byte) bool) error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%w: it is a folder, pipe or device", ErrUnknownFormat)
	}
	if s.size = info.Size(); s.size == 0 {
		return fmt.Errorf("%w: it is empty", ErrCutShort)
	}
	head := make([]byte, min(s.size, HeadSize))
	if err := s.Fill(head, 0); err != nil {
		return err
	}
	s.prefix = head
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return s.unwrap(Gzip, known)
	case bytes.HasPrefix(head, []byte("BZh")):
		return s.unwrap(Bzip2, known)
	case !known(head):
		return ErrUnknownFormat
	}
	return nil
}

// Close releases the file and its buffers.
func (s *Source) Close() error {
	if s.pooled != nil {
		unwrapped.Put(s.pooled)
	}
	s.prefix, s.pooled, s.parked = nil, nil, nil
	return s.file.Close()
}

// Size is the length of the content.
func (s *Source) Size() int64 { return s.size }

// Head is the start of the content, up to HeadSize bytes.
func (s *Source) Head() []byte { return s.prefix[:min(len(s.prefix), HeadSize)] }

// Need fails with ErrCutShort unless the content has n bytes from offset.
func (s *Source) Need(offset, n int64) error {
	switch {
	case offset < 0 || n < 0 || offset > maxBytes || n > 8*maxBytes:
		return Damaged(0, "it refers to %d bytes at the impossible offset %d", n, offset)
	case offset+n > s.size:
		return fmt.Errorf("%w: it has %d bytes and needs at least %d", ErrCutShort, s.size, offset+n)
	}
	return nil
}

// Fill reads exactly len(dst) bytes from offset.
func (s *Source) Fill(dst []byte, offset int64) error {
	if err := s.Need(offset, int64(len(dst))); err != nil {
		return err
	}
	if offset+int64(len(dst)) <= int64(len(s.prefix)) {
		copy(dst, s.prefix[offset:])
		return nil
	}
	_, err := s.file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it shrank while being read", ErrCutShort)
	}
	return err
}

// Section reads the bytes [from, to), and fails if they are not there.
func (s *Source) Section(from, to int64) *io.SectionReader {
	return io.NewSectionReader(filler{s}, from, to-from)
}

type filler struct{ *Source }

func (f filler) ReadAt(dst []byte, offset int64) (int, error) {
	if err := f.Fill(dst, offset); err != nil {
		return 0, err
	}
	return len(dst), nil
}

// Bytes gives n bytes from offset, for headers. They must not be changed, nor kept past Close.
func (s *Source) Bytes(offset, n int64) ([]byte, error) {
	if err := s.Need(offset, n); err != nil {
		return nil, err
	}
	if offset+n <= int64(len(s.prefix)) {
		return s.prefix[offset : offset+n : offset+n], nil
	}
	content := make([]byte, n)
	return content, s.Fill(content, offset)
}

// Scan gives the header that starts at offset. Its length is what measure finds in ever longer stretches,
// or negative while the end is not in sight; last says that the stretch reaches the end of the content.
func (s *Source) Scan(offset int64, measure func(stretch []byte, last bool) int) ([]byte, error) {
	for n := int64(HeadSize); n <= MaxHeader; n *= 4 {
		last := offset+n >= s.size
		stretch, err := s.Bytes(offset, min(n, s.size-offset))
		if err != nil {
			return nil, err
		}
		if length := measure(stretch, last); length >= 0 {
			return stretch[:length], nil
		}
		if last {
			return nil, fmt.Errorf("%w: it ends inside the header at byte %d", ErrCutShort, offset)
		}
	}
	return nil, Damaged(offset, "the header does not end within %d bytes", MaxHeader)
}
