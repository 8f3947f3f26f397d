//go:build !amd64

package byteoffset

func decode32(dst []int32, src []byte, value int32) (written, read int, last int32) {
	return decode(dst, src, value)
}
