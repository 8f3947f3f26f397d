//go:build !purego

package bitshuffle

import (
	"bytes"

	"golang.org/x/sys/cpu"
)

const (
	vectorBytes = 32
	stripBytes  = 2048 // gathered at once: one vector of each plane, for the largest elements
)

func unshuffle(dst, src []byte, elemSize int) {
	planeBytes := len(src) / (8 * elemSize)
	if !cpu.X86.HasAVX2 || planeBytes < vectorBytes || elemSize > 8 || elemSize&(elemSize-1) != 0 {
		unshufflePlain(dst, src, elemSize)
		return
	}
	scratch := make([]byte, stripBytes) // on the stack
	needed := neededBytes(src, planeBytes, elemSize)
	for at := 0; at < planeBytes; {
		at = min(at, planeBytes-vectorBytes) // the last strip may overlap the one before
		width := min(stripBytes/(8*needed), (planeBytes-at)&^(vectorBytes-1))
		strip := dst[8*elemSize*at:][:8*elemSize*width]
		if needed == elemSize {
			gather(strip, scratch, src[at:], planeBytes, elemSize)
		} else {
			narrow := scratch[:8*needed*width]
			gather(narrow, strip, src[at:], planeBytes, needed)
			extend(strip, narrow, needed, elemSize)
		}
		at += width
	}
}

// neededBytes is 1 or 2 if all elements are signed numbers of that size, extended: their upper planes then repeat
// the sign's. That holds for most of a counting detector's frame, gaps included, which have all bits set.
func neededBytes(planes []byte, planeBytes, elemSize int) int {
	for size := 1; size < elemSize && elemSize <= 4; size *= 2 {
		upper := 8 * size * planeBytes
		if bytes.Equal(planes[upper:], planes[upper-planeBytes:len(planes)-planeBytes]) {
			return size
		}
	}
	return elemSize
}

// gather fills dst with elements from their planes: the lower and the upper halves of the elements apart, and then
// both together. It overwrites as much of scratch.
func gather(dst, scratch, planes []byte, planeBytes, elemSize int) {
	if elemSize == 1 {
		transposePlanes(dst, planes[:7*planeBytes+len(dst)/8], planeBytes)
		return
	}
	lower, upper := scratch[:len(dst)/2], scratch[len(dst)/2:len(dst)]
	gather(lower, dst, planes, planeBytes, elemSize/2)
	gather(upper, dst, planes[4*elemSize*planeBytes:], planeBytes, elemSize/2)
	switch elemSize {
	case 2:
		interleave8(dst, lower, upper)
	case 4:
		interleave16(dst, lower, upper)
	default:
		interleave32(dst, lower, upper)
	}
}

func extend(dst, src []byte, from, to int) {
	switch {
	case to == 2:
		extend8to16(dst, src)
	case from == 1:
		extend8to32(dst, src)
	default:
		extend16to32(dst, src)
	}
}

// Each of these fills dst, whose length is a positive multiple of 256.

//go:noescape
func transposePlanes(dst, planes []byte, planeBytes int)

//go:noescape
func interleave8(dst, lower, upper []byte)

//go:noescape
func interleave16(dst, lower, upper []byte)

//go:noescape
func interleave32(dst, lower, upper []byte)

//go:noescape
func extend8to16(dst, src []byte)

//go:noescape
func extend8to32(dst, src []byte)

//go:noescape
func extend16to32(dst, src []byte)
