package bitshuffle

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// counts is n elements like a detector's: small numbers, with a few runs of the type's maximum.
func counts(n, elemSize int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), uint64(elemSize)))
	raw := make([]byte, n*elemSize)
	for i := range n {
		raw[i*elemSize] = byte(random.ExpFloat64() * 2)
		if i%1040 >= 1028 {
			copy(raw[i*elemSize:], bytes.Repeat([]byte{0xff}, elemSize))
		}
	}
	return raw
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestShuffleMovesEveryBitToItsPlane(t *testing.T) {
	const elements = 40
	for _, elemSize := range []int{1, 2, 3, 4, 8} {
		raw := noise(elements * elemSize)
		planes := make([]byte, len(raw))
		Shuffle(planes, raw, elemSize)
		for i := range elements {
			for bit := range 8 * elemSize {
				to := bit*elements + i
				if raw[i*elemSize+bit/8]>>(bit%8)&1 != planes[to/8]>>(to%8)&1 {
					t.Fatalf("%d-byte elements: bit %d of element %d is misplaced", elemSize, bit, i)
				}
			}
		}
	}
}

func TestChunksRoundTrip(t *testing.T) {
	for _, elemSize := range []int{1, 2, 3, 4, 8} {
		for _, elements := range []int{0, 5, 8, 2048, 2055, 20_011} {
			for _, blockElements := range []int{0, 8, 1000, 1 << 16} {
				for _, raw := range [][]byte{counts(elements, elemSize), noise(elements * elemSize)} {
					got := make([]byte, len(raw))
					err := Decode(got, Encode(nil, raw, elemSize, blockElements*elemSize), elemSize)
					if err != nil || !bytes.Equal(got, raw) {
						t.Fatalf("%d elements of %d bytes in blocks of %d differ (error: %v)", elements, elemSize, blockElements, err)
					}
				}
			}
		}
	}
}

func TestBlocksAreFoundAndDecodedWithoutAllocating(t *testing.T) {
	raw := counts(2*2048+16+3, 4)
	chunk := Encode(nil, raw, 4, 0)
	blocks, blockBytes, tailOffset, err := Walk([]Block{{}}, chunk, 4, len(raw))
	if err != nil || len(blocks) != 1+3 || blockBytes != 8192 || !bytes.Equal(chunk[tailOffset:], raw[len(raw)-12:]) {
		t.Fatalf("got %v, blocks of %d bytes, tail at %d, error %v", blocks, blockBytes, tailOffset, err)
	}
	last, got := blocks[3], make([]byte, 64)
	if err := DecodeBlock(got, chunk[last.Offset:][:last.Size], make([]byte, blockBytes), 4); err != nil || !bytes.Equal(got, raw[16384:][:64]) {
		t.Errorf("the short block differs (error: %v)", err)
	}
	full, scratch := make([]byte, blockBytes), make([]byte, blockBytes+Slack)
	allocations := testing.AllocsPerRun(5, func() {
		blocks, _, _, _ = Walk(blocks[:0], chunk, 4, len(raw))
		err = DecodeBlock(full, chunk[blocks[0].Offset:][:blocks[0].Size], scratch, 4)
	})
	if allocations != 0 || err != nil {
		t.Errorf("%v allocations (error: %v)", allocations, err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	raw := counts(5003, 4)
	good := Encode(nil, raw, 4, 0)
	with := func(at int, value uint32) []byte {
		chunk := slices.Clone(good)
		binary.BigEndian.PutUint32(chunk[at:], value)
		return chunk
	}
	for want, chunk := range map[string][]byte{
		"cannot be 11 bytes":              good[:11],
		"declares 7 raw bytes":            with(4, 7),
		"block size of 8200":              with(8, 8200),
		"block 1 of 3 has an impossible":  with(12, 1<<31),
		"impossible length of 0":          with(12, 0),
		"block 3 of 3 has an impossible":  good[:len(good)-1],
		"ends before block 4 of 5":        with(8, 4096),
		"block 1 of 3: damaged LZ4 data:": with(16, 0x00ffff00),
	} {
		if err := Decode(make([]byte, len(raw)), chunk, 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, elemSize := range []int{1, 2, 4, 8} {
		f.Add(Encode(nil, counts(1203, elemSize), elemSize, 512*elemSize), uint8(elemSize), uint16(1203*elemSize))
	}
	f.Fuzz(func(t *testing.T, chunk []byte, elemSize uint8, rawBytes uint16) {
		zeroed, dirty := make([]byte, rawBytes), noise(int(rawBytes))
		if Decode(zeroed, chunk, int(elemSize)) == nil && (Decode(dirty, chunk, int(elemSize)) != nil || !bytes.Equal(zeroed, dirty)) {
			t.Error("an accepted chunk leaves part of the output unwritten")
		}
	})
}
