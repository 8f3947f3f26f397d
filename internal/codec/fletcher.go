package codec

import (
	"encoding/binary"
	"fmt"
	"slices"
)

func decodeFletcher32(_ []uint32, src []byte, _ int) ([]byte, error) {
	if len(src) < 4 {
		return nil, errShort
	}
	data := src[:len(src)-4]
	stored, computed := binary.LittleEndian.Uint32(src[len(data):]), fletcher32(data)
	swapped := computed>>8&0x00ff00ff | computed<<8&0xff00ff00 // as HDF5 wrote it before 1.6.3
	if stored != computed && stored != swapped {
		return nil, fmt.Errorf("the chunk is damaged: its checksum is %08x, but %08x is stored", computed, stored)
	}
	return data, nil
}

// fletcher32 sums big-endian 16-bit words in ones' complement, where a positive multiple of 65535 is 65535 and not 0.
func fletcher32(data []byte) uint32 {
	var sum, sumOfSums uint64
	for run := range slices.Chunk(data, 1<<16) {
		for ; len(run) >= 2; run = run[2:] {
			sum += uint64(binary.BigEndian.Uint16(run))
			sumOfSums += sum
		}
		if len(run) == 1 {
			sum += uint64(run[0]) << 8
			sumOfSums += sum
		}
		if sum > 0 {
			sum, sumOfSums = (sum-1)%65535+1, (sumOfSums-1)%65535+1
		}
	}
	return uint32(sumOfSums<<16 | sum)
}
