// Package dtype names the element types that files store and kernels read.
// In memory, elements are always little-endian.
package dtype

import (
	"math"
	"unsafe"
)

// Type is an element type. Device code depends on these numbers.
type Type uint8

// The element types.
const (
	Invalid Type = iota
	Uint8
	Uint16
	Uint32
	Uint64
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
)

// Number is any Go type that a Type names.
type Number interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | float32 | float64
}

var (
	names = [...]string{"invalid", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64", "float32", "float64"}
	sizes = [...]int{0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8}
)

// Integer is the type of that many bits, or Invalid if there is none.
func Integer(bits int, signed bool) Type {
	for t := Uint8; t <= Int64; t++ {
		if 8*t.Size() == bits && t.IsUnsigned() != signed {
			return t
		}
	}
	return Invalid
}

func (t Type) String() string { return names[t] }

// Size is the number of bytes in one element.
func (t Type) Size() int { return sizes[t] }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= Float32 }

// IsUnsigned reports whether t is an unsigned integer type.
func (t Type) IsUnsigned() bool { return t >= Uint8 && t <= Uint64 }

// Limits gives the least and greatest finite value of t, the latter rounded for 64-bit integers.
func (t Type) Limits() (least, greatest float64) {
	bits := 8 * t.Size()
	switch {
	case t == Float32:
		return -math.MaxFloat32, math.MaxFloat32
	case t == Float64:
		return -math.MaxFloat64, math.MaxFloat64
	case t.IsUnsigned():
		return 0, math.Ldexp(1, bits) - 1
	}
	return -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1) - 1
}

// View reads bytes as elements without copying. The bytes must be aligned for T.
func View[T any](b []byte) []T {
	var element T
	if len(b) < int(unsafe.Sizeof(element)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

// Bytes reads elements as bytes without copying.
func Bytes[T any](elements []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(element)))
}

// Convert fills dst with the first len(dst) elements of src, which are of type t.
func Convert[D Number](dst []D, src []byte, t Type) {
	[...]func([]D, []byte){
		Uint8: convert[D, uint8], Uint16: convert[D, uint16], Uint32: convert[D, uint32], Uint64: convert[D, uint64],
		Int8: convert[D, int8], Int16: convert[D, int16], Int32: convert[D, int32], Int64: convert[D, int64],
		Float32: convert[D, float32], Float64: convert[D, float64],
	}[t](dst, src)
}

func convert[D, S Number](dst []D, src []byte) {
	for i, v := range View[S](src)[:len(dst)] {
		dst[i] = D(v)
	}
}
