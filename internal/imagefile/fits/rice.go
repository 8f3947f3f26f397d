package fits

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// rice decodes the Rice code of FITS. After the first pixel come blocks of differences, folded to be
// positive. Each block says how many low bits are stored as they are; the rest of a difference is in unary.
type rice struct{ blockSize, bytes int }

func readRice(hdu *HDU) (rice, error) {
	r, numbers := rice{blockSize: 32, bytes: 4}, hdu.integers()
	for n := 1; n <= maxAxes; n++ {
		name, ok := hdu.Header.Text(fmt.Sprint("ZNAME", n))
		if !ok {
			break
		}
		switch key := fmt.Sprint("ZVAL", n); name {
		case "BLOCKSIZE":
			r.blockSize = int(numbers.Required(key))
		case "BYTEPIX":
			r.bytes = int(numbers.Required(key))
		}
	}
	if numbers.Err == nil && (r.blockSize < 1 || r.bytes != 1 && r.bytes != 2 && r.bytes != 4) {
		return r, raster.Unsupported("Rice tiles with BLOCKSIZE %d and BYTEPIX %d", r.blockSize, r.bytes)
	}
	return r, numbers.Err
}

// decode reports whether codes held all pixels of dst.
func (r rice) decode(dst, codes []byte) bool {
	switch r.bytes {
	case 1:
		return decodeRice(dst, codes, r.blockSize, 8, 3, 6)
	case 2:
		return decodeRice(dtype.View[uint16](dst), codes, r.blockSize, 16, 4, 14)
	}
	return decodeRice(dtype.View[uint32](dst), codes, r.blockSize, 32, 5, 25)
}

// decodeRice reads the split of each block from splitBits bits. A split of verbatim stands for no coding.
func decodeRice[T uint8 | uint16 | uint32](dst []T, codes []byte, blockSize, pixelBits, splitBits, verbatim int) bool {
	in := bitReader{codes: codes}
	value := T(in.take(pixelBits))
	for len(dst) > 0 {
		block := dst[:min(blockSize, len(dst))]
		dst = dst[len(block):]
		split := int(in.take(splitBits)) - 1
		if split > verbatim {
			return false
		}
		for i := range block {
			var folded uint64 // stays 0 if the split is -1
			if split == verbatim {
				folded = in.take(pixelBits)
			} else if split >= 0 {
				folded = in.golomb(split)
			}
			value += T(folded>>1 ^ -(folded & 1))
			block[i] = value
		}
	}
	return in.position <= 8*len(codes)
}

// bitReader reads from the highest bit down, and gives zeros past the end.
type bitReader struct {
	codes    []byte
	position int
}

// windowBits is how many bits of a window are sure to be from the input.
const windowBits = 56

func (b *bitReader) window() uint64 {
	rest := b.codes[min(b.position>>3, len(b.codes)):]
	if len(rest) < 8 {
		var tail [8]byte
		copy(tail[:], rest)
		rest = tail[:]
	}
	return binary.BigEndian.Uint64(rest) << (b.position & 7)
}

func (b *bitReader) take(n int) uint64 {
	value := b.window() >> (64 - n)
	b.position += n
	return value
}

// golomb reads zeros up to a one, which count the high part, and then the low bits.
func (b *bitReader) golomb(low int) uint64 {
	for high := 0; ; {
		window := b.window()
		zeros := bits.LeadingZeros64(window)
		if zeros+low < windowBits {
			b.position += zeros + 1 + low
			return uint64(high+zeros)<<low | window<<(zeros+1)>>(64-low)
		}
		skipped := min(zeros, windowBits)
		high, b.position = high+skipped, b.position+skipped
		if b.position > 8*len(b.codes) {
			return 0
		}
	}
}
