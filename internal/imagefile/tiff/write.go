package tiff

import (
	"encoding/binary"
	"math"

	"jobrunner/internal/imagefile/raster"
)

// Preamble is the start of a one-page file, to which the little-endian pixels are to be appended.
// From 4 GiB on it is a BigTIFF.
func Preamble(layout raster.Layout, description string) []byte {
	const typeShort, typeLong8, blackIsZero, count = 3, 16, 1, 10
	file, word, long := []byte("II*\x00\x08\x00\x00\x00"), 4, int64(typeLong)
	put := func(value int64, size int) {
		file = append(file, binary.LittleEndian.AppendUint64(nil, uint64(value))[:size]...)
	}
	// The padding keeps the text out of its entry and the pixels aligned.
	text := append([]byte(description), make([]byte, 16-len(description)%8)...)
	const textAt = 256
	if pixelsEnd := textAt + int64(len(text)) + layout.Bytes(); pixelsEnd <= math.MaxUint32 {
		put(count, 2)
	} else {
		file, word, long = []byte("II+\x00\x08\x00\x00\x00"), 8, typeLong8
		put(16, 8)
		put(count, 8)
	}
	format := int64(formatSigned)
	if layout.Type.IsFloat() {
		format = formatFloat
	} else if layout.Type.IsUnsigned() {
		format = formatUnsigned
	}
	for _, e := range [count]struct{ tag, kind, count, value int64 }{
		{tagWidth, typeLong, 1, int64(layout.Width)},
		{tagHeight, typeLong, 1, int64(layout.Height)},
		{tagBits, typeShort, 1, 8 * int64(layout.Type.Size())},
		{tagCompression, typeShort, 1, 1},
		{tagPhotometric, typeShort, 1, blackIsZero},
		{tagDescription, typeASCII, int64(len(text)), textAt},
		{tagStripOffsets, long, 1, textAt + int64(len(text))},
		{tagRowsPerStrip, typeLong, 1, int64(layout.Height)},
		{tagStripByteCounts, long, 1, layout.Bytes()},
		{tagSampleFormat, typeShort, 1, format},
	} {
		put(e.tag, 2)
		put(e.kind, 2)
		put(e.count, word)
		put(e.value, word)
	}
	return append(append(file, make([]byte, textAt-len(file))...), text...)
}
