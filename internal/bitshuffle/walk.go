package bitshuffle

import (
	"encoding/binary"
	"fmt"
)

// Walk checks the framing of a chunk that should decode to rawBytes, and appends its blocks to dst.
//
// Block i decodes to the raw bytes from i*blockBytes on, the last one up to rawBytes - rawBytes%(8*elemSize).
// The remaining raw bytes lie in the chunk at tailOffset. A block size beyond the data's size is cut down to it,
// or to 8 elements. After an error, blocks is dst as it was given.
func Walk(dst []Block, chunk []byte, elemSize, rawBytes int) (blocks []Block, blockBytes, tailOffset int, err error) {
	w := Walker{Blocks: dst, ChunkBytes: len(chunk), ElemSize: elemSize, RawBytes: rawBytes}
	if err := w.Take(chunk); err != nil {
		return dst, 0, 0, err
	}
	return w.Blocks, w.BlockBytes, w.TailOffset(), nil
}

// Walker is Walk for a chunk that arrives in pieces, so that each is looked at while it is in the cache and need not be kept.
type Walker struct {
	ChunkBytes, ElemSize, RawBytes int

	Blocks     []Block
	BlockBytes int // 0 until the header has arrived

	arrived, at   int // the bytes taken, and the place of the next field
	found, wanted int // blocks
	straddling    [headerBytes]byte
}

// TailOffset is the place of the raw bytes that close the chunk, once all of it has been taken.
func (w *Walker) TailOffset() int { return w.at }

// Take looks at the next piece.
func (w *Walker) Take(piece []byte) (err error) {
	w.arrived += len(piece)
	if w.BlockBytes == 0 {
		if err := checkSizes(w.ChunkBytes, w.ElemSize, w.RawBytes); err != nil {
			return err
		}
		header := w.field(piece, headerBytes)
		if header == nil {
			return nil
		}
		if w.BlockBytes, err = readHeader(header, w.ElemSize, w.RawBytes); err != nil {
			return err
		}
		w.at, w.wanted = headerBytes, (w.RawBytes-w.tailBytes()+w.BlockBytes-1)/w.BlockBytes
	}
	return w.takeBlocks(piece)
}

func (w *Walker) tailBytes() int { return w.RawBytes % (8 * w.ElemSize) }

func (w *Walker) takeBlocks(piece []byte) error {
	end := w.ChunkBytes - w.tailBytes()
	for ; w.found < w.wanted; w.found++ {
		left := end - w.at - lengthBytes
		if left < 0 {
			return fmt.Errorf("the chunk ends before block %d of %d", w.found+1, w.wanted)
		}
		length := w.field(piece, lengthBytes)
		if length == nil {
			return nil
		}
		size := int(binary.BigEndian.Uint32(length))
		if size == 0 || size > left {
			return fmt.Errorf("block %d of %d has an impossible length of %d bytes, with %d left in the chunk", w.found+1, w.wanted, size, left)
		}
		w.Blocks = append(w.Blocks, Block{uint32(w.at + lengthBytes), uint32(size)})
		w.at += lengthBytes + size
	}
	if w.at > end {
		return fmt.Errorf("the chunk ends before its last %d bytes", w.tailBytes())
	}
	return nil
}

// field gives the next field, or nil if some of it is still to come.
func (w *Walker) field(piece []byte, size int) []byte {
	start, whole := w.at-(w.arrived-len(piece)), w.at+size <= w.arrived
	switch {
	case start >= 0 && whole:
		return piece[start:]
	case start < 0:
		copy(w.straddling[-start:], piece)
	case start < len(piece):
		copy(w.straddling[:], piece[start:])
	}
	if !whole {
		return nil
	}
	return w.straddling[:]
}
