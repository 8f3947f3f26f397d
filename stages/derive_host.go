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
)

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
