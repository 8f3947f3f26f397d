// Package bitstream reads fields that are packed without regard to bytes, as Rice codes are.
package bitstream

import (
	"encoding/binary"
	"math/bits"
)

// Reader reads from the highest bit down, and gives zeros past the end.
type Reader struct {
	codes    []byte
	position int
}

// New starts at the first bit.
func New(codes []byte) Reader { return Reader{codes: codes} }

// Overrun reports whether more bits have been read than there are.
func (b *Reader) Overrun() bool { return b.position > 8*len(b.codes) }

// windowBits is how many bits of a window are sure to be from the input.
const windowBits = 56

func (b *Reader) window() uint64 {
	rest := b.codes[min(b.position>>3, len(b.codes)):]
	if len(rest) < 8 {
		var tail [8]byte
		copy(tail[:], rest)
		rest = tail[:]
	}
	return binary.BigEndian.Uint64(rest) << (b.position & 7)
}

// Take reads a field of up to 56 bits.
func (b *Reader) Take(n int) uint64 {
	value := b.window() >> (64 - n)
	b.position += n
	return value
}

// Golomb reads zeros up to a one, which count the high part, and then the low bits.
func (b *Reader) Golomb(low int) uint64 {
	for high := 0; ; {
		window := b.window()
		zeros := bits.LeadingZeros64(window)
		if zeros+low < windowBits {
			b.position += zeros + 1 + low
			return uint64(high+zeros)<<low | window<<(zeros+1)>>(64-low)
		}
		skipped := min(zeros, windowBits)
		high, b.position = high+skipped, b.position+skipped
		if b.Overrun() {
			return 0
		}
	}
}
