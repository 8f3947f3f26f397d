package stages

import (
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
)

// labelFields presents the labels that are numbers as fields, given the record that an event belongs to.
func labelFields(labels []flow.Label, record *expr.Expr, records int64) (fields []events.Field) {
	for _, l := range labels {
		if l.Text == nil && !l.IsHidden() {
			value := record.Computed(records, func(record int64) float64 { return labelNumber(l, record) })
			fields = append(fields, events.Field{Name: l.Name, Unit: l.Unit, Value: value})
		}
	}
	return fields
}

// scalarFields presents the columns with one number in each record as fields.
func scalarFields(d *flow.Desc) (fields []events.Field) {
	for i, c := range d.Columns {
		if c.Length > 0 || c.Hidden() || c.Name == "" || d.Kind == flow.Frames {
			continue
		}
		value := expr.Column(i, c.Type)
		if c.NullUnless != "" {
			count := expr.Column(d.Column(c.NullUnless), dtype.Int64)
			value = value.Binary(expr.Mul, count.Binary(expr.Div, count))
		}
		fields = append(fields, events.Field{Name: c.Name, Unit: c.Unit, Value: value})
	}
	return fields
}

// derived gives the new fields.
func (d derive) derived(given []events.Field) ([]events.Field, error) {
	s, fields := events.Bare(given...), make([]events.Field, len(d))
	err := d.extend(s, nil)
	for i := 0; i < len(d) && err == nil; i++ {
		fields[i], err = s.Field(d[i].name)
	}
	return fields, err
}

// onRecords makes a label of what follows from labels, so that normalize can use it, and leaves the rest to a kernel.
func (d derive) onRecords(job *flow.Job, in *flow.Desc) (*flow.Step, error) {
	record, out := expr.RecordNumber(), in.Clone()
	fields, err := d.derived(append(labelFields(slices.Concat(in.Labels, job.Labels), record, in.Records), scalarFields(in)...))
	if err != nil {
		return nil, err
	}
	var codes []*byteCode
	for _, field := range fields {
		if field.Value.Follows(record) {
			out.Labels = append(out.Labels, derivedLabel(in, field, record))
			continue
		}
		code, err := compileValue(field.Value, in.Columns)
		if err != nil {
			return nil, err
		}
		codes, out.Columns = append(codes, code), append(out.Columns, flow.Column{Name: field.Name, Unit: field.Unit, Type: dtype.Float64})
	}
	step := &flow.Step{Out: out}
	if len(codes) > 0 {
		step.Start = evaluateColumns(codes, out.Columns[len(in.Columns):], 1, func(in, added flow.Block) flow.Block {
			return flow.Block{Box: in.Box, Columns: slices.Concat(in.Columns, added.Columns)}
		})
	}
	return step, nil
}

func derivedLabel(in *flow.Desc, field events.Field, record *expr.Expr) flow.Label {
	l := flow.Label{Name: field.Name, Unit: field.Unit, Float: func(i int64) float64 { return field.Value.At(record, float64(i)) }}
	if i := slices.IndexFunc(in.Labels, isFrameCount); i >= 0 && in.Labels[i].Total != nil {
		l.Total = func(record int64) float64 { return l.Float(record) * in.Labels[i].Total(record) }
	}
	return l
}
