// Package byteoffset implements CBF's byte-offset compression. Each pixel is stored as its difference from
// the one before, in 1, 2, 4 or 8 little-endian bytes; a width's most negative number announces the next width.
package byteoffset

import (
	"encoding/binary"
	"math"

	"jobrunner/internal/dtype"
)

// maxCode is the length of the longest code.
const maxCode = 1 + 2 + 4 + 8

type integer interface{ int8 | int16 | int32 | int64 }

// decode turns whole codes of src into pixels that continue from value, until either runs out.
// Sums wrap around, so the same code serves unsigned types.
func decode[T integer](dst []T, src []byte, value T) (written, read int, last T) {
	for ; written < len(dst) && read < len(src); written++ {
		step, length := int64(int8(src[read])), 1
		if step == math.MinInt8 {
			if step, length = wideStep(src[read:]); length == 0 {
				break
			}
		}
		value += T(step)
		dst[written] = value
		read += length
	}
	return written, read, value
}

// wideStep reads a code that starts with an escape. Its length is 0 if it is not all there.
func wideStep(code []byte) (step int64, length int) {
	if len(code) < 3 {
		return 0, 0
	}
	if step := int16(binary.LittleEndian.Uint16(code[1:])); step != math.MinInt16 {
		return int64(step), 3
	}
	if len(code) < 7 {
		return 0, 0
	}
	if step := int32(binary.LittleEndian.Uint32(code[3:])); step != math.MinInt32 {
		return int64(step), 7
	}
	if len(code) < maxCode {
		return 0, 0
	}
	return int64(binary.LittleEndian.Uint64(code[7:])), maxCode
}

// decodeElements is decode for elements of the given size; written counts bytes.
func decodeElements(dst, src []byte, size int, value int64) (written, read int, last int64) {
	switch size {
	case 1:
		return decodeAs(decode[int8], dst, src, size, value)
	case 2:
		return decodeAs(decode[int16], dst, src, size, value)
	case 4:
		return decodeAs(decode32, dst, src, size, value)
	}
	return decodeAs(decode[int64], dst, src, size, value)
}

func decodeAs[T integer](decoder func([]T, []byte, T) (int, int, T), dst, src []byte, size int, value int64) (int, int, int64) {
	written, read, last := decoder(dtype.View[T](dst), src, T(value))
	return written * size, read, int64(last)
}

// Append adds the codes of pixels to dst.
func Append(dst []byte, pixels []int32) []byte {
	var previous int64
	for _, pixel := range pixels {
		step := int64(pixel) - previous
		previous = int64(pixel)
		switch size := max(step, -step); {
		case size <= math.MaxInt8:
			dst = append(dst, byte(step))
		case size <= math.MaxInt16:
			dst = binary.LittleEndian.AppendUint16(append(dst, 0x80), uint16(step))
		case size <= math.MaxInt32:
			dst = binary.LittleEndian.AppendUint32(append(dst, 0x80, 0, 0x80), uint32(step))
		default:
			dst = binary.LittleEndian.AppendUint64(append(dst, 0x80, 0, 0x80, 0, 0, 0, 0x80), uint64(step))
		}
	}
	return dst
}
