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

func canVectorize(planeBytes, elemSize int) bool {
	return cpu.X86.HasAVX2 && planeBytes >= vectorBytes && elemSize <= 8 && elemSize&(elemSize-1) == 0
}

func hasGFNI() bool { return cpu.X86.HasAVX512F && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512GFNI }

func unshuffle(dst, src []byte, elemSize int) {
	if planeBytes := len(src) / (8 * elemSize); canVectorize(planeBytes, elemSize) {
		unshuffleLower(dst, neededPlanes(src, planeBytes), planeBytes, elemSize)
	} else {
		unshufflePlain(dst, src, elemSize)
	}
}

// unshuffleLower takes the planes of the elements' lower bytes. Any that are left out repeat the last.
func unshuffleLower(dst, src []byte, planeBytes, elemSize int) {
	needed := len(src) / (8 * planeBytes)
	for at := 0; at < planeBytes; {
		at = min(at, planeBytes-vectorBytes) // the last strip may overlap the one before
		width := min(stripBytes/(8*needed), (planeBytes-at)&^(vectorBytes-1))
		strip := dst[8*elemSize*at:][:8*elemSize*width]
		if needed == elemSize {
			gather(strip, make([]byte, stripBytes), src[at:], planeBytes, elemSize) // on the stack
		} else {
			narrow := strip[len(strip)-8*needed*width:] // which extend has read by the time that it writes there
			gather(narrow, strip, src[at:], planeBytes, needed)
			extend(strip, narrow, needed, elemSize)
		}
		at += width
	}
}

// neededPlanes is those of the smallest signed numbers that give all the elements when extended: the upper planes then repeat
// the sign's. That holds for most of a counting detector's frame, gaps included, which have all bits set.
func neededPlanes(planes []byte, planeBytes int) []byte {
	upper := 8 * planeBytes
	for !bytes.Equal(planes[upper:], planes[upper-planeBytes:len(planes)-planeBytes]) {
		upper *= 2
	}
	return planes[:upper]
}

// gather fills dst with elements from their planes: the lower and the upper halves of the elements apart, and then
// both together. It overwrites as much of scratch.
func gather(dst, scratch, planes []byte, planeBytes, elemSize int) {
	if elemSize == 1 {
		if planes = planes[:7*planeBytes+len(dst)/8]; hasGFNI() {
			transposePlanes512(dst, planes, planeBytes)
		} else {
			transposePlanes(dst, planes, planeBytes)
		}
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
	case to == 4 && from == 1 && hasGFNI():
		extend8to32By512(dst, src)
	case to == 4 && from == 1:
		extend8to32(dst, src)
	case to == 4:
		extend16to32(dst, src)
	case from == 1:
		extend8to64(dst, src)
	case from == 2:
		extend16to64(dst, src)
	default:
		extend32to64(dst, src)
	}
}

// squareOrders brings together, for transposePlanes512, the bytes that planes 7 down to 0 have at each of 8 places.
// It takes them from two registers with 16 places of 4 planes each, and is given for both halves of those places.
//
//nolint:unused // the assembly reads it
var squareOrders = func() (orders [2][64]byte) {
	for i := range 128 {
		place, plane := i/8, 7-i%8
		orders[i/64][i%64] = byte(16*plane + place)
	}
	return orders
}()

// Each of these fills dst, whose length is a positive multiple of 256.

//go:noescape
func transposePlanes(dst, planes []byte, planeBytes int)

//go:noescape
func transposePlanes512(dst, planes []byte, planeBytes int)

//go:noescape
func extend8to32By512(dst, src []byte)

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

//go:noescape
func extend8to64(dst, src []byte)

//go:noescape
func extend16to64(dst, src []byte)

//go:noescape
func extend32to64(dst, src []byte)
