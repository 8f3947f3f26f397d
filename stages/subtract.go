package stages

import (
	"errors"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var (
	subtractSpec = referenceSpec("subtract", "Subtracts a buffer, an empty can or another background from curves or frames.", 0)
	divideSpec   = referenceSpec("divide", "Divides curves or frames by a reference, such as an open beam or vanadium.", 1)
)

func referenceSpec(name, summary string, divides int64) spec.Spec {
	return spec.Spec{
		Name: name, Version: 1, Summary: summary,
		Help: "A `reference` is taken through the stages above with the job's settings, and all its rows are averaged. " +
			"If the rows are bins of a histogram of an event file, those along an axis that is not of time, such as detector groups, each have their own. " +
			"A stored `file` is used as it is. Either must have the job's axes, so give `integrate` a `range` if their masks differ.\n\n" +
			"The reference's noise is added to `sigma`, and a later `merge` or `average` does not average it down. " +
			"Where the reference is missing, or a divisor is 0, the result is NaN.",
		Example: "use: " + name + "\nreference: raw/empty_master.h5\nscale: 0.98",
		Takes:   []flow.Kind{flow.Frames, flow.Curves}, PassesOn: true,
		Fields: []spec.Field{
			spec.Optional("reference", spec.Inputs(), "Raw data: a scan, a pattern or a list. With `${column}`, the sample sheet names it for each job."),
			spec.Optional("file", spec.File(), "In place of `reference`: a Parquet or Arrow table from `write`, a curve as text (xye, dat or CSV), or an image."),
			spec.Optional("dataset", spec.Text(), "The image's dataset, if an HDF5 `file` holds several."),
			spec.Default("scale", spec.Float(), 1, "The reference is multiplied by this first."),
		},
		New: func(v spec.Values) (flow.Stage, error) {
			switch {
			case v.Has("reference") == v.Has("file"):
				return nil, v.Errorf("reference", "give either reference, for raw data, or file, for a stored curve or frame")
			case v.Has("dataset") && !v.Has("file"):
				return nil, v.Errorf("dataset", "it goes with file; a reference is read as the load stage says")
			case divides != 0 && v.Float("scale") == 0:
				return nil, v.Errorf("scale", "nothing can be divided by 0")
			}
			return refer{v, divides}, nil
		},
	}
}

// refer is subtract or divide.
type refer struct {
	spec.Values
	divides int64
}

func (s refer) describe(from *flow.Desc) *flow.Desc {
	if from.Kind == flow.Frames {
		out := computedFrames(from, true)
		if out.Pixels.Flat = nil; s.divides != 0 {
			out.Pixels.Quantum = func(int64) float64 { return 0 } // a count is worth something else in each pixel
		}
		return out
	}
	out := from.Clone()
	out.Columns = append(slices.DeleteFunc(out.Columns, func(c flow.Column) bool { return c.Name == commonColumn }), newCommon(from.Columns[0]))
	return out
}

func (s refer) Plan(job *flow.Job, in []*flow.Desc) (step *flow.Step, err error) {
	from := in[0]
	from.Want(commonColumn)
	step = &flow.Step{Out: s.describe(from)}
	var mean *referenceMean
	switch {
	case !s.Has("file"):
		mean, step.Prepare = measuredReference(job, from, s.Inputs("reference"))
	case groupsOf(from).Groups > 1:
		return nil, errors.New("each of the histogram's groups needs its own reference, and a file gives one for all; name the raw data as reference")
	default:
		if mean, err = storedReference(job, from, s.File("file"), s.Text("dataset")); err != nil {
			return nil, err
		}
	}
	step.Start = func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		totals := m.Constant(mean.totals)
		output, apply := referrer(m, shape, from, step.Out)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			to := output(in[0].Box)
			for group, part := range byGroup(from, in[0]) {
				ref := operand.Reference{Totals: mean.layout.in(totals.From(group * mean.layout.bytes())), Scale: s.Float("scale"), Divides: s.divides}
				apply(w, part(from, in[0]), ref, part(step.Out, to))
			}
			return to
		}), shape
	}
	return step, nil
}

// referrer takes memory for the output of a box, and gives the function that fills it.
func referrer(m flow.Memory, shape flow.Shape, from, out *flow.Desc) (func(flow.Box) flow.Block, func(flow.Work, flow.Block, operand.Reference, flow.Block)) {
	if from.Kind == flow.Frames {
		load := from.Loader(m)
		return bandScratch(out, m, shape), func(w flow.Work, frames flow.Block, ref operand.Reference, to flow.Block) {
			kernels.ReferFrames(w, load(frames), commonNoise(frames), ref, imagesOf(to))
		}
	}
	bins := from.Columns[0].Length
	return out.Scratch(m, shape.Records).Holding, func(w flow.Work, curves flow.Block, ref operand.Reference, to flow.Block) {
		kernels.ReferCurves(w, curvesOf(curves, bins), ref, curvesOf(to, bins))
	}
}
