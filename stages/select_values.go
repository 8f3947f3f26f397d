package stages

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

// frameValues gathers a value for each frame from rows: that of a column or, without one, the number of its rows.
type frameValues struct {
	frames *flow.Desc
	column string
	values []float64
}

// carry takes the values from the label that has the column's name.
func (v *frameValues) carry(labels []flow.Label) {
	l := labels[slices.IndexFunc(labels, func(l flow.Label) bool { return l.Name == v.column })]
	for record := range v.frames.Records {
		v.values[record] = labelNumber(l, record)
	}
}

func (v *frameValues) open(in *arrow.Schema, _ func(arrow.Record) error) (flow.Consumer, error) {
	if field, _ := in.FieldsByName("frame"); len(field) == 0 || field[0].Type.ID() != arrow.INT64 {
		return nil, errors.New("the table to test has no frame numbers")
	}
	for i := 0; i < len(v.values) && v.column != ""; i++ {
		v.values[i] = math.NaN()
	}
	return v, nil
}

func (v *frameValues) Write(record arrow.Record) error {
	column := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
	numbers, at := column("frame").(*array.Int64).Int64Values(), int64(0)
	for row, frame := range numbers {
		if row == 0 || frame != numbers[row-1] {
			at = recordOf(v.frames, frame)
		}
		switch {
		case at == v.frames.Records || v.frames.FrameNumber(at) != frame: // an earlier select has left it out
		case v.column == "":
			v.values[at]++
		default:
			v.values[at] = numberAt(column(v.column), row)
		}
	}
	return nil
}

func (*frameValues) Close() error { return nil }
func (*frameValues) Abort()       {}

// numberColumns lists the columns of a table that have one number in each row.
func numberColumns(job *flow.Job, d *flow.Desc) (names []string) {
	if d.Schema != nil {
		for _, field := range d.Schema.Fields() {
			if id := field.Type.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) {
				names = append(names, field.Name)
			}
		}
		return names
	}
	for _, l := range slices.Concat(d.Labels, job.Labels) {
		if l.Text == nil {
			names = append(names, l.Name)
		}
	}
	for _, c := range d.Columns {
		if c.Length == 0 && c.Name != "" && !c.Hidden() {
			names = append(names, c.Name)
		}
	}
	return names
}

func checkNumber(column string, numbers []string) error {
	if slices.Contains(numbers, column) {
		return nil
	}
	return fmt.Errorf("column: there is no number %q for each frame; %s", column, yamldoc.Suggest(column, numbers))
}
