package hdf5

import (
	"encoding/binary"
	"math"
	"math/bits"

	"jobrunner/internal/dtype"
)

// normalize turns the stored elements at the start of values into little-endian ones that fill it.
func (t Datatype) normalize(values []byte) {
	if t.element == dtype.Invalid || t.Native() {
		return
	}
	width := t.width()
	if width == t.Size && t.precision == 8*t.Size {
		swapBytes(values, width)
		return
	}
	for i := len(values)/width - 1; i >= 0; i-- { // backwards, since elements may grow
		v := loadBits(values[i*t.Size:][:t.Size])
		if t.BigEndian {
			v = bits.ReverseBytes64(v) >> (64 - 8*t.Size)
		}
		if t.element.IsFloat() {
			v = uint64(t.format.widen(uint32(v)))
		} else {
			v = extend(v>>t.shift, t.precision, t.element)
		}
		storeBits(values[i*width:][:width], v)
	}
}

func swapBytes(values []byte, width int) {
	big, little := binary.BigEndian, binary.LittleEndian
	for ; len(values) > 0; values = values[width:] {
		switch width {
		case 2:
			little.PutUint16(values, big.Uint16(values))
		case 4:
			little.PutUint32(values, big.Uint32(values))
		default:
			little.PutUint64(values, big.Uint64(values))
		}
	}
}

func loadBits(element []byte) uint64 {
	var word [8]byte
	copy(word[:], element)
	return binary.LittleEndian.Uint64(word[:])
}

func storeBits(element []byte, v uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], v)
	copy(element, word[:])
}

// extend widens the low bits of v to 64, with the sign if the type has one.
func extend(v uint64, precision int, t dtype.Type) uint64 {
	spare := 64 - precision
	if t.IsUnsigned() {
		return v << spare >> spare
	}
	return uint64(int64(v<<spare) >> spare)
}

// widen gives the bits of the float32 that equals a 16-bit float.
func (f floatFormat) widen(v uint32) uint32 {
	sign, fraction := v>>15<<31, v&(1<<f.fractionBits-1)
	exponent := int(v & 0x7fff >> f.fractionBits)
	switch exponent {
	case 1<<f.exponentBits - 1:
		return sign | 0xff<<23 | fraction<<(23-f.fractionBits)
	case 0:
		exponent = 1
	default:
		fraction |= 1 << f.fractionBits
	}
	return sign | math.Float32bits(float32(math.Ldexp(float64(fraction), exponent-f.bias-f.fractionBits)))
}

// convertNumbers changes the type of numbers as libhdf5 does: integers saturate, and fractions are dropped.
func convertNumbers(dst []byte, to dtype.Type, src []byte, from dtype.Type) {
	for ; len(dst) > 0; dst, src = dst[to.Size():], src[from.Size():] {
		storeBits(dst[:to.Size()], convertNumber(loadBits(src[:from.Size()]), from, to))
	}
}

func convertNumber(v uint64, from, to dtype.Type) uint64 {
	var value float64
	switch {
	case from == dtype.Float32:
		value = float64(math.Float32frombits(uint32(v)))
	case from == dtype.Float64:
		value = math.Float64frombits(v)
	case from.IsUnsigned():
		value = float64(v)
	default:
		v = extend(v, 8*from.Size(), from)
		value = float64(int64(v))
	}
	switch to {
	case dtype.Float32:
		return uint64(math.Float32bits(float32(value)))
	case dtype.Float64:
		return math.Float64bits(value)
	}
	least, most := int64(0), uint64(math.MaxUint64)>>(64-8*to.Size())
	if !to.IsUnsigned() {
		most >>= 1
		least = -int64(most) - 1
	}
	switch {
	case !from.IsFloat() && value < 0:
		return uint64(max(int64(v), least))
	case !from.IsFloat():
		return min(v, most)
	case value >= float64(most):
		return most
	case value < 0:
		return uint64(int64(max(value, float64(least))))
	case value > 0:
		return uint64(value)
	}
	return 0 // zero or NaN
}
