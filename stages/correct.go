package stages

import (
	"errors"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var correctSpec = spec.Spec{
	Name: "correct", Version: 1,
	Summary: "Subtracts a dark image from each frame, and divides it by a flat field.",
	Help: "Invalid pixels are recognised first. A pixel is also left out where the file of the dark or flat marks it as invalid, the dark is not finite or the flat is not positive. " +
		"As in pyFAI, neither image adds to the variance, and `integrate` weights by the flat instead of dividing by it.",
	Example: "use: correct\ndark: calib/dark.edf\nflat: calib/flat.edf",
	Takes:   []flow.Kind{flow.Frames}, Gives: flow.Frames,
	Fields: []spec.Field{
		spec.Optional("dark", spec.File(), "An image in any format that `load_frames` reads, for the exposure of one frame."),
		spec.Optional("flat", spec.File(), "Each pixel's relative gain."),
		spec.Optional("dark_dataset", spec.Text(), "The dark's dataset, if its HDF5 file holds several images."),
		spec.Optional("flat_dataset", spec.Text(), "The same for the flat."),
	},
	New: func(v spec.Values) (flow.Stage, error) {
		if !v.Has("dark") && !v.Has("flat") {
			return nil, v.Errorf("dark", "give dark, flat or both")
		}
		return correct{v}, nil
	},
}

type correct struct{ spec.Values }

func (s correct) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	out := in[0].Clone()
	pixels := &out.Pixels
	if pixels.Flat != nil || pixels.Dark != nil && s.Has("dark") {
		return nil, errors.New("a stage above has already corrected these frames; give dark and flat in one correct stage")
	}
	if pixels.Rescaled && s.Has("dark") {
		return nil, errors.New("a dark is for one exposure, and these frames have been summed, normalised or set against a reference; move this stage above that one")
	}
	read := func(field string, use imageUse[float32], into **flow.Constant) (err error) {
		if s.Has(field) {
			*into, err = calibrationImage(job, out, s.File(field), s.Text(field+"_dataset"), use)
		}
		return err
	}
	return &flow.Step{Out: out}, errors.Join(read("dark", asDark, &pixels.Dark), read("flat", asFlat, &pixels.Flat))
}
