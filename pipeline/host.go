package pipeline

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/table"
	"jobrunner/pipeline/internal/tabulate"
)

// HostStage is a stage that works on Arrow records on the host. It takes frames, events, curves or a table, and gives a table.
type HostStage struct {
	Name    string
	Version int    // of the algorithm, from 1; raise it when the stage's values change, and finished jobs run again
	Summary string // one sentence
	// Fields are the stage's settings by name. They are checked, documented and made part of the recipe.
	Fields map[string]Field
	// Start is called for each job, for several at once, with each field's value. Check calls it too, and then gives it no records.
	Start func(settings map[string]any, in *arrow.Schema) (Transform, error)
}

// Field is a setting of a HostStage.
type Field struct {
	// Default is a bool, int, float64 or string. The field's values have its type.
	Default  any
	Required bool // then Default gives only the type
	Help     string
}

// Transform is a HostStage at work on one job.
type Transform struct {
	// Schema is that of the records emitted. If it lacks the columns job and source, they are added.
	Schema *arrow.Schema
	// Write is given the job's rows in order, and may keep neither the record nor its buffers.
	// How the rows are cut into records depends on the machine, and must not affect the rows emitted.
	Write func(record arrow.Record, emit func(arrow.Record) error) error
	// Flush, if set, follows the last record of a job that has not failed.
	Flush func(emit func(arrow.Record) error) error
}

// Register adds a host stage to a registry. It fails if the name is taken.
func Register(registry *Registry, stage HostStage) error {
	if stage.Start == nil {
		return fmt.Errorf("the stage %s has no Start", stage.Name)
	}
	s := spec.Spec{
		Name: stage.Name, Version: stage.Version, Summary: stage.Summary,
		Takes: []flow.Kind{flow.Frames, flow.Events, flow.Curves, flow.Table}, Gives: flow.Table,
	}
	getters := map[string]func(spec.Value) any{}
	for _, name := range slices.Sorted(maps.Keys(stage.Fields)) {
		field := stage.Fields[name]
		kind, get := fieldType(field.Default)
		switch getters[name] = get; {
		case get == nil:
			return fmt.Errorf("the default of %s.%s is a %T, not a bool, int, float64 or string", stage.Name, name, field.Default)
		case field.Required:
			s.Fields = append(s.Fields, spec.Required(name, kind, field.Help))
		case field.Default == "":
			s.Fields = append(s.Fields, spec.Optional(name, kind, field.Help))
		default:
			s.Fields = append(s.Fields, spec.Default(name, kind, field.Default, field.Help))
		}
	}
	s.New = func(values spec.Values) (flow.Stage, error) {
		settings := map[string]any{}
		for name, get := range getters {
			settings[name] = get(values.Get(name))
		}
		return hostStage{stage, settings}, nil
	}
	return registry.Register(s)
}

func fieldType(example any) (spec.Type, func(spec.Value) any) {
	switch example.(type) {
	case bool:
		return spec.Bool(), func(v spec.Value) any { return v.Bool() }
	case int:
		return spec.Int(), func(v spec.Value) any { return v.Int() }
	case float64:
		return spec.Float(), func(v spec.Value) any { return v.Float() }
	case string:
		return spec.Text(), func(v spec.Value) any { return v.Text() }
	}
	return spec.Type{}, nil
}

type hostStage struct {
	HostStage
	settings map[string]any
}

func (h hostStage) Plan(job *flow.Job, in []*flow.Desc) (_ *flow.Step, err error) {
	from := in[0]
	var via *flow.Step
	if from.Tabulate != nil {
		if via, err = from.Tabulate(from); err != nil {
			return nil, err
		}
		from = via.Out
	}
	schema := from.Schema
	if schema == nil {
		rows, err := tabulate.New(job, from)
		if err != nil {
			return nil, err
		}
		schema = rows.Schema
	}
	transform, err := h.Start(maps.Clone(h.settings), schema)
	if err != nil {
		return nil, err
	}
	if transform.Schema == nil || transform.Write == nil {
		return nil, fmt.Errorf("the stage %s gave a Transform without Schema or Write", h.Name)
	}
	c := newHostConsumer(job, transform)
	return &flow.Step{
		Out: &flow.Desc{Kind: flow.Table, Records: in[0].Records, Schema: c.schema}, Via: via,
		Host: func(_ *arrow.Schema, emit func(arrow.Record) error) (flow.Consumer, error) {
			c.next = emit
			return c, nil
		},
	}, nil
}

type hostConsumer struct {
	transform Transform
	schema    *arrow.Schema
	added     []*table.Constant
	next      func(arrow.Record) error
}

func newHostConsumer(job *flow.Job, transform Transform) *hostConsumer {
	c := &hostConsumer{transform: transform}
	var fields []arrow.Field
	for _, column := range [][2]string{{"job", job.Name}, {"source", job.Source}} {
		if !transform.Schema.HasField(column[0]) {
			fields = append(fields, arrow.Field{Name: column[0], Type: arrow.BinaryTypes.String})
			c.added = append(c.added, table.ConstantText(column[1]))
		}
	}
	c.schema = arrow.NewSchema(append(fields, transform.Schema.Fields()...), nil)
	return c
}

func (c *hostConsumer) emit(record arrow.Record) error {
	if !record.Schema().Equal(c.transform.Schema) {
		return fmt.Errorf("the stage emitted a record whose schema is not the one that it declared: %s", record.Schema())
	}
	var columns []arrow.Array
	for _, constant := range c.added {
		columns = append(columns, constant.Rows(int(record.NumRows())))
	}
	whole := array.NewRecord(c.schema, append(columns, record.Columns()...), record.NumRows())
	defer whole.Release()
	return c.next(whole)
}

func (c *hostConsumer) Write(record arrow.Record) error { return c.transform.Write(record, c.emit) }

func (c *hostConsumer) Close() error {
	if c.transform.Flush == nil {
		return nil
	}
	return c.transform.Flush(c.emit)
}

func (*hostConsumer) Abort() {}
