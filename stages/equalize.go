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

var equalizeSpec = spec.Spec{
	Name: "equalize", Version: 1,
	Summary: "Spreads each frame's pixels evenly over the grey levels.",
	Help: "A pixel becomes ⌊white·C/N⌋, where C of the frame's N valid pixels are in its bin or below. White is 255 for 8-bit frames, " +
		"and 65,535 for all others. The result is uint8 or uint16 or, if pixels can be left out, float32 with NaN for those.\n\n" + levelsHelp,
	Example: "use: equalize",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Frames,
	Fields: []spec.Field{levelBinsField},
	New:    func(v spec.Values) (flow.Stage, error) { return equalize{v.Int("bins")}, nil },
}

type equalize struct{ bins int }

func (s equalize) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	const foundTable = foundLevels
	frames, l := in[0], levelsOf(in[0], s.bins)
	grey := dtype.Uint16
	if isWhole(frames) && frames.Columns[0].Type.Size() == 1 {
		grey = dtype.Uint8
	}
	_, white := grey.Limits()
	if !allValid(frames) {
		grey = dtype.Float32
	}
	out := paintingOf(frames, grey, frames.Height, frames.Width)
	out.Columns[0].Unit, out.Pixels.Header = fmt.Sprint("1/", white), frames.Pixels.Header
	out.Pixels.Picture = "equalize has made each pixel a grey"
	tables := conclusion{[]int64{2 * l.bins}, func(w flow.Work, f operand.Frames, counted operand.Levels, found []device.Buffer) {
		kernels.EqualizingTables(w, f, counted, int64(white), found[foundTable])
	}}
	return l.step(out, tables, func(m flow.Memory, shape flow.Shape, found []device.Buffer) flow.PushFunc {
		return startPainting(m, shape, frames, out, func(w flow.Work, f operand.Frames, to operand.Image) {
			kernels.Equalize(w, f, l.in(found), found[foundTable], to)
		})
	}), nil
}
