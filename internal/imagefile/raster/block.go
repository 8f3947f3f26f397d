package raster

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Codec is a method of compression that is read as a stream.
type Codec struct {
	Name string
	// Open starts to unpack packed. It may reuse old, which is nil or a reader that it gave before.
	Open func(old io.Reader, packed *bufio.Reader) (io.Reader, error)
	// Checksummed says that reading past the last byte verifies the stream.
	Checksummed bool

	cursors sync.Pool
}

// The codecs that several formats use.
var (
	Gzip = &Codec{Name: "gzip", Checksummed: true, Open: func(old io.Reader, packed *bufio.Reader) (io.Reader, error) {
		if reader, ok := old.(*gzip.Reader); ok {
			return reader, reader.Reset(packed)
		}
		return gzip.NewReader(packed)
	}}
	Deflate = &Codec{Name: "deflate", Checksummed: true, Open: func(old io.Reader, packed *bufio.Reader) (io.Reader, error) {
		if reader, ok := old.(zlib.Resetter); ok {
			return old, reader.Reset(packed, nil)
		}
		return zlib.NewReader(packed)
	}}
	Bzip2 = &Codec{Name: "bzip2", Checksummed: true, Open: func(_ io.Reader, packed *bufio.Reader) (io.Reader, error) {
		return bzip2.NewReader(packed), nil
	}}
)

// Block is a stretch of a file that unpacks on its own.
type Block struct {
	Offset, Stored int64
	Size           int64  // once unpacked
	Codec          *Codec // nil if stored as it is
}

func (b Block) explain(err error) error {
	var system *fs.PathError
	switch {
	case errors.As(err, &system), errors.Is(err, ErrCutShort):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Damaged(b.Offset, "the %s data end before the pixels do", b.Codec.Name)
	}
	return Damaged(b.Offset, "the %s data do not unpack: %v", b.Codec.Name, err)
}

// A large block keeps a few decoders where they stopped, so that reading it in bands, with halos or
// from several threads, does not start from its first byte each time.
const (
	parkFrom  = 1 << 20
	maxParked = 8
)

// Unpack fills dst with the unpacked bytes of a block, starting with byte from.
func (s *Source) Unpack(dst []byte, block Block, from int64) error {
	if block.Codec == nil {
		return s.Fill(dst, block.Offset+from)
	}
	stream, err := s.resume(block, from)
	if err != nil {
		return block.explain(err)
	}
	if err := stream.fill(dst, from); err != nil {
		return block.explain(err)
	}
	if stream.position < block.Size && block.Size >= parkFrom {
		s.park(stream)
	} else {
		stream.release()
	}
	return nil
}

// resume takes the parked decoder that is nearest before from, or starts one.
func (s *Source) resume(block Block, from int64) (*cursor, error) {
	s.mutex.Lock()
	var best *cursor
	for _, c := range s.parked {
		if c.block == block && c.position <= from && (best == nil || c.position > best.position) {
			best = c
		}
	}
	s.parked = slices.DeleteFunc(s.parked, func(c *cursor) bool { return c == best })
	s.mutex.Unlock()
	if best != nil {
		return best, nil
	}
	return s.start(block)
}

func (s *Source) park(stream *cursor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.parked) == maxParked {
		s.parked[0].release()
		s.parked = slices.Delete(s.parked, 0, 1)
	}
	s.parked = append(s.parked, stream)
}

// cursor is a decoder at some position in a block.
type cursor struct {
	io.Reader
	block    Block
	position int64
	stored   io.SectionReader
	buffered *bufio.Reader
}

func (s *Source) start(block Block) (*cursor, error) {
	c, ok := block.Codec.cursors.Get().(*cursor)
	if !ok {
		c = &cursor{buffered: bufio.NewReaderSize(nil, 64<<10)}
	}
	c.block, c.position, c.stored = block, 0, *s.Section(block.Offset, block.Offset+block.Stored)
	c.buffered.Reset(&c.stored)
	var err error
	c.Reader, err = block.Codec.Open(c.Reader, c.buffered)
	return c, err
}

func (c *cursor) fill(dst []byte, from int64) error {
	if from > c.position {
		if _, err := io.CopyN(io.Discard, c.Reader, from-c.position); err != nil {
			return err
		}
	}
	if _, err := io.ReadFull(c.Reader, dst); err != nil {
		return err
	}
	c.position = from + int64(len(dst))
	if c.position < c.block.Size || !c.block.Codec.Checksummed {
		return nil
	}
	// Some writers pad the last strip of an image, and the checksum comes after the padding.
	if _, err := io.CopyN(io.Discard, c.Reader, FreeExpansion); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (c *cursor) release() {
	c.stored = io.SectionReader{}
	c.block.Codec.cursors.Put(c)
}
