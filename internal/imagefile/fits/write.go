package fits

import (
	"bytes"
	"fmt"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// isShifted reports whether FITS lacks the type, and stores it with the other signedness and a BZERO.
func isShifted(t dtype.Type) bool { return !t.IsFloat() && t.IsUnsigned() != (t.Size() == 1) }

// Preamble is the header of a file with one image. The pixels follow as Store leaves them, and then the Padding.
func Preamble(layout raster.Layout) []byte {
	var header []byte
	card := func(key string, value any) { header = fmt.Appendf(header, "%-8s= %20v%50s", key, value, "") }
	t := layout.Type
	card("SIMPLE", "T")
	if t.IsFloat() {
		card("BITPIX", -8*t.Size())
	} else {
		card("BITPIX", 8*t.Size())
	}
	card("NAXIS", 2)
	card("NAXIS1", layout.Width)
	card("NAXIS2", layout.Height)
	if t == dtype.Int8 {
		card("BZERO", -128)
	} else if isShifted(t) {
		card("BZERO", uint64(1)<<(8*t.Size()-1))
	}
	header = append(header, "END"...)
	return append(header, bytes.Repeat([]byte(" "), blockSize-len(header))...)
}

// Padding is what fills up the last block of an image.
func Padding(layout raster.Layout) []byte {
	return make([]byte, (blockSize-layout.Bytes()%blockSize)%blockSize)
}

// Store turns pixels, in place, into what a file holds.
func Store(pixels []byte, t dtype.Type) {
	size := t.Size()
	for i := size - 1; isShifted(t) && i < len(pixels); i += size {
		pixels[i] ^= 0x80
	}
	raster.Swap(pixels, size)
}
