package codec

import (
	"errors"
	"fmt"
	"slices"
)

// decodeLZ4 reads the raw size (8 bytes), the block size (4 bytes) and then each block behind its length, all big-endian.
func decodeLZ4(_ []uint32, src []byte, limit int) ([]byte, error) {
	in := byteReader{rest: src}
	size, blockBytes := in.bigEndian(8), int(in.bigEndian(4))
	if in.err != nil {
		return nil, in.err
	}
	if blockBytes == 0 {
		return nil, errors.New("the header declares a block size of 0")
	}
	dst, err := allocate(size, limit)
	if err != nil {
		return nil, err
	}
	for block := range slices.Chunk(dst, blockBytes) {
		at := len(src) - len(in.rest)
		packed := in.take(int(in.bigEndian(4)))
		if in.err != nil {
			return nil, in.err
		}
		if err := decompressor(unLZ4).fillStored(block, packed); err != nil {
			return nil, fmt.Errorf("the block at byte %d: %w", at, err)
		}
	}
	return dst, nil
}
