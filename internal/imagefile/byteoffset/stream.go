package byteoffset

import (
	"cmp"
	"slices"
	"sync"

	"jobrunner/internal/imagefile/raster"
)

// piece is how much is read at once: few system calls, yet still in the cache when it is decoded.
const piece = 256 << 10

// stream is a byte-offset block of a file. It is safe for concurrent use.
type stream struct {
	src   *raster.Source
	block raster.Block
	size  int

	mutex sync.Mutex
	marks []mark // where earlier reads ended, in order, so that a band need not start from the first pixel
}

// mark is the state of the decoder.
type mark struct{ written, read, value int64 }

// Store says that a part's pixels are the stored bytes of byte-offset data at offset.
func Store(part *raster.Part, src *raster.Source, offset, stored int64) error {
	if part.Frame.Type.IsFloat() {
		return raster.Unsupported("byte-offset compression of %s pixels", part.Frame.Type)
	}
	if stored < part.Pixels() {
		return raster.Damaged(part.HeaderOffset, "%d bytes cannot hold %d pixels", stored, part.Pixels())
	}
	part.Data = raster.Block{Offset: offset, Stored: stored, Size: part.Bytes()}
	part.Frame.Compression, part.Frame.BandRows = "byte-offset", part.Frame.Height
	part.Unpack = (&stream{src: src, block: part.Data, size: part.Frame.Type.Size()}).unpack
	return nil
}

// unpack fills dst with the decoded bytes, starting with byte from.
func (s *stream) unpack(dst []byte, from int64) error {
	at := s.markBefore(from)
	if at.written < from {
		skipped := raster.Borrow(piece)
		defer skipped.Release()
		for at.written < from {
			if err := s.advance(&at, skipped.Bytes[:min(piece, from-at.written)]); err != nil {
				return err
			}
		}
		s.remember(at)
	}
	if err := s.advance(&at, dst); err != nil {
		return err
	}
	if at.written < s.block.Size {
		s.remember(at)
	} else if left := s.block.Stored - at.read; left > 0 {
		return raster.Damaged(s.block.Offset+at.read, "%d bytes of byte-offset data are left after the last pixel", left)
	}
	return nil
}

func (s *stream) advance(at *mark, dst []byte) error {
	scratch := raster.Borrow(piece)
	defer scratch.Release()
	for len(dst) > 0 {
		// Most codes take one byte, so a thin band reads little more than it needs.
		likely := len(dst)/s.size*9/8 + raster.HeadSize
		codes := scratch.Bytes[:min(piece, int64(likely), s.block.Stored-at.read)]
		if err := s.src.Fill(codes, s.block.Offset+at.read); err != nil {
			return err
		}
		written, read, value := decodeElements(dst, codes, s.size, at.value)
		if written == 0 {
			return raster.Damaged(s.block.Offset+at.read, "the byte-offset data end after %d of %d pixels",
				at.written/int64(s.size), s.block.Size/int64(s.size))
		}
		*at = mark{at.written + int64(written), at.read + int64(read), value}
		dst = dst[written:]
	}
	return nil
}

func (s *stream) search(written int64) (int, bool) {
	return slices.BinarySearchFunc(s.marks, written, func(m mark, written int64) int { return cmp.Compare(m.written, written) })
}

func (s *stream) markBefore(written int64) mark {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if after, _ := s.search(written + 1); after > 0 {
		return s.marks[after-1]
	}
	return mark{}
}

func (s *stream) remember(at mark) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if i, known := s.search(at.written); !known {
		s.marks = slices.Insert(s.marks, i, at)
	}
}
