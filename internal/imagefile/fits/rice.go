package fits

import (
	"fmt"

	"jobrunner/internal/bitstream"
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
	in := bitstream.New(codes)
	value := T(in.Take(pixelBits))
	for len(dst) > 0 {
		block := dst[:min(blockSize, len(dst))]
		dst = dst[len(block):]
		split := int(in.Take(splitBits)) - 1
		if split > verbatim {
			return false
		}
		for i := range block {
			var folded uint64 // stays 0 if the split is -1
			if split == verbatim {
				folded = in.Take(pixelBits)
			} else if split >= 0 {
				folded = in.Golomb(split)
			}
			value += T(folded>>1 ^ -(folded & 1))
			block[i] = value
		}
	}
	return !in.Overrun()
}
