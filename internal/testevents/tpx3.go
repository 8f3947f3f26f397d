package testevents

import (
	"encoding/binary"
	"slices"
)

// Packet is a word of a Timepix3 stream. Times are given in full, and wrap as the hardware's counters do.
type Packet uint64

// Hit is a pixel's hit at a time in units of 1.5625 ns, with its time over threshold in units of 25 ns.
func Hit(col, row, tot int, time int64) Packet {
	ticks := (time + 15) / 16
	x, y, t := Packet(col), Packet(row), Packet(ticks)
	return 0xb<<60 | x>>1<<53 | y>>2<<47 | x&1<<46 | y&3<<44 | t&0x3fff<<30 | Packet(tot)<<20 | Packet(16*ticks-time)<<16 | t>>14&0xffff
}

// Trigger is a rising edge on TDC1 at a time in units of 3.125 ns.
func Trigger(time int64) Packet { return 0x6f<<56 | Packet(time)&(1<<35-1)<<9 | 1<<5 }

// GlobalTime is the two packets that tell the time in units of 25 ns.
func GlobalTime(time int64) []Packet {
	return []Packet{0x44<<56 | Packet(uint32(time))<<16, 0x45<<56 | Packet(time>>32)<<16}
}

// AppendChunks adds a chip's packets to the content of a .tpx3 file.
func AppendChunks(content []byte, chip uint8, packets ...Packet) []byte {
	for chunk := range slices.Chunk(packets, 8000) {
		content = binary.LittleEndian.AppendUint16(append(content, 'T', 'P', 'X', '3', chip, 0), uint16(8*len(chunk)))
		for _, p := range chunk {
			content = binary.LittleEndian.AppendUint64(content, uint64(p))
		}
	}
	return content
}
