package codec

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"jobrunner/internal/bitstream"
)

// The n-bit and scale-offset filters keep some of each element's bits, and pack those with no space between.

var errParams = errors.New("the filter's parameters are impossible")

// elements describes the numbers of a chunk.
type elements struct {
	count, size int
	bigEndian   bool
}

// widen reads a field of so many bits for each element, and stores what restore makes of it.
func (e elements) widen(src []byte, bits, limit int, restore func(uint64) uint64) ([]byte, error) {
	if e.size < 1 || e.size > 8 || bits > 8*e.size {
		return nil, errParams
	}
	if e.count*bits > 8*len(src) {
		return nil, errShort
	}
	dst, err := allocate(uint64(e.count*e.size), limit)
	in, low := bitstream.New(src), min(bits, 32)
	for element := range slices.Chunk(dst, e.size) {
		e.put(element, restore(in.Take(bits-low)<<low|in.Take(low)))
	}
	return dst, err
}

func (e elements) put(element []byte, value uint64) {
	for i := range element {
		if e.bigEndian {
			i = len(element) - 1 - i
		}
		element[i], value = byte(value), value>>8
	}
}

// decodeNBit takes as parameters their number, whether all bits count, the number of elements, and their type.
func decodeNBit(params []uint32, src []byte, limit int) ([]byte, error) {
	const atomic = 1
	if param(params, 1) != 0 {
		return src, nil
	}
	if param(params, 3) != atomic {
		return nil, unsupported("only plain numbers are supported")
	}
	e := elements{param(params, 2), param(params, 4), param(params, 5) != 0}
	offset := param(params, 7)
	return e.widen(src, param(params, 6), limit, func(field uint64) uint64 { return field << offset })
}

// decodeScaleOffset reads elements as their distance from the chunk's least: integers exactly, and floats to so many decimals.
func decodeScaleOffset(params []uint32, src []byte, limit int) ([]byte, error) {
	const inDecimals, headerBytes = 0, 21
	isFloat, digits := param(params, 0) == inDecimals, int(int32(param(params, 1)))
	e := elements{param(params, 2), param(params, 4), param(params, 6) != 0}
	switch {
	case e.size < 1 || isFloat && e.size != 4 && e.size != 8:
		return nil, errParams
	case !isFloat && digits == 8*e.size: // the writer asked to keep every bit
		return src, nil
	case len(src) < headerBytes:
		return nil, errShort
	}
	bits, least := int(binary.LittleEndian.Uint32(src)), binary.LittleEndian.Uint64(src[5:])
	if bits == 8*e.size { // the values were too far apart, and are stored as a little-endian machine has them
		e.bigEndian = !e.bigEndian
		return e.widen(src[headerBytes:], bits, limit, func(field uint64) uint64 { return field })
	}
	restore := func(field uint64) uint64 { return field + least }
	if isFloat {
		restore = fromDecimals(e.size, math.Pow10(digits), least)
	}
	hasFill, fill := param(params, 7) != 0, uint64(param(params, 8))|uint64(param(params, 9))<<32
	return e.widen(src[headerBytes:], bits, limit, func(field uint64) uint64 {
		if hasFill && field == 1<<bits-1 {
			return fill
		}
		return restore(field)
	})
}

// fromDecimals computes in the precision of the elements, as libhdf5 does.
func fromDecimals(size int, scale float64, least uint64) func(uint64) uint64 {
	if size == 4 {
		return func(field uint64) uint64 {
			return uint64(math.Float32bits(float32(field)/float32(scale) + math.Float32frombits(uint32(least))))
		}
	}
	return func(field uint64) uint64 { return math.Float64bits(float64(field)/scale + math.Float64frombits(least)) }
}
