package stages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var combineSpec = spec.Spec{
	Name: "combine", Version: 1,
	Summary: "Makes one curve of those of several detectors, or detector positions, as pyFAI's MultiGeometry does.",
	Help: "`from` lists curves with the same bins, which are joined frame by frame. Their signals, variances and normalisations are added, and then divided.\n\n" +
		"With `solid_angle`, each normalisation is first multiplied by its detector's pixel area over its distance squared, so the intensity is per steradian. " +
		"A frame that `normalize` rejected for one detector is NaN.",
	Example: "use: combine\nfrom: [saxs, waxs]",
	Takes:   []flow.Kind{flow.Curves}, Gives: flow.Curves, Joins: true,
	Fields: []spec.Field{spec.Default("sums", spec.Bool(), false, "Also give the sums, as is done anyway if every input has them.")},
	Columns: []spec.Column{
		{Name: "intensity, sigma", Type: "list of float32", Help: "NaN in a bin that no detector reaches."},
		{Name: "frame, ...", Help: "The carried columns of all inputs. Of two with one name, the first stands."},
	},
	New: func(v spec.Values) (flow.Stage, error) { return combine{v.Bool("sums")}, nil },
}

type combine struct{ sums bool }

func checkCombinable(in []*flow.Desc) error {
	if len(in) < 2 {
		return errors.New("name two or more stages in from, as in from: [saxs, waxs]")
	}
	names, first := make([]string, len(in)), in[0]
	for i, d := range in {
		if names[i] = d.Stage; (d.SolidAngle == 0) != (first.SolidAngle == 0) {
			return fmt.Errorf("only one of %s and %s is corrected for solid angle; give them the same solid_angle", first.Stage, d.Stage)
		}
		if !sameFrames(first, d) {
			return fmt.Errorf("the %d rows of %s are not of the same frames as the %d of %s; the scans must be equally long and whole, and averaged alike",
				first.Records, first.Stage, d.Records, d.Stage)
		}
	}
	return checkAxes(names, in...)
}

func sameFrames(a, b *flow.Desc) bool {
	same := a.Records == b.Records && a.Merged == b.Merged
	for record := int64(0); same && !a.Merged && record < a.Records; record++ {
		_, endA := a.Loaded(record)
		_, endB := b.Loaded(record)
		same = endA == endB && a.FrameNumber(record) == b.FrameNumber(record)
	}
	return same
}

func (s combine) describe(in []*flow.Desc) *flow.Desc {
	out := in[0].Clone()
	shown := s.sums || !slices.ContainsFunc(in, func(d *flow.Desc) bool { return d.Columns[d.Column(signalColumn)].Hidden() })
	out.Columns, out.SolidAngle = curveColumns(out.Columns[0].Length, shown), 0
	if in[0].SolidAngle > 0 {
		out.SolidAngle = 1
	}
	if slices.ContainsFunc(in, func(d *flow.Desc) bool { return d.Column(commonColumn) >= 0 }) {
		out.Columns = append(out.Columns, newCommon(out.Columns[0]))
	}
	for _, d := range in[1:] {
		for _, l := range d.Labels {
			if out.Label(l.Name) < 0 {
				out.Labels = append(out.Labels, l)
			}
		}
	}
	return out
}

func (s combine) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	if err := checkCombinable(in); err != nil {
		return nil, err
	}
	out := s.describe(in)
	for _, d := range append(slices.Clip(in), out) {
		d.Want(signalColumn, commonColumn)
	}
	bins := out.Columns[0].Length
	return &flow.Step{Out: out, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		rows := out.Scratch(m, shape.Records)
		return flow.PushFunc(func(w flow.Work, blocks []flow.Block) flow.Block {
			sum, weight, to := blocks[0], cmp.Or(in[0].SolidAngle, 1), rows.Holding(blocks[0].Box)
			for i := 1; i < len(blocks); i++ {
				kernels.Combine(w, curvesOf(sum, bins), curvesOf(blocks[i], bins), weight, cmp.Or(in[i].SolidAngle, 1), curvesOf(to, bins))
				sum, weight = to, 1
			}
			return to
		}), shape
	}}, nil
}
