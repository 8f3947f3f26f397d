package kernels

import (
	"bytes"
	"fmt"
	"math"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// compressible is like a frame, in that it gives LZ4 literals, short matches, and long ones of many periods.
func (t *trial) compressible(size, elementSize int) []byte {
	var planes []byte
	for len(planes) < size {
		period := [...]int{1, 1, 2, 3, 4, 5, 31, 33, 64, 256, 700}[t.IntN(11)]
		pattern := randomValues(int64(period), func() byte { return byte(t.Uint32()) })
		planes = append(planes, bytes.Repeat(pattern, 2100/period+1)[:1+t.IntN(8<<t.IntN(9))]...)
	}
	raw := planes[:size:size]
	for at := 0; at < size; at += operand.MaxPackedBlock {
		block := raw[at:min(at+operand.MaxPackedBlock, size-size%(8*elementSize))]
		bitshuffle.Unshuffle(block, bytes.Clone(block), elementSize)
	}
	return raw
}

func (t *trial) packed(p operand.Packed, stored []byte, blocks []bitshuffle.Block) operand.Packed {
	p.Stored, p.Blocks, p.Damaged = input(t, stored), input(t, blocks), input(t, make([]uint32, p.N))
	return p
}

// sparse is a frame of low counts with gaps, which gives LZ4 runs of short sequences. Few of its blocks have a large value.
func (t *trial) sparse(size, elementSize int) []byte {
	raw := make([]byte, size)
	for i := 0; i < size; i += elementSize {
		raw[i] = byte(t.ExpFloat64())
		if i/elementSize%1000 < 12 {
			copy(raw[i:], bytes.Repeat([]byte{255}, elementSize))
		} else if t.IntN(size/elementSize) < 2 {
			raw[i+t.IntN(elementSize)] = byte(t.Uint32())
		}
	}
	return raw
}

func unpackCase(element dtype.Type, valid operand.Range, blockBytes, frameBytes int) func(*trial) {
	return func(t *trial) {
		elementSize := element.Size()
		p := operand.Packed{N: 3, ElementSize: int64(elementSize), BlockBytes: int64(blockBytes), FrameBytes: int64(frameBytes)}
		var stored []byte
		var table []bitshuffle.Block
		for _, frame := range [...]func(int, int) []byte{t.compressible, t.sparse, t.compressible} {
			chunk := bitshuffle.Encode(nil, frame(frameBytes, elementSize), elementSize, blockBytes)
			blocks, _, tail, err := bitshuffle.Walk(nil, chunk, elementSize, frameBytes)
			t.must(err)
			for _, block := range append(blocks, bitshuffle.Block{Offset: uint32(tail)})[:p.Windows()] {
				table = append(table, bitshuffle.Block{Offset: block.Offset + uint32(len(stored)), Size: block.Size})
			}
			stored = append(stored, chunk...)
		}
		p = t.packed(p, stored, table)
		stride := (p.FrameBytes + 31) / 16 * 16
		out := input(t, make([]byte, (p.N-1)*stride+p.FrameBytes))
		tally := operand.Tally{Type: int64(element), Valid: valid, Counts: input(t, make([]int64, 2))}
		tally.Saturated = operand.Range{Lo: valid.Hi, Hi: 60000, Blank: math.NaN()}
		UnpackAndTally(t.q, p, 0, 1, out, stride, tally)
		UnpackAndTally(t.q, p, 1, p.Windows()-1, out.From(min(p.BlockBytes, out.Size)), stride, tally)
		expect[int64](t, tally.Counts)
		expect[uint8](t, out)
		expect[uint32](t, p.Damaged)
	}
}

// damagedCase has a frame for each way in which a block of 64 bytes can be wrong, between two that are right.
func damagedCase(t *trial) {
	good := []byte{0x1f, 9, 1, 0, 39, 0x50, 1, 2, 3, 4, 5}
	var stored []byte
	var table []bitshuffle.Block
	for _, block := range [][]byte{
		good,
		{0x1f, 9, 0, 0, 39, 0x50, 1, 2, 3, 4, 5},     // a match at distance 0
		{0x1f, 9, 2, 0, 39, 0x50, 1, 2, 3, 4, 5},     // from before the start
		{0x1f, 9, 255, 255, 39, 0x50, 1, 2, 3, 4, 5}, // from far before it
		{0x1f, 9, 1, 0, 40, 0x50, 1, 2, 3, 4, 5},     // one byte too many
		{0x1f, 9, 1, 0, 38, 0x50, 1, 2, 3, 4, 5},     // one too few
		append([]byte{0x1f, 9, 1, 0}, bytes.Repeat([]byte{255}, 99)...),
		append([]byte{0xf0}, bytes.Repeat([]byte{255}, 99)...),
		{0xf0, 49, 1, 2}, // more literals than there are
		good[:3], good[:4], good[:10],
		good,
	} {
		table = append(table, bitshuffle.Block{Offset: uint32(len(stored)), Size: uint32(len(block))})
		stored = append(stored, block...)
	}
	p := t.packed(operand.Packed{N: int64(len(table)), ElementSize: 4, BlockBytes: 64, FrameBytes: 64}, stored, table)
	out := t.alloc(64 * p.N)
	Unpack(t.q, p, 0, 1, out, 64)
	expect[uint32](t, p.Damaged)
	expect[uint8](t, out.Slice(0, 64), out.From(out.Size-64))
}

func init() {
	counts := operand.Range{Hi: 100, Blank: math.NaN()}
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int8, dtype.Uint16, dtype.Uint32, dtype.Int32, dtype.Float32, dtype.Uint64} {
		cases[fmt.Sprint("unpack/", element)] = unpackCase(element, counts, 8192, 4*8192+1003*element.Size())
	}
	for name, valid := range map[string]operand.Range{
		"all but the greatest": {Hi: math.MaxUint32 - 1, Blank: math.NaN()},
		"a small blank":        {Hi: math.MaxUint32, Blank: 7},
		"a blank of zero":      {Hi: math.MaxUint32},
	} {
		cases["unpack/"+name] = unpackCase(dtype.Uint32, valid, 8192, 3*8192)
	}
	cases["unpack/valid negatives"] = unpackCase(dtype.Int16, operand.Range{Lo: -300, Hi: 300, Blank: math.NaN()}, 8192, 3*8192)
	cases["unpack/small blocks"] = unpackCase(dtype.Uint32, counts, 4096, 3*4096)
	cases["unpack/odd blocks"] = unpackCase(dtype.Uint16, counts, 48, 500)
	cases["unpack/a window of loose elements"] = unpackCase(dtype.Uint32, counts, 8192, 8192+12)
	cases["unpack/damaged"] = damagedCase
}
