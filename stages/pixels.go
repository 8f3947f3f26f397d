package stages

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
)

func isCorrected(frames *flow.Desc) bool {
	return frames.Pixels.Dark != nil || frames.Pixels.Flat != nil
}

// isWhole reports whether the frames are integers that no correction changes.
func isWhole(frames *flow.Desc) bool {
	return !frames.Columns[0].Type.IsFloat() && !isCorrected(frames)
}

// valueType is that of a pixel, or a sum of pixels, in a table.
func valueType(frames *flow.Desc) dtype.Type {
	if isWhole(frames) {
		return dtype.Int64
	}
	return dtype.Float64
}

// hasNoSentinel reports whether every value of the stored type is valid.
func hasNoSentinel(frames *flow.Desc) bool {
	element, valid := frames.Columns[0].Type, frames.Pixels.Valid
	least, greatest := element.Limits()
	return !element.IsFloat() && valid.Holds(least) && valid.Holds(greatest) && math.IsNaN(valid.Blank)
}

// allValid reports whether the frames are integers that need nothing applied to them.
func allValid(frames *flow.Desc) bool {
	return isWhole(frames) && hasNoSentinel(frames) && frames.Pixels.Mask == nil
}

// imageType is the smallest that holds the frames' values, and NaN if they need it.
func imageType(frames *flow.Desc) dtype.Type {
	switch element := frames.Columns[0].Type; {
	case allValid(frames):
		return element
	case !isCorrected(frames) && (element.Size() <= 2 || element == dtype.Float32):
		return dtype.Float32
	}
	return dtype.Float64
}

// paintingOf describes an image for each frame, with nothing left to apply.
func paintingOf(frames *flow.Desc, element dtype.Type, height, width int) *flow.Desc {
	out := frames.PerRecord(flow.Frames, flow.Column{Name: "signal", Unit: frames.Columns[0].Unit, Type: element, Length: int64(height) * int64(width)})
	out.Height, out.Width, out.Pixels.Valid = height, width, flow.AllFinite()
	return out
}

// warnOfPicture is for the stages that take pixels for the detector's counts.
func warnOfPicture(job *flow.Job, frames *flow.Desc, stage string) {
	if frames.Pixels.Picture != "" {
		job.Log.Warn(frames.Pixels.Picture + ", but " + stage + " takes them for a detector's own, in its geometry and its sigma; give it a from above that stage")
	}
}

// startPainting runs a kernel that turns each band of frames into the same band of images.
func startPainting(m flow.Memory, shape flow.Shape, frames, images *flow.Desc, paint func(flow.Work, operand.Frames, operand.Image)) flow.PushFunc {
	element := images.Columns[0].Type
	rowBytes := int64(images.Width * element.Size())
	load, to := frames.Loader(m), operand.Image{Pixels: m.Scratch(shape.Records * int64(shape.Rows) * rowBytes), Type: int64(element)}
	return func(w flow.Work, in []flow.Block) flow.Block {
		paint(w, load(in[0]), to)
		return flow.Block{Box: in[0].Box, Columns: []device.Buffer{to.Pixels}, Stride: int64(in[0].Rows()) * rowBytes}
	}
}
