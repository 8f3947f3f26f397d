// Package bitshuffle reads and writes the chunks of HDF5 filter 32008, in which Eiger detectors store frames.
//
// A chunk opens with its raw size (8 bytes) and its block size (4 bytes), both big-endian. Each block follows as a
// 4-byte length and that many compressed bytes, which hold the block's elements as bit planes. The last block may be
// shorter, but like all it has a multiple of 8 elements. Up to 7 elements that are left over close the chunk, raw.
package bitshuffle

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/pierrec/lz4/v4"
)

const (
	headerBytes = 12
	lengthBytes = 4
)

// Block locates one block's compressed bytes within its chunk.
type Block struct{ Offset, Size uint32 }

// DefaultBlockBytes is the block size that writers use unless told otherwise.
func DefaultBlockBytes(elemSize int) int {
	return max(8192/elemSize&^7, 128) * elemSize
}

// Walk checks the framing of a chunk that should decode to rawBytes, and appends its blocks to dst.
//
// Block i decodes to the raw bytes from i*blockBytes on, the last one up to rawBytes - rawBytes%(8*elemSize).
// The remaining raw bytes lie in the chunk at tailOffset. A block size beyond the data's size is cut down to it,
// so that it is safe to allocate. After an error, blocks is dst as it was given.
func Walk(dst []Block, chunk []byte, elemSize, rawBytes int) (blocks []Block, blockBytes, tailOffset int, err error) {
	return WalkArriving(dst, chunk, elemSize, rawBytes, func() int { return len(chunk) })
}

// WalkArriving is Walk for a chunk that is still being read, so that each block's length is found while it is in the cache.
// It calls more, which returns how many bytes there are by then, whenever it needs one that has not arrived.
func WalkArriving(dst []Block, chunk []byte, elemSize, rawBytes int, more func() int) (blocks []Block, blockBytes, tailOffset int, err error) {
	arrived := 0
	for arrived < min(headerBytes, len(chunk)) {
		arrived = more()
	}
	blockBytes, err = readHeader(chunk, elemSize, rawBytes)
	if err != nil {
		return dst, 0, 0, err
	}
	tail := rawBytes % (8 * elemSize)
	count := (rawBytes - tail + blockBytes - 1) / blockBytes
	blocks, at, end := dst, headerBytes, len(chunk)-tail
	for i := range count {
		if end-at < lengthBytes {
			return dst, 0, 0, fmt.Errorf("the chunk ends before block %d of %d", i+1, count)
		}
		for arrived < at+lengthBytes {
			arrived = more()
		}
		size := int(binary.BigEndian.Uint32(chunk[at:]))
		at += lengthBytes
		if size == 0 || size > end-at {
			return dst, 0, 0, fmt.Errorf("block %d of %d has an impossible length of %d bytes, with %d left in the chunk", i+1, count, size, end-at)
		}
		blocks = append(blocks, Block{uint32(at), uint32(size)})
		at += size
	}
	if at > end {
		return dst, 0, 0, fmt.Errorf("the chunk ends before its last %d bytes", tail)
	}
	return blocks, blockBytes, at, nil
}

func readHeader(chunk []byte, elemSize, rawBytes int) (blockBytes int, err error) {
	if elemSize < 1 || rawBytes%elemSize != 0 {
		return 0, fmt.Errorf("%d bytes are not a whole number of %d-byte elements", rawBytes, elemSize)
	}
	if len(chunk) < headerBytes || len(chunk) > math.MaxUint32 {
		return 0, fmt.Errorf("a bitshuffle chunk cannot be %d bytes long", len(chunk))
	}
	if declared := binary.BigEndian.Uint64(chunk); declared != uint64(rawBytes) {
		return 0, fmt.Errorf("the chunk declares %d raw bytes where %d are expected", declared, rawBytes)
	}
	group := 8 * elemSize
	blockBytes = int(binary.BigEndian.Uint32(chunk[8:]))
	if blockBytes == 0 {
		blockBytes = DefaultBlockBytes(elemSize)
	}
	if blockBytes%group != 0 {
		return 0, fmt.Errorf("the chunk's block size of %d bytes is not a multiple of 8 elements of %d bytes", blockBytes, elemSize)
	}
	return min(blockBytes, max(rawBytes-rawBytes%group, group)), nil
}

// DecodeBlock fills dst from one LZ4 block. It overwrites scratch, which must be at least as long as dst.
func DecodeBlock(dst, compressed, scratch []byte, elemSize int) error {
	planes := scratch[:len(dst)]
	if err := decompressLZ4(planes, compressed); err != nil {
		return err
	}
	Unshuffle(dst, planes, elemSize)
	return nil
}

func decompressLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err != nil || n != len(dst) {
		return fmt.Errorf("damaged LZ4 data: it does not decode to %d bytes", len(dst))
	}
	return nil
}

// Decode fills dst from a whole bitshuffle-LZ4 chunk.
func Decode(dst, chunk []byte, elemSize int) error {
	return DecodeWith(dst, chunk, elemSize, decompressLZ4)
}

// DecodeWith is Decode for any compressor of blocks. decompress must fill its dst exactly, or fail.
func DecodeWith(dst, chunk []byte, elemSize int, decompress func(dst, src []byte) error) error {
	blocks, blockBytes, tailOffset, err := Walk(nil, chunk, elemSize, len(dst))
	if err != nil {
		return err
	}
	body := len(dst) - len(dst)%(8*elemSize)
	scratch := make([]byte, blockBytes)
	for i, block := range blocks {
		out := dst[i*blockBytes : min((i+1)*blockBytes, body)]
		planes := scratch[:len(out)]
		if err := decompress(planes, chunk[block.Offset:][:block.Size]); err != nil {
			return fmt.Errorf("block %d of %d: %w", i+1, len(blocks), err)
		}
		Unshuffle(out, planes, elemSize)
	}
	copy(dst[body:], chunk[tailOffset:])
	return nil
}

// Encode appends raw to dst as a bitshuffle-LZ4 chunk. blockBytes is a multiple of 8 elements, or 0 for the default.
func Encode(dst, raw []byte, elemSize, blockBytes int) []byte {
	if blockBytes == 0 {
		blockBytes = DefaultBlockBytes(elemSize)
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(len(raw)))
	dst = binary.BigEndian.AppendUint32(dst, uint32(blockBytes))
	body := len(raw) - len(raw)%(8*elemSize)
	planes := make([]byte, blockBytes)
	packed := make([]byte, lz4.CompressBlockBound(blockBytes))
	var compressor lz4.Compressor
	for block := range slices.Chunk(raw[:body], blockBytes) {
		Shuffle(planes, block, elemSize)
		n, _ := compressor.CompressBlock(planes[:len(block)], packed) // cannot fail with room for the bound
		dst = binary.BigEndian.AppendUint32(dst, uint32(n))
		dst = append(dst, packed[:n]...)
	}
	return append(dst, raw[body:]...)
}
