package stages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/eventfile/pixeltable"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/sheet"
	"jobrunner/internal/spec"
)

var convertSpec = spec.Spec{
	Name: "convert", Version: 1,
	Summary: "Turns neutrons' times of flight into wavelength, d-spacing, q or energy.",
	Help: "Scattering is taken as elastic, with no gravity and no unwrapping of frames. The pixels' places come from the file's NeXus geometry, " +
		"or from `calibration`. Events of pixels that are unknown, or that the calibration does not use, are rejected.",
	Example: "use: convert\nto: [dspacing]",
	Takes:   []flow.Kind{flow.Events}, Gives: flow.Events,
	Fields: []spec.Field{
		spec.Required("to", spec.List(spec.Choice(events.Quantities...)).Min(1), "The columns to add."),
		spec.Optional("calibration", spec.File(), "Mantid's calibration file, or a CSV sheet with `id` and either `L2` and `two_theta` or `DIFC`. "+
			"A sheet may also have `L1`, `DIFA`, `TZERO`, `group` and `use`."),
		spec.Optional("l1", spec.Float().Above(0).Unit("m"), "The distance from source to sample, in place of what the files say."),
		spec.Default("id_column", spec.Text(), "event_id", "The column of pixel ids."),
		spec.Default("tof_column", spec.Text(), "tof_us", "The column of flight times, which are in µs unless it has another unit."),
	},
	Columns: []spec.Column{
		{Name: "wavelength, dspacing", Type: "float64", Help: "In Å."},
		{Name: "q, energy, two_theta", Type: "float64", Help: "In 1/Å, meV and degrees."},
		{Name: "group", Type: "float64", Help: "If the calibration has groups."},
	},
	New: newConvert,
}

type convert struct {
	to      []string
	table   *event.Instrument
	l1      float64
	id, tof string
}

func newConvert(v spec.Values) (flow.Stage, error) {
	c := &convert{l1: v.Float("l1"), id: v.Text("id_column"), tof: v.Text("tof_column")}
	for _, name := range textsOf(v.List("to")) {
		if !slices.Contains(c.to, name) {
			c.to = append(c.to, name)
		}
	}
	if v.Has("calibration") {
		var err error
		if c.table, err = pixeltable.Read(v.File("calibration").Path); err != nil {
			return nil, v.Errorf("calibration", "%v", err)
		}
	}
	return c, nil
}

func (c *convert) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	if c.table != nil && len(c.table.Ignored) > 0 {
		job.Log.Warn("convert does not use the calibration's columns " + strings.Join(c.table.Ignored, ", ") +
			"; it knows id, L1, L2, two_theta, DIFC, DIFA, TZERO, group and use")
	}
	return amendEvents(job, in[0], func(s *events.Stream) error {
		if s.File == nil {
			return errors.New("it needs a file of events, with times of flight")
		}
		id, err := s.Field(c.id)
		if err != nil {
			return fmt.Errorf("id_column: %w", err)
		}
		tof, err := s.Field(c.tof)
		if err != nil {
			return fmt.Errorf("tof_column: %w", err)
		}
		tof.Unit = cmp.Or(tof.Unit, timeUnitIn(tof.Name))
		if ratio, ok := event.Time.Ratio(tof.Unit, "us"); ok {
			tof.Value = tof.Value.With(expr.Mul, ratio.Scale).With(expr.Div, ratio.Divisor)
		} else if tof.Unit != "" {
			return fmt.Errorf("tof_column: %s is in %s, which is no unit of time", tof.Name, tof.Unit)
		}
		return (&events.Converter{Stream: s, ID: id.Value, TOF: tof.Value, Table: c.table, L1: c.l1}).Add(c.to)
	})
}

// timeUnitIn is the unit of time, or multiple of one, that ends a name such as "tof (ms)" or "tof_ms". Brackets also hold remarks.
func timeUnitIn(name string) string {
	name, unit := sheet.CutUnit(name)
	if _, known := event.Time.Ratio(strings.TrimLeft(unit, "0123456789. "), "s"); known {
		return unit
	}
	if i := strings.LastIndexAny(name, "_ /"); i > 0 {
		// No flight takes minutes, so the endings of tof_min and tof_d mean something else.
		if seconds, known := event.Time.Ratio(name[i+1:], "s"); known && seconds.Apply(1) <= 1 {
			return name[i+1:]
		}
	}
	return ""
}
