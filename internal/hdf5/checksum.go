package hdf5

import (
	"encoding/binary"
	"math/bits"
)

// lookup3 is Bob Jenkins's hash of that name with seed 0, the checksum of HDF5 metadata.
func lookup3(data []byte) uint32 {
	a := 0xdeadbeef + uint32(len(data))
	b, c := a, a
	if len(data) == 0 {
		return c
	}
	word := binary.LittleEndian.Uint32
	for ; len(data) > 12; data = data[12:] {
		a, b, c = a+word(data), b+word(data[4:]), c+word(data[8:])
		a, c = stir(a, c, 4), c+b
		b, a = stir(b, a, 6), a+c
		c, b = stir(c, b, 8), b+a
		a, c = stir(a, c, 16), c+b
		b, a = stir(b, a, 19), a+c
		c, b = stir(c, b, 4), b+a
	}
	var tail [12]byte
	copy(tail[:], data)
	a, b, c = a+word(tail[:]), b+word(tail[4:]), c+word(tail[8:])
	for _, shift := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, shift), a
	}
	return b
}

func stir(x, y uint32, shift int) uint32 { return (x - y) ^ bits.RotateLeft32(y, shift) }
