package stages

import (
	"fmt"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var previewSpec = spec.Spec{
	Name: "preview", Version: 1,
	Summary: "Shrinks each frame by averaging square boxes, for a picture that `write` can save as `png`.",
	Help: "A box gives the mean of its valid pixels, rounded down for integers, or NaN if it has none. " +
		"Those at the right and lower edges use the pixels that they have. An image of any size is streamed in bands.",
	Example: "use: preview\nfactor: 16",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Frames,
	Fields: []spec.Field{
		spec.Default("factor", spec.Int().Between(2, kernels.MaxShrink).Unit("pixels"), 64, "The side of a box."),
	},
	New: func(v spec.Values) (flow.Stage, error) { return preview{v.Int("factor")}, nil },
}

type preview struct{ factor int }

func (s preview) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames, element := in[0], imageType(in[0])
	if element.Size() == 8 { // the means are formed in float64, and the ends of 64-bit integers would not convert back
		element = dtype.Float64
	}
	out := paintingOf(frames, element, (frames.Height+s.factor-1)/s.factor, (frames.Width+s.factor-1)/s.factor)
	out.Pixels.Picture = fmt.Sprintf("preview has made each pixel the mean of %[1]d × %[1]d", s.factor)
	return &flow.Step{Out: out, Needs: flow.Needs{Rows: s.factor, Gathers: true}, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		size := out.Columns[0].Bytes()
		load, to := frames.Loader(m), operand.Image{Pixels: m.Scratch(shape.Records * size), Type: int64(element)}
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			if kernels.Shrink(w, load(in[0]), int64(s.factor), int64(out.Height), to); in[0].Y1 < frames.Height {
				return flow.Block{}
			}
			return flow.Block{Box: flow.Box{First: in[0].First, N: in[0].N, Y1: out.Height}, Columns: []device.Buffer{to.Pixels}, Stride: size}
		}), flow.Shape{Records: shape.Records, Rows: out.Height}
	}}, nil
}
