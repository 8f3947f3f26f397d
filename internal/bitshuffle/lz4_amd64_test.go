//go:build !purego

package bitshuffle

import (
	"bytes"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// A count also shows that the block did not fall to the library.
func TestFlaggedPixelsAreCountedUnlessAnotherIsLarge(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	for _, elemSize := range []int{1, 2, 4, 8} {
		raw := counts(2048, elemSize)
		for large, want := range []int{12, Unknown} {
			raw[5*elemSize] = byte(63 + large)
			chunk := slices.Grow(Encode(nil, raw, elemSize, len(raw)), Slack)
			got := make([]byte, len(raw))
			count, err := DecodeCounting(got, chunk[headerBytes+lengthBytes:], make([]byte, len(raw)+Slack), elemSize, 6)
			if count != want || err != nil || !bytes.Equal(got, raw) {
				t.Errorf("%d-byte elements: counted %d, want %d (error: %v)", elemSize, count, want, err)
			}
		}
	}
}
