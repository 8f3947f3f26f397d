package kernels

import (
	"fmt"
	"slices"
	"testing"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
)

// damage changes an LZ4 block in one of the ways in which disks, networks and writers do. It never empties it.
func (t *trial) damage(block []byte) []byte {
	at := t.IntN(len(block))
	if t.IntN(4) == 0 { // the rules are most intricate at the end
		at = len(block) - 1 - t.IntN(min(len(block), 16))
	}
	run := min(1+t.IntN(1<<t.IntN(8)), len(block)-at)
	noise := randomValues(int64(run), func() byte { return byte(t.Uint32()) })
	switch t.IntN(9) {
	case 0, 1:
		block[at] ^= 1 << t.IntN(8)
	case 2:
		block[at] += byte(2*t.IntN(2) - 1)
	case 3:
		clear(block[at:][:run])
	case 4:
		copy(block[at:], slices.Repeat([]byte{255}, run))
	case 5:
		copy(block[at:], noise)
	case 6:
		return block[:max(at, 1)]
	case 7:
		return slices.Insert(block, at+t.IntN(2), noise...)
	case 8:
		return slices.Delete(block, max(at, 1), at+run)
	}
	return block
}

// damagedFrames decodes frames of two windows, one of which is damaged. Many such blocks are still valid LZ4,
// of a kind that no compressor writes. It counts the frames that are.
func damagedFrames(t *trial, p operand.Packed) (valid int64) {
	var stored []byte
	var table []bitshuffle.Block
	sound := slices.Repeat([]bool{true}, int(p.N))
	size, scratch := int(p.ElementSize), make([]byte, 2*p.BlockBytes)
	for frame := range p.N {
		chunk := bitshuffle.Encode(nil, t.compressible(int(p.FrameBytes), size), size, int(p.BlockBytes))
		blocks, _, _, err := bitshuffle.Walk(nil, chunk, size, int(p.FrameBytes))
		t.must(err)
		victim := t.IntN(len(blocks))
		for i, block := range blocks {
			packed := slices.Clone(chunk[block.Offset:][:block.Size])
			if i == victim {
				for range 1 + t.IntN(2)*t.IntN(3) {
					packed = t.damage(packed)
				}
				sound[frame] = bitshuffle.DecodeBlock(scratch[:p.BlockBytes], packed, scratch[p.BlockBytes:], size) == nil
			}
			table = append(table, bitshuffle.Block{Offset: uint32(len(stored)), Size: uint32(len(packed))})
			stored = append(stored, packed...)
		}
	}
	p = t.packed(p, stored, table)
	out := t.alloc(p.N * p.FrameBytes)
	Unpack(t.q, p, 0, p.Windows(), out, p.FrameBytes)
	expect[uint32](t, p.Damaged)
	for frame := range p.N {
		if sound[frame] {
			valid++
			expect[uint64](t, out.Slice(frame*p.FrameBytes, p.FrameBytes))
		}
	}
	return valid
}

func TestUnpackJudgesDamageAsItsTwinDoes(t *testing.T) {
	devicetest.EachGPU(t, Code(), func(t *testing.T, dev device.Device) {
		for _, p := range []operand.Packed{
			{N: 1500, ElementSize: 1, BlockBytes: 64},
			{N: 500, ElementSize: 8, BlockBytes: 1024},
			{N: 150, ElementSize: 2, BlockBytes: 8192},
			{N: 150, ElementSize: 4, BlockBytes: 8192},
		} {
			p.FrameBytes = 2 * p.BlockBytes
			t.Run(fmt.Sprint(p.ElementSize, "-byte elements"), func(t *testing.T) {
				var valid int64
				run := func(trial *trial) { valid = damagedFrames(trial, p) }
				want := testenv.Must(attempt(cpu.Open(), run, true))(t)
				got := testenv.Must(attempt(dev, run, false))(t)
				if valid < p.N/10 || valid > p.N*9/10 {
					t.Errorf("%d of %d frames are valid: too few of one kind", valid, p.N)
				}
				for frame, verdict := range got[0] {
					if verdict != want[0][frame] {
						t.Errorf("frame %d has the verdict %d, and %d from the twin", frame, verdict, want[0][frame])
					}
				}
				for i := 1; i < len(want); i++ {
					if !slices.Equal(got[i], want[i]) {
						t.Errorf("valid frame %d of %d differs from the twin's", i, valid)
					}
				}
			})
		}
	})
}
