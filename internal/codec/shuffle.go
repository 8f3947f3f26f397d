package codec

import (
	"errors"
	"fmt"

	"jobrunner/internal/bitshuffle"
)

var errNoElementSize = errors.New("the filter's parameters give no element size")

func decodeShuffle(params []uint32, src []byte, _ int) ([]byte, error) {
	elemSize := param(params, 0)
	if elemSize == 0 {
		return nil, errNoElementSize
	}
	dst := make([]byte, len(src))
	unshuffleBytes(dst, src, elemSize)
	return dst, nil
}

// unshuffleBytes gathers elements from planes of bytes. What is left of a last, partial element was not shuffled.
func unshuffleBytes(dst, src []byte, elemSize int) {
	elements := len(src) / elemSize
	for b := range min(elemSize, len(src)) {
		for i, value := range src[b*elements:][:elements] {
			dst[i*elemSize+b] = value
		}
	}
	copy(dst[elements*elemSize:], src[elements*elemSize:])
}

// decodeBitshuffle takes as parameters two version numbers, the element size, the elements in a block and the compressor.
func decodeBitshuffle(params []uint32, src []byte, limit int) ([]byte, error) {
	const uncompressed, withLZ4, withZstd = 0, 2, 3
	elemSize, blockElements, compressor := param(params, 2), param(params, 3), param(params, 4)
	if elemSize == 0 {
		return nil, errNoElementSize
	}
	if compressor == uncompressed {
		return unshuffleBits(src, elemSize, blockElements)
	}
	in := byteReader{rest: src}
	dst, err := allocate(in.bigEndian(8), limit)
	if err != nil {
		return nil, err
	}
	switch compressor {
	case withLZ4:
		return dst, bitshuffle.Decode(dst, src, elemSize)
	case withZstd:
		return dst, bitshuffle.DecodeWith(dst, src, elemSize, decompressor(unzstd).fill)
	}
	return nil, unsupported(fmt.Sprintf("compressor %d is not supported, only LZ4 (2) and Zstandard (3)", compressor))
}

// unshuffleBits reads an uncompressed bitshuffle chunk, which has neither a header nor block lengths.
func unshuffleBits(src []byte, elemSize, blockElements int) ([]byte, error) {
	if blockElements%8 != 0 {
		return nil, fmt.Errorf("a block of %d elements is not a multiple of 8", blockElements)
	}
	blockBytes := bitshuffle.DefaultBlockBytes(elemSize)
	if blockElements != 0 {
		blockBytes = min(blockElements, len(src)) * elemSize
	}
	dst := make([]byte, len(src))
	body := len(src) - len(src)%(8*elemSize)
	for at := 0; at < body; at += blockBytes {
		end := min(at+blockBytes, body)
		bitshuffle.Unshuffle(dst[at:end], src[at:end], elemSize)
	}
	copy(dst[body:], src[body:])
	return dst, nil
}
