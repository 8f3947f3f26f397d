package codec

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/bitshuffle"
)

// What Blosc may do to a block before it compresses it. Truncating the precision of floats leaves nothing to undo.
const (
	byteShuffleFilter = 1 + iota
	bitShuffleFilter
	deltaFilter
	truncateFilter
)

// unfilter restores one block, and overwrites src. first is the buffer's first block, or nil if this is it.
func (h bloscHeader) unfilter(dst, src, first []byte) {
	from, to := src, dst
	for i, filter := range slices.Backward(h.filters) {
		switch filter {
		case byteShuffleFilter:
			unshuffleBytes(to, from, cmp.Or(int(h.filterParams[i]), h.elemSize))
			from, to = to, from
		case bitShuffleFilter:
			h.unshuffleBits(to, from)
			from, to = to, from
		case deltaFilter:
			undoDelta(from, first, h.elemSize)
		}
	}
	if &from[0] != &dst[0] {
		copy(dst, from)
	}
}

// unshuffleBits takes elements in eights. Blosc 1 leaves a block alone if that would leave some over.
func (h bloscHeader) unshuffleBits(dst, src []byte) {
	elements := len(src) / h.elemSize
	if !h.extended() && elements%8 != 0 {
		elements = 0
	}
	body := elements &^ 7 * h.elemSize
	bitshuffle.Unshuffle(dst[:body], src[:body], h.elemSize)
	copy(dst[body:], src[body:])
}

// undoDelta takes back an exclusive or with the first block or, within that, with the element before.
func undoDelta(block, first []byte, elemSize int) {
	switch {
	case elemSize%8 == 0:
		elemSize = 8
	case elemSize != 2 && elemSize != 4:
		elemSize = 1
	}
	block = block[:len(block)-len(block)%elemSize]
	if first == nil {
		first, block = block, block[min(elemSize, len(block)):]
	}
	for i := range block {
		block[i] ^= first[i]
	}
}

// fillUniform fills a buffer of zeros that Blosc 2 describes by one value, which may follow the header.
func fillUniform(dst []byte, kind, elemSize int, rest []byte) error {
	const zeros, notANumber, given = 1, 2, 3
	switch {
	case kind == zeros:
	case kind == notANumber && elemSize == 4:
		repeat(dst, binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(math.NaN()))))
	case kind == notANumber && elemSize == 8:
		repeat(dst, binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.NaN())))
	case kind == given && elemSize > 0 && len(rest) >= elemSize:
		repeat(dst, rest[:elemSize])
	default:
		return fmt.Errorf("it holds no values, only the mark %d", kind)
	}
	return nil
}

func repeat(dst, element []byte) {
	for done := copy(dst, element); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}
