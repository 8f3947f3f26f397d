package byteoffset

import (
	"sync"

	"golang.org/x/sys/cpu"
)

// patterns tells how to read the codes of one or three bytes that start in a group of 8 bytes, so that
// bright frames, where such codes alternate at random, decode without branches. The index has a bit for each byte
// that is 0x80, plus 256 times the number of bytes, up to 2, that still belong to the group before.
type patterns struct {
	// Each 32-bit lane takes a step into its top bytes. Its lowest byte also tells how far to shift that down.
	shuffles [3 << 8][8][4]byte
	next     [3 << 8]uint16 // the part of the next group's index that this one decides
	pixels   [3 << 8]uint8
}

var patternTable = sync.OnceValue(func() *patterns {
	const zero = 0x80 // makes a shuffle clear the byte
	table := new(patterns)
	for index := range table.shuffles {
		at := byte(index >> 8)
		for lane := range table.shuffles[index] {
			shuffle := &table.shuffles[index][lane]
			switch {
			case at >= 8:
				*shuffle = [4]byte{zero, zero, zero, zero}
				continue
			case index>>at&1 == 1:
				*shuffle, at = [4]byte{zero | 16, zero, at + 1, at + 2}, at+3
			default:
				*shuffle, at = [4]byte{zero | 24, zero, zero, at}, at+1
			}
			table.pixels[index]++
		}
		table.next[index] = uint16(at-8) << 8
	}
	return table
})

// decodeAVX2 is decode, but stops within 32 pixels or 40 bytes of an end, and shortly before a step of
// over 16 bits. It may write over pixels of dst past those that it reports.
//
//go:noescape
func decodeAVX2(dst []int32, src []byte, table *patterns, value int32) (written, read int, last int32)

func decode32(dst []int32, src []byte, value int32) (written, read int, last int32) {
	if !cpu.X86.HasAVX2 {
		return decode(dst, src, value)
	}
	for {
		pixels, codes, fast := decodeAVX2(dst[written:], src[read:], patternTable(), value)
		written, read = written+pixels, read+codes
		pixels, codes, value = decode(dst[written:min(written+32, len(dst))], src[read:], fast)
		written, read = written+pixels, read+codes
		if pixels == 0 {
			return written, read, value
		}
	}
}
