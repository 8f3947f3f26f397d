package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var maskSpec = spec.Spec{
	Name: "mask", Version: 1,
	Summary: "Leaves pixels out, by an image, by their values or by their place.",
	Help: "Masks add up: to each other, to the file's own and to the detector's gaps. " +
		"x is the column and y the row; the first pixel's centre is 0, 0, and a shape holds the pixels whose centres it holds.",
	Example: "use: mask\nfile: calib/beamstop.edf\nabove: 1000000\ncircles:\n  - {x: 1013, y: 1106, radius: 25}",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Frames,
	Fields: append([]spec.Field{
		spec.Optional("file", spec.File(), "An image in any format that `load_frames` reads, or a Fit2D mask. Non-zero is left out."),
		spec.Optional("dataset", spec.Text(), "The dataset, if an HDF5 file holds several images."),
		spec.Optional("below", spec.Float(), "In each frame, leave out the pixels whose value before dark and flat is less than this."),
		spec.Optional("above", spec.Float(), "The same for greater values."),
	}, shapeFields()...),
	New: newMask,
}

type mask struct {
	spec.Values
	shapes []shape
}

func newMask(v spec.Values) (flow.Stage, error) {
	shapes := shapesOf(v)
	switch {
	case len(shapes) == 0 && !slices.ContainsFunc([]string{"file", "below", "above"}, v.Has):
		return nil, v.Errorf("file", "say what to leave out: file, below, above, rectangles, circles or polygons")
	case v.Has("below") && v.Has("above") && v.Float("below") > v.Float("above"):
		return nil, v.Errorf("below", "it is greater than above, which would leave out every pixel")
	}
	return mask{v, shapes}, nil
}

func (s mask) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	out := in[0].Clone()
	pixels := &out.Pixels
	if s.Has("below") {
		pixels.Valid.Lo = max(pixels.Valid.Lo, s.Float("below"))
	}
	if s.Has("above") {
		pixels.Valid.Hi = min(pixels.Valid.Hi, s.Float("above"))
	}
	var image *flow.Constant
	var err error
	if s.Has("file") {
		if image, err = calibrationImage(job, out, s.File("file"), s.Text("dataset"), asMask); err != nil {
			return nil, err
		}
	}
	if image != nil || len(s.shapes) > 0 {
		pixels.Mask, err = s.union(job, out, image)
	}
	return &flow.Step{Out: out}, err
}

func (s mask) union(job *flow.Job, frames *flow.Desc, image *flow.Constant) (*flow.Constant, error) {
	key := fmt.Sprintf("mask %dx%d %s %s %#v", frames.Height, frames.Width, frames.Pixels.Mask.ID(), image.ID(), s.shapes)
	return flow.Cached(job.Cache, key, func() (*flow.Constant, int64, error) {
		union := make([]uint8, frames.Height*frames.Width)
		copy(union, flow.Values[uint8](frames.Pixels.Mask))
		for i, value := range flow.Values[uint8](image) {
			union[i] |= value
		}
		for _, shape := range s.shapes {
			if !shape.paint(union, frames.Width) {
				job.Log.Warn(fmt.Sprintf("the mask's %s holds no pixel of frames with %d columns (x) and %d rows (y); check its place, which is in pixels",
					shape.name, frames.Width, frames.Height))
			}
		}
		return flow.NewConstant(union), int64(len(union)), nil
	})
}
