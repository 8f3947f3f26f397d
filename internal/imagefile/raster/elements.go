package raster

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"jobrunner/internal/dtype"
)

// Swap reverses the bytes of each element of the given size.
func Swap(elements []byte, size int) {
	words := dtype.View[uint64](elements)
	switch size {
	case 1:
		return
	case 2:
		const low = 0x00ff00ff00ff00ff
		for i, w := range words {
			words[i] = w&low<<8 | w>>8&low
		}
	case 4:
		for i, w := range words {
			words[i] = bits.RotateLeft64(bits.ReverseBytes64(w), 32)
		}
	case 8:
		for i, w := range words {
			words[i] = bits.ReverseBytes64(w)
		}
	}
	for element := range slices.Chunk(elements[8*len(words):], size) {
		slices.Reverse(element)
	}
}

// WidenHalves turns the half-precision floats in the first half of buffer into float32 that fill it.
func WidenHalves(buffer []byte) {
	const infinity = 0x1f << 23
	singles := dtype.View[uint32](buffer)
	for i := len(singles) - 1; i >= 0; i-- {
		half := uint32(binary.LittleEndian.Uint16(buffer[2*i:]))
		magnitude := half & 0x7fff << 13
		if magnitude >= infinity {
			magnitude |= 0xff << 23
		} else {
			// Scaling moves the exponent to its new bias, and gets subnormal numbers right too.
			magnitude = math.Float32bits(math.Float32frombits(magnitude) * 0x1p112)
		}
		singles[i] = half>>15<<31 | magnitude
	}
}
