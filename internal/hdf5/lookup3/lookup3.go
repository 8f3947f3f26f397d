// Package lookup3 computes the checksum of HDF5's metadata: Bob Jenkins's lookup3 hash, with a seed of 0.
package lookup3

import (
	"encoding/binary"
	"math/bits"
)

// Ignored makes every checksum match. Only fuzz tests set it, so that their damage reaches the code behind checksums.
var Ignored bool

// Matches reports whether data has the stored checksum.
func Matches(data []byte, stored uint32) bool { return Ignored || Sum(data) == stored }

// Sum is the checksum of data.
func Sum(data []byte) uint32 {
	a := 0xdeadbeef + uint32(len(data))
	b, c := a, a
	for len(data) > 0 {
		var words [12]byte
		data = data[copy(words[:], data):]
		a += binary.LittleEndian.Uint32(words[0:])
		b += binary.LittleEndian.Uint32(words[4:])
		c += binary.LittleEndian.Uint32(words[8:])
		if len(data) == 0 {
			return final(a, b, c)
		}
		for _, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, turn)
		}
	}
	return c
}

func final(a, b, c uint32) uint32 {
	for _, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, turn), a
	}
	return b
}
