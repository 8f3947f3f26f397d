package tpx3

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
)

// Times are counted in ticks of 25 ns, and in fine steps that divide both the hits' 1.5625 ns and the triggers' 3.125/12 ns.
const (
	stepsPerTick        = 96
	stepsPerMicrosecond = 40 * stepsPerTick
	hitClockBits        = 30 // of ticks
	triggerClockBits    = 32
)

// The top byte of a packet, or for pixels its top four bits.
const (
	hitKind      = 0xb
	countKind    = 0xa // a pixel's sum over a frame
	timeLowKind  = 0x44
	timeHighKind = 0x45
)

// Triggers names the edges on the two inputs, the usual one first.
var Triggers = []string{"tdc1_rising", "tdc1_falling", "tdc2_rising", "tdc2_falling"}

// triggerKinds has the top byte of each of the Triggers.
var triggerKinds = []packet{0x6f, 0x6a, 0x6e, 0x6b}

const (
	magic = 0x33585054 // "TPX3"
	// segmentBytes is how much is read at once, and how far apart the index's entries are. It holds any chunk.
	segmentBytes = 128 << 10
)

type packet uint64

func (p packet) bits(low, count int) int64 { return int64(p >> low & (1<<count - 1)) }

func (p packet) isHit() bool { return p>>60 == hitKind }
func (p packet) col() int64  { return p.bits(53, 7)<<1 | p.bits(46, 1) }
func (p packet) row() int64  { return p.bits(47, 6)<<2 | p.bits(44, 2) }
func (p packet) tot() int64  { return p.bits(20, 10) }

func (p packet) hitTicks() int64     { return p.bits(0, 16)<<14 | p.bits(30, 14) }
func (p packet) triggerTicks() int64 { return p.bits(12, 32) }

// clock undoes the wrapping of the counters. It must see every packet, in order.
type clock struct {
	now     int64  // in ticks: the latest global time
	low     int64  // the first half of the next
	trigger packet // the kind that counts as one
	follows bool   // the file has no global times, so now is the latest hit or trigger
}

func (c *clock) unwrap(ticks int64, bits int) int64 {
	ticks = c.now + (ticks-c.now)<<(64-bits)>>(64-bits)
	if c.follows {
		c.now = ticks
	}
	return ticks
}

// hit gives a hit's time in steps.
func (c *clock) hit(p packet) int64 {
	return c.unwrap(p.hitTicks(), hitClockBits)*stepsPerTick - p.bits(16, 4)*stepsPerTick/16
}

// other takes any packet but a hit, and gives the time in steps if it is a trigger.
func (c *clock) other(p packet) (steps int64, isTrigger bool) {
	switch p >> 56 {
	case timeLowKind:
		c.low = p.bits(16, 32)
	case timeHighKind:
		c.now = p.bits(16, 16)<<32 | c.low
	case c.trigger:
		return c.unwrap(p.triggerTicks(), triggerClockBits)*stepsPerTick + p.bits(9, 3)*12 + p.bits(5, 4) - 1, true
	}
	return 0, false
}

// readSegment visits the whole chunks that one read from an offset brings, and gives the offset after them.
func readSegment(src *raster.Source, offset int64, visit func(chip uint8, packets []packet)) (int64, error) {
	scratch := raster.Borrow(int(min(segmentBytes, src.Size()-offset)))
	defer scratch.Release()
	if err := src.Fill(scratch.Bytes, offset); err != nil {
		return 0, err
	}
	words, at := dtype.View[packet](scratch.Bytes), 0
	for at < len(words) {
		header := words[at]
		size := int(header.bits(48, 16))
		if header.bits(0, 32) != magic || size%8 != 0 {
			return 0, raster.Damaged(offset+8*int64(at), "a chunk should start here")
		}
		end := at + 1 + size/8
		if end > len(words) {
			break
		}
		visit(uint8(header>>32), words[at+1:end])
		at = end
	}
	if at == 0 {
		return 0, event.Incomplete("the file is cut short: it ends inside the chunk at byte %d", offset)
	}
	return offset + 8*int64(at), nil
}
