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

// Slack is the room that the fast decoder needs after its scratch, and in the capacity of its input.
const Slack = 64

// Unknown is the count of a block whose planes did not give one.
const Unknown = -1

// Block locates one block's compressed bytes within its chunk.
type Block struct{ Offset, Size uint32 }

// DefaultBlockBytes is the block size that writers use unless told otherwise.
func DefaultBlockBytes(elemSize int) int {
	return max(8192/elemSize&^7, 128) * elemSize
}

func checkSizes(chunkBytes, elemSize, rawBytes int) error {
	if elemSize < 1 || rawBytes%elemSize != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %d-byte elements", rawBytes, elemSize)
	}
	if chunkBytes < headerBytes || chunkBytes > math.MaxUint32 {
		return fmt.Errorf("a bitshuffle chunk cannot be %d bytes long", chunkBytes)
	}
	return nil
}

func readHeader(chunk []byte, elemSize, rawBytes int) (blockBytes int, err error) {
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
	_, err := DecodeCounting(dst, compressed, scratch, elemSize, -1)
	return err
}

// DecodeCounting is DecodeBlock that also counts the elements with every bit set, which is how detectors flag pixels.
// The count may be Unknown, and is so unless all other elements fit in validBits.
func DecodeCounting(dst, compressed, scratch []byte, elemSize, validBits int) (allOnes int, err error) {
	if allOnes, done := decodeQuickly(dst, compressed, scratch, elemSize, validBits); done {
		return allOnes, nil
	}
	return Unknown, decodeBlockWith(dst, compressed, scratch, elemSize, decompressLZ4)
}

func decodeBlockWith(dst, compressed, scratch []byte, elemSize int, decompress func(dst, src []byte) error) error {
	planes := scratch[:len(dst)]
	if err := decompress(planes, compressed); err != nil {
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
	return decodeChunk(dst, chunk, elemSize, DecodeBlock)
}

// DecodeWith is Decode for any compressor of blocks. decompress must fill its dst exactly, or fail.
func DecodeWith(dst, chunk []byte, elemSize int, decompress func(dst, src []byte) error) error {
	return decodeChunk(dst, chunk, elemSize, func(dst, compressed, scratch []byte, elemSize int) error {
		return decodeBlockWith(dst, compressed, scratch, elemSize, decompress)
	})
}

func decodeChunk(dst, chunk []byte, elemSize int, decodeBlock func(dst, compressed, scratch []byte, elemSize int) error) error {
	blocks, blockBytes, tailOffset, err := Walk(nil, chunk, elemSize, len(dst))
	if err != nil {
		return err
	}
	body := len(dst) - len(dst)%(8*elemSize)
	scratch := make([]byte, min(blockBytes, body)+Slack)
	for i, block := range blocks {
		out := dst[i*blockBytes : min((i+1)*blockBytes, body)]
		if err := decodeBlock(out, chunk[block.Offset:][:block.Size], scratch, elemSize); err != nil {
			return fmt.Errorf("block %d of %d: %w", i+1, len(blocks), err)
		}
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
