package codec

import (
	"fmt"
	"slices"

	"jobrunner/internal/bitshuffle"
)

// Bits of a Blosc header's flags. The top three number the compressor.
const (
	bloscByteShuffle = 1 << 0
	bloscStored      = 1 << 1
	bloscBitShuffle  = 1 << 2
	bloscUnsplit     = 1 << 4
)

// LZ4 and LZ4HC share number 1, since they write one format.
var bloscCompressors = []decompressor{unBloscLZ, unLZ4, unsnappy, inflate, unzstd}

type bloscHeader struct {
	version, flags, elemSize, rawBytes, blockBytes int
}

// decodeBlosc reads a Blosc 1 buffer: a header of 16 bytes, each block's offset, and the blocks in any order.
func decodeBlosc(_ []uint32, src []byte, limit int) ([]byte, error) {
	in := byteReader{rest: src}
	header, err := readBloscHeader(&in)
	if err != nil {
		return nil, err
	}
	dst, err := allocate(uint64(header.rawBytes), limit)
	if err != nil {
		return nil, err
	}
	if header.flags&bloscStored != 0 {
		copy(dst, in.take(len(dst)))
		return dst, in.err
	}
	scratch := make([]byte, min(header.blockBytes, len(dst)))
	for block := range slices.Chunk(dst, header.blockBytes) {
		at := in.littleEndian32()
		if in.err != nil || at > len(src) {
			return nil, errShort
		}
		shuffled := scratch[:len(block)]
		if err := header.decompress(shuffled, src[at:]); err != nil {
			return nil, fmt.Errorf("the block at byte %d: %w", at, err)
		}
		header.unshuffle(block, shuffled)
	}
	return dst, nil
}

func readBloscHeader(in *byteReader) (h bloscHeader, err error) {
	h.version, _, h.flags, h.elemSize = in.next(), in.next(), in.next(), in.next()
	h.rawBytes, h.blockBytes, _ = in.littleEndian32(), in.littleEndian32(), in.littleEndian32()
	switch {
	case in.err != nil:
		return h, in.err
	case h.version > 2:
		return h, fmt.Errorf("format version %d is not that of Blosc 1", h.version)
	case h.flags>>5 >= len(bloscCompressors):
		return h, fmt.Errorf("compressor %d is unknown", h.flags>>5)
	case h.elemSize == 0 || h.blockBytes == 0:
		return h, fmt.Errorf("the header declares elements of %d bytes in blocks of %d", h.elemSize, h.blockBytes)
	}
	return h, nil
}

// decompress fills one block. A full block of enough small elements is split into a stream for each byte of the element.
func (h bloscHeader) decompress(block, src []byte) error {
	streamBytes := len(block)
	if h.flags&bloscUnsplit == 0 && len(block) == h.blockBytes && h.elemSize <= 16 && len(block)/h.elemSize >= 128 {
		streamBytes /= h.elemSize
	}
	in := byteReader{rest: src}
	for stream := range slices.Chunk(block, streamBytes) {
		packed := in.take(in.littleEndian32())
		if in.err != nil {
			return in.err
		}
		if err := bloscCompressors[h.flags>>5].fillStored(stream, packed); err != nil {
			return err
		}
	}
	return nil
}

// unshuffle restores one block. Blosc 1 leaves the bits of a block alone unless it has a multiple of 8 elements.
func (h bloscHeader) unshuffle(dst, src []byte) {
	elements := len(src) / h.elemSize
	switch {
	case h.flags&bloscByteShuffle != 0 && h.elemSize > 1:
		unshuffleBytes(dst, src, h.elemSize)
	case h.flags&bloscBitShuffle != 0 && elements%8 == 0:
		body := elements * h.elemSize
		bitshuffle.Unshuffle(dst[:body], src[:body], h.elemSize)
		copy(dst[body:], src[body:])
	default:
		copy(dst, src)
	}
}
