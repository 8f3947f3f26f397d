package bitshuffle

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAChunkInPiecesOfAnySizeGivesTheSameBlocks(t *testing.T) {
	raw := make([]byte, 1004)
	_, _ = rand.NewChaCha8([32]byte{}).Read(raw[:700])
	chunk := Encode(nil, raw, 4, 64)
	want, _, tail, err := Walk(nil, chunk, 4, len(raw))
	if err != nil || len(want) != 16 || tail != len(chunk)-12 {
		t.Fatalf("the whole chunk gives %d blocks, a tail at %d of %d, and %v", len(want), tail, len(chunk), err)
	}
	for size := 1; size < 100; size++ {
		w := Walker{ChunkBytes: len(chunk), ElemSize: 4, RawBytes: len(raw)}
		for piece := range slices.Chunk(chunk, size) {
			if err := w.Take(piece); err != nil {
				t.Fatalf("pieces of %d bytes: %v", size, err)
			}
		}
		if !slices.Equal(w.Blocks, want) || w.TailOffset() != tail {
			t.Errorf("pieces of %d bytes give %v and a tail at %d", size, w.Blocks, w.TailOffset())
		}
	}
}
