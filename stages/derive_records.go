package stages

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/table"
	"jobrunner/kernels"
)

// labelFields presents the labels that are numbers as fields, given the record that an event belongs to.
func labelFields(labels []flow.Label, record *expr.Expr, records int64) (fields []events.Field) {
	for _, l := range labels {
		if l.Text == nil && l.Groups == 0 {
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

// evaluateColumns starts a step that fills each column by its code, with a value for each record that it is given.
// Of those, group make one record of the columns.
func evaluateColumns(codes []*byteCode, columns []flow.Column, group int64, give func(in, filled flow.Block) flow.Block) func(flow.Memory, flow.Shape) (flow.Run, flow.Shape) {
	return func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		shape.Records /= group
		filled := (&flow.Desc{Columns: columns}).Scratch(m, shape.Records)
		var fills []func(flow.Work, flow.Block)
		for i, code := range codes {
			if load := code.loader(m); !columns[i].Absent() {
				fills = append(fills, func(w flow.Work, b flow.Block) { kernels.Evaluate(w, load(b), filled.Columns[i], columns[i].Type) })
			}
		}
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			for _, fill := range fills {
				fill(w, in[0])
			}
			return give(in[0], filled)
		}), shape
	}
}

// hostDerivation adds columns to records that are made on the host.
type hostDerivation struct {
	schema *arrow.Schema
	row    *expr.Expr
	fields []events.Field
	record arrow.Record // being written
	emit   func(arrow.Record) error
}

func (d derive) onHost(in *flow.Desc) (*flow.Step, error) {
	h, out := &hostDerivation{row: expr.RecordNumber()}, in.Clone()
	var given []events.Field
	columns := in.Schema.Fields()
	for i, c := range columns {
		if arrow.IsInteger(c.Type.ID()) || arrow.IsFloating(c.Type.ID()) {
			given = append(given, events.Field{Name: c.Name, Value: h.row.Computed(math.MaxInt64, func(row int64) float64 { return h.cell(i, row) })})
		}
	}
	var err error
	h.fields, err = d.derived(given)
	for _, f := range d {
		column := table.NumberField(f.name, dtype.Float64, f.unit)
		column.Nullable = true
		columns = append(columns, column)
	}
	h.schema = arrow.NewSchema(columns, nil)
	out.Schema = h.schema
	return &flow.Step{Out: out, Host: func(_ *arrow.Schema, emit func(arrow.Record) error) (flow.Consumer, error) {
		h.emit = emit
		return h, nil
	}}, err
}

func (h *hostDerivation) cell(column int, row int64) float64 {
	return numberAt(h.record.Column(column), int(row))
}

// numberAt is NaN for a null.
func numberAt(column arrow.Array, row int) float64 {
	if narrow, ok := column.(*array.Float32); ok && narrow.IsValid(row) {
		return float64(narrow.Value(row)) // its shortest text is another float64
	}
	value, err := strconv.ParseFloat(column.ValueStr(row), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func (h *hostDerivation) Write(record arrow.Record) error {
	h.record = record
	columns := slices.Clone(record.Columns())
	for _, field := range h.fields {
		builder := array.NewFloat64Builder(memory.DefaultAllocator)
		for row := range record.NumRows() {
			if value := field.Value.At(h.row, float64(row)); math.IsNaN(value) {
				builder.AppendNull()
			} else {
				builder.Append(value)
			}
		}
		columns = append(columns, builder.NewArray())
	}
	extended := array.NewRecord(h.schema, columns, record.NumRows())
	defer extended.Release()
	return h.emit(extended)
}

func (*hostDerivation) Close() error { return nil }
func (*hostDerivation) Abort()       {}
