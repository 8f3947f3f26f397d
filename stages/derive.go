package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

var deriveSpec = spec.Spec{
	Name: "derive", Version: 1,
	Summary: "Adds columns that are arithmetic on others: of events, of tables, or carried with frames and curves.",
	Help: "Formulas have `+ - * /`, `//` (the quotient rounded down), `%` (with the divisor's sign), `**` with a whole power, " +
		"comparisons that give 1 or 0, `and`, `or`, `not`, and `abs`, `sqrt`, `floor`, `min(a, b)` and `max(a, b)`. " +
		"They may use the numbers of a sample sheet and the columns derived before them. Put a name with other signs in backquotes.\n\n" +
		"All arithmetic is in float64, and a missing value makes the result missing.",
	Example: "use: derive\ncolumns:\n  tube: event_id // 304\n  phase: (pulse_time / 0.25) % 1",
	Takes:   []flow.Kind{flow.Frames, flow.Events, flow.Curves, flow.Table}, PassesOn: true,
	Fields: []spec.Field{
		spec.Required("columns", spec.Map(spec.Either(spec.Text(), spec.Object(
			spec.Required("value", spec.Text(), "The formula."),
			spec.Optional("unit", spec.Text(), "The unit of its result."),
		))).Min(1), "The formula of each new column."),
	},
	New: newDerive,
}

type formula struct {
	name, unit, text string
	reads            []string
}

type derive []formula

func newDerive(v spec.Values) (flow.Stage, error) {
	var d derive
	for _, entry := range v.Map("columns") {
		f := formula{name: entry.Name, text: entry.Text()}
		if entry.Is(spec.KindObject) {
			f.text, f.unit = entry.Object().Text("value"), entry.Object().Text("unit")
		}
		var err error
		if f.reads, err = expr.Names(f.text); err != nil {
			return nil, entry.Errorf("%v", err)
		}
		if f.name == "" || f.name == "job" || f.name == "source" {
			return nil, entry.Errorf("a column cannot be named %q; choose another name", f.name)
		}
		d = append(d, f)
	}
	return d, nil
}

func (d derive) Plan(job *flow.Job, in []*flow.Desc) (step *flow.Step, err error) {
	switch {
	case in[0].Schema != nil:
		step, err = d.onHost(in[0])
	case in[0].Kind == flow.Events:
		step, err = amendEvents(job, in[0], func(s *events.Stream) error { return d.extend(s, job.Labels) })
	default:
		step, err = d.onRecords(job, in[0])
	}
	if err != nil {
		return nil, err
	}
	for _, f := range d {
		step.FromSheet = append(step.FromSheet, f.reads...)
	}
	return step, nil
}

// extend adds the columns to a stream. A name that it lacks may be that of a label of the whole job.
func (d derive) extend(s *events.Stream, constants []flow.Label) error {
	for _, f := range d {
		value, err := expr.Parse(f.text, func(name string) (*expr.Expr, error) {
			i := slices.IndexFunc(constants, func(l flow.Label) bool { return l.Name == name && l.Text == nil })
			if i >= 0 && !slices.Contains(s.Names(), name) {
				return expr.Constant(labelNumber(constants[i], 0)), nil
			}
			field, err := s.Field(name)
			return field.Value, err
		})
		if err == nil {
			err = s.Add(events.Field{Name: f.name, Unit: f.unit, Value: value})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}
