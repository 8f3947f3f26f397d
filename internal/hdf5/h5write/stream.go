package h5write

import (
	"slices"

	"jobrunner/internal/dtype"
)

// streamChunkBytes lets a few chunks fit libhdf5's default cache of 1 MiB.
const streamChunkBytes = 256 << 10

// Stream is an uncompressed dataset that grows by the rows written to it. It holds at most one chunk in memory.
type Stream struct {
	*Object
	chunks   *Chunked
	rowBytes int
	pending  []byte
}

// Stream starts a dataset with no rows. Without a rowShape it has one axis.
func (g *Group) Stream(at string, t dtype.Type, rowShape ...int) *Stream {
	rowBytes := max(1, product(rowShape)*t.Size())
	chunk := append([]int{max(1, streamChunkBytes/rowBytes)}, rowShape...)
	chunks := g.Chunked(at, Chunking{Type: t, RowShape: slices.Clone(rowShape), Chunk: chunk})
	s := &Stream{Object: chunks.Object, chunks: chunks, rowBytes: rowBytes}
	s.complete = s.writeLastChunk
	return s
}

// Write appends little-endian elements. They need to add up to whole rows only when the file is closed.
func (s *Stream) Write(elements []byte) (int, error) {
	rest := elements
	for len(rest) > 0 && s.out.err == nil {
		n := min(len(rest), s.room())
		s.pending, rest = append(s.pending, rest[:n]...), rest[n:]
		if s.room() == 0 {
			s.out.err = s.chunks.WriteChunk(s.pending)
			s.pending = s.pending[:0]
		}
	}
	return len(elements) - len(rest), s.out.err
}

func (s *Stream) room() int { return s.chunks.spec.Chunk[0]*s.rowBytes - len(s.pending) }

func (s *Stream) writeLastChunk() {
	if len(s.pending)%s.rowBytes != 0 {
		s.out.failf("a dataset ends %d bytes into a row of %d", len(s.pending)%s.rowBytes, s.rowBytes)
		return
	}
	if last := len(s.pending) / s.rowBytes; last > 0 {
		before := s.chunks.rows
		if before == 0 {
			s.chunks.spec.Chunk[0] = last // a short dataset needs no padding
		}
		s.out.err = s.chunks.WriteChunk(append(s.pending, make([]byte, s.room())...))
		s.chunks.SetRows(before + last)
	}
	s.chunks.addLayout()
}
