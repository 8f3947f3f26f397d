package bitshuffle

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// guarded is a buffer of n bytes at any alignment, and a check that nothing around it was written.
func guarded(n, misalignment int) (buffer []byte, intact func() bool) {
	before := noise(misalignment + 64 + n + 64)
	memory, start := slices.Clone(before), misalignment+64
	return memory[start : start+n], func() bool {
		return bytes.Equal(memory[:start], before[:start]) && bytes.Equal(memory[start+n:], before[start+n:])
	}
}

// signedNoise is elements that are random signed numbers of some bytes, extended.
func signedNoise(elements, elemSize, randomBytes int) []byte {
	raw := noise(elements * elemSize)
	for i := range raw {
		if i%elemSize >= randomBytes {
			raw[i] = byte(int8(raw[i-1]) >> 7)
		}
	}
	return raw
}

func TestUnshuffleMatchesItsTwin(t *testing.T) {
	t.Run("widest", compareUnshuffles)
	if cpu.X86.HasAVX512F {
		cpu.X86.HasAVX512F = false
		defer func() { cpu.X86.HasAVX512F = true }()
		t.Run("AVX2", compareUnshuffles)
	}
}

func compareUnshuffles(t *testing.T) {
	for _, elemSize := range []int{1, 2, 3, 4, 8, 16} {
		for _, planeBytes := range []int{1, 31, 32, 33, 64, 95, 256, 257, 1000} {
			for randomBytes := 1; randomBytes <= elemSize; randomBytes++ {
				for _, lastBit := range []byte{0, 0x80} { // one element alone may need every plane
					planes := make([]byte, 8*planeBytes*elemSize)
					Shuffle(planes, signedNoise(8*planeBytes, elemSize, randomBytes), elemSize)
					planes[len(planes)-1] ^= lastBit
					want := make([]byte, len(planes))
					unshufflePlain(want, planes, elemSize)
					got, intact := guarded(len(planes), planeBytes%32)
					if Unshuffle(got, planes, elemSize); !bytes.Equal(got, want) || !intact() {
						t.Fatalf("%d elements of %d bytes, %d of them random, differ", 8*planeBytes, elemSize, randomBytes)
					}
				}
			}
		}
	}
}

func BenchmarkDecodeBlock(b *testing.B) {
	for _, elemSize := range []int{1, 2, 4, 8} {
		raw := counts(1<<20, elemSize)
		chunk := Encode(nil, raw, elemSize, 0)
		blocks, blockBytes, _, _ := Walk(nil, chunk, elemSize, len(raw))
		dst, scratch := make([]byte, blockBytes), make([]byte, blockBytes+Slack)
		b.Run(fmt.Sprint(elemSize, "-byte"), func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				for _, block := range blocks {
					if err := DecodeBlock(dst, chunk[block.Offset:][:block.Size], scratch, elemSize); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
