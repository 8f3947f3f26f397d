package stages

import (
	"errors"
	"fmt"

	"jobrunner/internal/events"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var filterSpec = spec.Spec{
	Name: "filter", Version: 1,
	Summary: "Rejects events by column, time, log, pulse charge or pixel.",
	Help: "An event must meet every condition, and one without a value meets none. Rejected events are counted by reason. " +
		"The exposure and proton charge that `histogram` and `curve` give are those that remain.",
	Example: "use: filter\nwhere:\n  pulse_time: [[10, 600], [900, 1500]]\nlogs:\n  temperature: [295, 305]\nbad_pulses: 0.95",
	Takes:   []flow.Kind{flow.Events}, Gives: flow.Events,
	Fields: []spec.Field{
		spec.Default("gti", spec.Bool(), false, "Keep the times that all the file's good-time tables share."),
		spec.Optional("where", spec.Map(spec.List(spec.Pair())), "For each column, the ranges `[lo, hi)` to keep."),
		spec.Optional("logs", spec.Map(spec.List(spec.Pair())), "For each log, by name or path, the ranges in which its latest reading must lie at the time of a pulse."),
		spec.Optional("bad_pulses", spec.Float().Above(0).Max(1), "Reject the pulses with less than this fraction of the mean proton charge."),
		spec.Optional("mask", spec.List(spec.Int().Between(0, 1e15)), "Pixel ids to reject."),
		spec.Optional("mask_file", spec.File(), "More of them: a text with ids and ranges such as `17-20`, or a Mantid mask file."),
		spec.Default("id_column", spec.Text(), "event_id", "The column of pixel ids."),
	},
	New: newFilter,
}

type filter struct {
	gti         bool
	where, logs []spec.Entry
	badPulses   float64
	masked      [][2]float64
	id          string
}

func newFilter(v spec.Values) (flow.Stage, error) {
	f := &filter{gti: v.Bool("gti"), where: v.Map("where"), logs: v.Map("logs"), badPulses: v.Float("bad_pulses"), id: v.Text("id_column")}
	if v.Has("mask_file") {
		var err error
		if f.masked, err = events.ReadIDs(v.File("mask_file").Path); err != nil {
			return nil, v.Errorf("mask_file", "%s: %v", v.File("mask_file").Name, err)
		}
	}
	for _, id := range v.List("mask") {
		f.masked = append(f.masked, [2]float64{float64(id.Int()), float64(id.Int() + 1)})
	}
	return f, nil
}

func (f *filter) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	return amendEvents(job, in[0], f.amend)
}

func (f *filter) amend(s *events.Stream) error {
	if s.File == nil && (f.gti || f.badPulses > 0 || len(f.logs) > 0) {
		return errors.New("gti, logs and bad_pulses need a file of events; for hits, use where")
	}
	if f.gti {
		if err := s.KeepGoodTimes(); err != nil {
			return fmt.Errorf("gti: %w", err)
		}
	}
	if f.badPulses > 0 {
		if err := s.DropWeakPulses(f.badPulses); err != nil {
			return fmt.Errorf("bad_pulses: %w", err)
		}
	}
	if err := restrict(s, f.logs, s.Log); err != nil {
		return fmt.Errorf("logs: %w", err)
	}
	if len(f.masked) > 0 {
		id, err := s.Field(f.id)
		if err != nil {
			return fmt.Errorf("id_column: %w", err)
		}
		s.MaskPixels(id.Value, f.masked)
	}
	if err := restrict(s, f.where, s.Field); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	return nil
}

func restrict(s *events.Stream, conditions []spec.Entry, find func(string) (events.Field, error)) error {
	for _, condition := range conditions {
		field, err := find(condition.Name)
		if err != nil {
			return err
		}
		var ranges [][2]float64
		for _, pair := range condition.List() {
			ranges = append(ranges, pair.Pair())
		}
		s.Restrict(field, ranges, field.Name+" is outside the filter")
	}
	return nil
}
