package byteoffset

import "golang.org/x/sys/cpu"

// decodeAVX2 is decode, but stops within 32 pixels or 48 bytes of an end, and before an 8-byte step.
// It may write over pixels of dst past those that it reports.
//
//go:noescape
func decodeAVX2(dst []int32, src []byte, value int32) (written, read int, last int32)

func decode32(dst []int32, src []byte, value int32) (written, read int, last int32) {
	if !cpu.X86.HasAVX2 {
		return decode(dst, src, value)
	}
	for {
		pixels, codes, fast := decodeAVX2(dst[written:], src[read:], value)
		written, read = written+pixels, read+codes
		pixels, codes, value = decode(dst[written:min(written+32, len(dst))], src[read:], fast)
		written, read = written+pixels, read+codes
		if pixels == 0 {
			return written, read, value
		}
	}
}
