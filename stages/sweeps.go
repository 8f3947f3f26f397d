package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/flow"
)

// Frames that are few or large are read again for each sweep, so that no budget has to hold a whole one.
const (
	fewFrames  = 4
	largeFrame = 64 << 20
)

// sweep goes once over the pixels of each frame. found has a buffer for each of the findings, which it reads or fills.
type sweep func(m flow.Memory, shape flow.Shape, found []device.Buffer) flow.PushFunc

// sweeps is work in which each sweep needs what those before it have found in the whole frame. The last gives the output.
type sweeps struct {
	frames, out *flow.Desc
	findings    []int64 // bytes for each frame
	each        []sweep
}

func (s sweeps) step() *flow.Step {
	if s.frames.Records > fewFrames && s.frames.Columns[0].Bytes() <= largeFrame {
		return &flow.Step{Out: s.out, Needs: flow.Needs{WholeFrames: true}, Start: s.startTogether}
	}
	kept := make([][]byte, len(s.findings))
	for i, size := range s.findings {
		kept[i] = make([]byte, s.frames.Records*size)
	}
	var step *flow.Step
	for i := range s.each {
		step = &flow.Step{Out: &flow.Desc{}, Earlier: step, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
			return s.startPass(m, shape, i, kept), shape
		}}
	}
	step.Out = s.out
	return step
}

func (s sweeps) scratch(m flow.Memory, shape flow.Shape) (found []device.Buffer) {
	for _, size := range s.findings {
		found = append(found, m.Scratch(shape.Records*size))
	}
	return found
}

func (s sweeps) startTogether(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
	found, pushes := s.scratch(m, shape), []flow.PushFunc{}
	for _, start := range s.each {
		pushes = append(pushes, start(m, shape, found))
	}
	return flow.PushFunc(func(w flow.Work, in []flow.Block) (out flow.Block) {
		for _, push := range pushes {
			out = push(w, in)
		}
		return out
	}), shape
}

// startPass runs one sweep, with the findings kept on the host from pass to pass.
func (s sweeps) startPass(m flow.Memory, shape flow.Shape, number int, kept [][]byte) flow.PushFunc {
	found, pinned := s.scratch(m, shape), [][]byte{}
	for _, buffer := range found {
		pinned = append(pinned, m.Mirror(buffer.Size).Host)
	}
	push := s.each[number](m, shape, found)
	return func(w flow.Work, in []flow.Block) flow.Block {
		box := in[0].Box
		for i, size := range s.findings {
			if number > 0 && box.Y0 == 0 {
				copy(pinned[i], kept[i][box.First*size:box.End()*size])
				w.Upload(found[i], pinned[i][:box.N*size])
			}
		}
		out := push(w, in)
		for i, size := range s.findings {
			if number < len(s.each)-1 && box.Y1 == s.frames.Height {
				w.Download(pinned[i][:box.N*size], found[i])
				w.Then(func() error {
					copy(kept[i][box.First*size:], pinned[i][:box.N*size])
					return nil
				})
			}
		}
		return out
	}
}
