package bitshuffle

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func appendLength(block []byte, length int) []byte {
	if length < 15 {
		return block
	}
	return append(append(block, bytes.Repeat([]byte{255}, (length-15)/255)...), byte((length-15)%255))
}

// appendSequence ends the block if length is 0.
func appendSequence(block, literals []byte, distance, length int) []byte {
	block = append(block, byte(min(len(literals), 15)<<4|min(max(length-4, 0), 15)))
	if block = append(appendLength(block, len(literals)), literals...); length == 0 {
		return block
	}
	return appendLength(binary.LittleEndian.AppendUint16(block, uint16(distance)), length-4)
}

var someNoise = noise(4096 + 16384)

// randomBlock is LZ4 with matches of every distance and length. Half of them end by repeating a plane, or part of one.
func randomBlock(random *rand.Rand, size, planeBytes int) (block, planes []byte) {
	add := func(literals []byte, distance, length int) {
		block, planes = appendSequence(block, literals, distance, length), append(planes, literals...)
		for range length {
			planes = append(planes, planes[len(planes)-distance])
		}
	}
	some := func(bits int) int { return random.IntN(2 << random.IntN(bits)) }
	fresh := func(n int) []byte { return someNoise[random.IntN(4096):][:n] }
	for varied := random.IntN(2 * size); len(planes) < varied; {
		literals, length := max(some(9), 1-len(planes)), 4+some(10)
		if len(planes)+literals+length > size-30 {
			break
		}
		add(fresh(literals), 1+some(9)%(len(planes)+literals), length)
	}
	if random.IntN(4) == 0 {
		add(fresh(size-len(planes)), 0, 0)
		return block, planes
	}
	distance, last := min(max(1, planeBytes>>random.IntN(9)), len(planes)+1), 5+random.IntN(12)
	add(fresh(1), distance, size-len(planes)-1-last)
	literals := bytes.Repeat(planes[len(planes)-distance:], last)[:last]
	literals[random.IntN(last)] ^= byte(random.IntN(4) / 3)
	add(literals, 0, 0)
	return block, planes
}

// decodeGuarded also reports whether the decoder kept within its output, and its scratch with the slack.
func decodeGuarded(block []byte, size, elemSize int) (raw []byte, ok, intact bool) {
	raw, rawIntact := guarded(size, 0)
	scratch, scratchIntact := guarded(size+Slack, 0)
	err := DecodeBlock(raw, append(bytes.Clone(block), noise(Slack)...)[:len(block)], scratch, elemSize)
	return raw, err == nil, rawIntact() && scratchIntact()
}

func TestBlocksOfEveryShapeAreDecoded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 1500 {
		elemSize, planeBytes := 1<<random.IntN(4), []int{32, 33, 96, 256}[random.IntN(4)]
		block, planes := randomBlock(random, 8*elemSize*planeBytes, planeBytes)
		want := make([]byte, len(planes))
		unshufflePlain(want, planes, elemSize)
		if got, ok, intact := decodeGuarded(block, len(want), elemSize); !ok || !intact || !bytes.Equal(got, want) {
			t.Fatalf("block %d, of %d-byte elements, differs (accepted: %v, within bounds: %v)", i, elemSize, ok, intact)
		}
	}
}

func FuzzBlockIsJudgedAsByTheLibrary(f *testing.F) {
	const size, elemSize = 2048, 4
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		block, _ := randomBlock(random, size, size/(8*elemSize))
		f.Add(block[:len(block)-random.IntN(9)])
		block = bytes.Clone(block)
		block[random.IntN(len(block))] = []byte{0, 15, 0xf0, 255}[random.IntN(4)]
		f.Add(block)
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		want := make([]byte, size)
		good := decodeBlockWith(want, block, make([]byte, size), elemSize, decompressLZ4) == nil
		if got, ok, intact := decodeGuarded(block, size, elemSize); ok != good || !intact || good && !bytes.Equal(got, want) {
			t.Errorf("accepted: %v, by the library: %v, within bounds: %v", ok, good, intact)
		}
	})
}
