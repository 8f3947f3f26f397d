package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
)

// computedFrames describes what a stage makes of frames: float64 pixels and variances, to which the validity rule and
// the dark have been applied. If common is set, they can also give their common noise.
func computedFrames(frames *flow.Desc, common bool) *flow.Desc {
	out, pixels := frames.Clone(), int64(frames.Height)*int64(frames.Width)
	out.Pixels.Valid, out.Pixels.Dark, out.Pixels.Rescaled = flow.AllFinite(), nil, true
	out.Columns = []flow.Column{
		{Name: "signal", Type: dtype.Float64, Length: pixels, Power: 1},
		{Name: "variance", Type: dtype.Float64, Length: pixels, Power: 2},
	}
	if common {
		out.Columns = append(out.Columns, newCommon(out.Columns[1]))
	}
	return out
}

// partLoader is a loader that leaves the mask and the flat for a later stage.
func partLoader(frames *flow.Desc, m flow.Memory) func(flow.Block) operand.Frames {
	part := *frames
	part.Pixels.Mask, part.Pixels.Flat = nil, nil
	return part.Loader(m)
}

// bandScratch takes memory for bands of computed frames, and returns a function that presents it as one.
func bandScratch(frames *flow.Desc, m flow.Memory, shape flow.Shape) func(flow.Box) flow.Block {
	band := frames.Clone()
	for i := range band.Columns {
		band.Columns[i].Length = int64(shape.Rows) * int64(frames.Width)
	}
	columns := band.Scratch(m, shape.Records).Columns
	return func(box flow.Box) flow.Block {
		return flow.Block{Box: box, Columns: columns, Stride: 8 * int64(box.Rows()) * int64(frames.Width)}
	}
}

func imagesOf(frames flow.Block) operand.Images {
	return operand.Images{Values: frames.Columns[0], Variances: frames.Columns[1], Common: commonNoise(frames)}
}

// commonNoise is empty unless the frames have one and a stage wants it.
func commonNoise(frames flow.Block) device.Buffer {
	if len(frames.Columns) < 3 {
		return device.Buffer{}
	}
	return frames.Columns[2]
}

// quantumOf is the variance that one count gives each of the frames.
func quantumOf(frames *flow.Desc) func(record int64) float64 {
	if frames.Pixels.Quantum == nil {
		return func(int64) float64 { return 1 }
	}
	return frames.Pixels.Quantum
}

// uploadEach puts a float64 for each record of a box on the device. If value is nil, the buffer is empty.
func uploadEach(w flow.Work, to flow.Mirror, box flow.Box, value func(record int64) float64) device.Buffer {
	if value == nil {
		return device.Buffer{}
	}
	to = to.Head(8 * box.N)
	for i := range box.N {
		dtype.View[float64](to.Host)[i] = value(box.First + i)
	}
	to.Upload(w)
	return to.Device
}
