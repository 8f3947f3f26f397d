package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

const (
	realBins    = 1 << 16
	integerBins = 1 << 20 // enough for the 20-bit counters of photon-counting detectors
)

var levelBinsField = spec.Optional("bins", spec.Int().Between(2, 1<<24),
	"The most bins that a frame's histogram may have; by default 1,048,576 for integers and 65,536 for reals.")

const levelsHelp = "A frame's histogram spans its least to its greatest valid pixel. Integers have a bin each or, " +
	"if they span more than `bins`, one for every 2, 4, 8, ... of them. An image of any size is streamed in bands, " +
	"and read twice, or three times if it has reals or more than 16 bits."

// levels is how the histograms of some frames are binned.
type levels struct {
	frames *flow.Desc
	bins   int64
	byType bool // there is a bin for every value of the type, so the frame's own span need not be known
}

// levelsOf takes the default if bins is 0.
func levelsOf(frames *flow.Desc, bins int) levels {
	l := levels{frames: frames, bins: int64(bins)}
	if bins == 0 {
		if l.bins = realBins; isWhole(frames) {
			l.bins = integerBins
		}
	}
	if size := frames.Columns[0].Type.Size(); isWhole(frames) && size <= 2 && l.bins >= 1<<(8*size) {
		l.bins, l.byType = 1<<(8*size), true
	}
	return l
}

// The findings of a step that counts levels. What it concludes from them follows.
const (
	foundMin = iota
	foundMax
	foundLevels
)

// in describes the levels to kernels, but for their counts.
func (l levels) in(found []device.Buffer) operand.Levels {
	if l.byType {
		lo, hi := l.frames.Columns[0].Type.Limits()
		return operand.Levels{Lo: lo, Hi: hi, Bins: l.bins}
	}
	return operand.Levels{Min: found[foundMin], Max: found[foundMax], Bins: l.bins}
}

// conclusion turns whole histograms into findings of these sizes.
type conclusion struct {
	sizes []int64
	draw  func(w flow.Work, frames operand.Frames, counted operand.Levels, found []device.Buffer)
}

// step counts each frame's levels, draws a conclusion, and goes over the frame again to give out.
func (l levels) step(out *flow.Desc, c conclusion, last sweep) *flow.Step {
	s := sweeps{frames: l.frames, out: out, findings: append([]int64{foundMin: 8, foundMax: 8}, c.sizes...)}
	if !l.byType {
		s.each = append(s.each, l.span)
	}
	s.each = append(s.each, l.count(c), last)
	return s.step()
}

func (l levels) span(m flow.Memory, shape flow.Shape, found []device.Buffer) flow.PushFunc {
	unused := func() device.Buffer { return m.Scratch(8 * shape.Records) }
	tally := startTally(m, shape, l.frames, operand.Stats{Min: found[foundMin], Max: found[foundMax], Sum: unused(), Mean: unused(), Valid: unused()})
	return func(w flow.Work, in []flow.Block) flow.Block {
		tally(w, in[0])
		return flow.Block{}
	}
}

func (l levels) count(c conclusion) sweep {
	return func(m flow.Memory, shape flow.Shape, found []device.Buffer) flow.PushFunc {
		load, counted := l.frames.Loader(m), l.in(found)
		counted.Counts = m.Scratch(8 * l.bins * shape.Records)
		return func(w flow.Work, in []flow.Block) flow.Block {
			frames := load(in[0])
			if kernels.CountLevels(w, frames, counted); in[0].Y1 == l.frames.Height {
				c.draw(w, frames, counted, found)
			}
			return flow.Block{}
		}
	}
}
