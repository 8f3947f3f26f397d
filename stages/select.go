package stages

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var selectSpec = spec.Spec{
	Name: "select", Version: 1,
	Summary: "Keeps the frames whose number of hits, or another value, passes a test.",
	Help: "`from` names the frames, and then the hits or the table with a row for each frame. With the frames alone, `column` is a carried one.\n\n" +
		"The test is made on the whole job first. The stages below then read only the frames that passed, which keep their numbers. " +
		"The others, and those without a value, are counted as rejected. The frames must come from `load_frames`, `mask`, `correct` or another `select`.",
	Example: "use: select\nfrom: [mask, find_hits]\nmin: 15",
	Takes:   []flow.Kind{flow.Frames, flow.Events, flow.Table}, Gives: flow.Frames, Joins: true,
	Fields: []spec.Field{
		spec.Optional("column", spec.Text(), "The column to test. Hits need none, as they are counted."),
		spec.Optional("min", spec.Float(), "The least value that passes."),
		spec.Optional("max", spec.Float(), "The greatest value that passes."),
	},
	New: newSelect,
}

type selector struct {
	column   string
	min, max float64
}

func newSelect(v spec.Values) (flow.Stage, error) {
	s := selector{v.Text("column"), math.Inf(-1), math.Inf(1)}
	if v.Has("min") {
		s.min = v.Float("min")
	}
	if v.Has("max") {
		s.max = v.Float("max")
	}
	switch {
	case !v.Has("min") && !v.Has("max"):
		return nil, v.Errorf("min", "give min, max or both")
	case s.min > s.max:
		return nil, v.Errorf("min", "it is greater than max, so no frame could pass")
	}
	return s, nil
}

func (s selector) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	frames, tested := in[0], in[len(in)-1]
	if err := s.check(in); err != nil {
		return nil, err
	}
	values := &frameValues{frames: frames, column: s.column, values: make([]float64, frames.Records)}
	if s.column != "" {
		if err := checkNumber(s.column, numberColumns(job, tested)); err != nil {
			return nil, err
		}
	}
	decided := func() *flow.Step {
		step := someFrames(frames, s.passing(job.Account, values))
		step.FromSheet = []string{s.column}
		return step
	}
	if len(in) == 1 {
		values.carry(slices.Concat(frames.Labels, job.Labels))
		return decided(), nil
	}
	all := make([]int64, frames.Records)
	for i := range all {
		all[i] = int64(i)
	}
	step := someFrames(frames, all)
	step.Test, step.Decided = &flow.Step{Host: values.open}, decided
	if tested.Kind != flow.Events {
		return step, nil
	}
	var err error
	step.Test.Via, err = survivors(tested)
	return step, err
}

func (s selector) check(in []*flow.Desc) error {
	frames, tested := in[0], in[len(in)-1]
	switch {
	case len(in) > 2 || frames.Kind != flow.Frames || len(in) == 2 && tested.Kind == flow.Frames:
		return errors.New("from must name the frames, and then the hits or the table to test, as in from: [load_frames, find_hits]")
	case frames.Reload == nil:
		return fmt.Errorf("%s computes its frames, and only stored ones can be selected; select above that stage, or for events use filter", frames.Stage)
	case tested.Found != (s.column == ""):
		return errors.New("give column for a table or a carried value, and leave it out for hits")
	case tested.Found && streamOf(tested).Frames.Renumbered && frames.Records > 1:
		return fmt.Errorf("the hits of %s are not those of single frames; find them above the stage that averages or bins the frames", tested.Stage)
	case !tested.Found && (tested.Label("frame") < 0 && tested.Schema == nil || isRenumbered(tested) && max(frames.Records, tested.Records) > 1 || tested.Kind == flow.Events):
		return fmt.Errorf("%s has no row for each frame; test the hits themselves, a table such as frame_stats, or the quantiles of a histogram "+
			"whose first axis is frame, in bins of 1 from 0", tested.Stage)
	}
	return nil
}

// passing lists the records that pass, and rejects the others.
func (s selector) passing(account *flow.Account, v *frameValues) (records []int64) {
	name := cmp.Or(s.column, "hits")
	for record := range v.frames.Records {
		switch value := v.values[record]; {
		case value < s.min:
			reject(account, v.frames, record, fmt.Sprint(name, " below ", s.min))
		case value > s.max:
			reject(account, v.frames, record, fmt.Sprint(name, " above ", s.max))
		case math.IsNaN(value):
			reject(account, v.frames, record, name+" missing")
		default:
			records = append(records, record)
		}
	}
	return records
}

// someFrames is a step that loads these of the frames.
func someFrames(frames *flow.Desc, records []int64) *flow.Step {
	out := frames.Clone()
	out.Records = int64(len(records))
	out.Origin = func(record int64) (first, end int64) { return frames.Loaded(records[record]) }
	for i, l := range out.Labels {
		l.Int, l.Float, l.Text, l.Total = picked(records, l.Int), picked(records, l.Float), picked(records, l.Text), picked(records, l.Total)
		out.Labels[i] = l
	}
	return frames.Reload(out, records)
}

func picked[T any](records []int64, value func(int64) T) func(int64) T {
	if value == nil {
		return nil
	}
	return func(record int64) T { return value(records[record]) }
}
