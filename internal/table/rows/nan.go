package rows

import (
	"io"
	"slices"
	"sync"

	"jobrunner/internal/dtype"
)

// The one NaN of each width that files hold: NumPy's. Processors and GPUs each make their own.
const (
	nan32 = 0x7fc00000
	nan64 = 0x7ff8000000000000
)

// pieceSize keeps a piece in the cache between its scan and its write.
const pieceSize = 256 << 10

var pieces = sync.Pool{New: func() any { return new([pieceSize / 8]uint64) }}

// WriteValues writes values of type t, with one pattern for every NaN. It leaves values unchanged.
func WriteValues(w io.Writer, values []byte, t dtype.Type) error {
	if !t.IsFloat() {
		_, err := w.Write(values)
		return err
	}
	scratch, _ := pieces.Get().(*[pieceSize / 8]uint64)
	defer pieces.Put(scratch)
	for piece := range slices.Chunk(values, pieceSize) {
		if t == dtype.Float32 {
			piece = withNaN[uint32](piece, dtype.Bytes(scratch[:]), 0x7f800000, nan32)
		} else {
			piece = withNaN[uint64](piece, dtype.Bytes(scratch[:]), 0x7ff0000000000000, nan64)
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// withNaN gives piece itself if all its NaNs are nan, and otherwise a corrected copy in scratch.
func withNaN[T uint32 | uint64](piece, scratch []byte, infinity, nan T) []byte {
	var corrected []T
	for i, bits := range dtype.View[T](piece) {
		if bits<<1 <= infinity<<1 || bits == nan {
			continue
		}
		if corrected == nil {
			corrected = dtype.View[T](scratch[:copy(scratch, piece)])
		}
		corrected[i] = nan
	}
	if corrected == nil {
		return piece
	}
	return dtype.Bytes(corrected)
}
