package kernels

import (
	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

const censusPixels = 32 * blockThreads

type censusArgs struct {
	frames operand.Frames
	tally  operand.Tally
}

// Census counts the stored values that are not valid, masked or not. Those in the saturated range are added to
// the second int64 of counts, and the others to the first.
func Census(q device.Queue, frames operand.Frames, saturated operand.Range, counts device.Buffer) {
	a := censusArgs{frames, operand.Tally{Type: frames.Type, Valid: frames.Valid, Saturated: saturated, Counts: counts}}
	if q.Host() {
		if mayVectorize(q) {
			a.skip(vector.Census(&a.frames, saturated, int64s(counts)))
		}
		a.twin()
		return
	}
	launch(q, "census", blockPer(ceilDiv(frames.Pixels(), censusPixels), frames.N), a)
}

// skip leaves of each frame's band only what follows its first pixels, as one row.
func (a *censusArgs) skip(pixels int64) {
	if f := &a.frames; pixels > 0 {
		f.Data, f.Width, f.Y1 = f.Data.From(pixels*int64(f.Element().Size())), f.Pixels()-pixels, f.Y0+1
	}
}

func (a *censusArgs) twin() {
	counts, values := int64s(a.tally.Counts), make([]float64, a.frames.Width)
	for frame := range a.frames.N {
		for first := int64(0); first < a.frames.Pixels(); first += a.frames.Width {
			storedPixels(&a.frames, frame, first, values)
			for _, v := range values {
				tallyValue(counts, a.frames.Valid, a.tally.Saturated, v, 1)
			}
		}
	}
}

func tallyValue(counts []int64, valid, saturated operand.Range, v float64, pixels int64) {
	switch {
	case valid.Holds(v):
	case saturated.Holds(v):
		counts[1] += pixels
	default:
		counts[0] += pixels
	}
}
