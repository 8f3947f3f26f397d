package kernels

import (
	"math"
	"math/bits"
	"sync"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

const unpackThreads, windowsPerGroup = 64, 2

type unpackArgs struct {
	packed                operand.Packed
	windows, first, count int64
	out                   device.Buffer
	stride                int64
	tally                 operand.Tally
	validBits             int64   // every value of this many bits is valid; -1 if not even 0 is, or for floats
	allOnes               float64 // the value that has every bit set
}

// Unpack decodes count windows of each frame, from window first on. Frames are stride bytes apart in out.
// What a damaged frame gives is not defined.
func Unpack(q device.Queue, packed operand.Packed, first, count int64, out device.Buffer, stride int64) {
	UnpackAndTally(q, packed, first, count, out, stride, operand.Tally{})
}

// UnpackAndTally is Unpack and, unless the tally has no counts, Census in one sweep.
func UnpackAndTally(q device.Queue, packed operand.Packed, first, count int64, out device.Buffer, stride int64, tally operand.Tally) {
	a := unpackArgs{packed: packed, windows: packed.Windows(), first: first, count: count, out: out, stride: stride, tally: tally}
	a.validBits, a.allOnes = bitPatterns(tally)
	if q.Host() {
		a.twin(q)
		return
	}
	launch(q, "unpack", device.Grid{X: int(ceilDiv(count, windowsPerGroup)), Y: int(packed.N), Threads: unpackThreads}, a)
}

func bitPatterns(tally operand.Tally) (validBits int64, allOnes float64) {
	element, valid := dtype.Type(tally.Type), tally.Valid
	if tally.Counts.Size == 0 || element.IsFloat() || !valid.Holds(0) {
		return -1, 0
	}
	_, greatest := element.Limits()
	if allOnes = -1; element.IsUnsigned() {
		allOnes = greatest
	}
	top := min(valid.Hi, greatest, math.MaxInt32)
	if valid.Blank > 0 {
		top = min(top, math.Ceil(valid.Blank)-1)
	}
	return int64(bits.Len32(uint32(top)+1)) - 1, allOnes
}

var planeBuffers = sync.Pool{New: func() any { return new([operand.MaxPackedBlock + bitshuffle.Slack]byte) }}

func (a *unpackArgs) twin(q device.Queue) {
	planes := planeBuffers.Get().(*[operand.MaxPackedBlock + bitshuffle.Slack]byte)
	defer planeBuffers.Put(planes)
	p, stored := &a.packed, a.packed.Stored.Bytes()
	var allOnes int64
	for frame := range p.N {
		for i, block := range device.Elements[bitshuffle.Block](p.Blocks)[frame*a.windows+a.first:][:a.count] {
			window := a.out.Slice(frame*a.stride+int64(i)*p.BlockBytes, min(p.BlockBytes, p.FrameBytes-(a.first+int64(i))*p.BlockBytes))
			in, out, counted := stored[block.Offset:], window.Bytes(), 0
			shuffled := len(out) &^ int(8*p.ElementSize-1)
			if shuffled > 0 {
				var err error
				if counted, err = bitshuffle.DecodeCounting(out[:shuffled], in[:block.Size], planes[:], int(p.ElementSize), int(a.validBits)); err != nil {
					uint32s(p.Damaged)[frame] = 1
				}
			}
			if copy(out[shuffled:], in[block.Size:]) > 0 || counted == bitshuffle.Unknown || !mayVectorize(q) {
				a.census(q, window)
			} else {
				allOnes += int64(counted)
			}
		}
	}
	if allOnes > 0 {
		tallyValue(int64s(a.tally.Counts), a.tally.Valid, a.tally.Saturated, a.allOnes, allOnes)
	}
}

func (a *unpackArgs) census(q device.Queue, window device.Buffer) {
	if t := &a.tally; t.Counts.Size > 0 {
		Census(q, operand.Frames{Data: window, Type: t.Type, N: 1, Width: window.Size / a.packed.ElementSize, Y1: 1, Valid: t.Valid}, t.Saturated, t.Counts)
	}
}
