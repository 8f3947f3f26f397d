package nexusfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/table/rows"
)

const dataPath = "/entry/data"

// encoder gives each column a dataset whose first axis is the row. Axes are stored once.
type encoder struct {
	plan
	file    *h5write.File
	data    *h5write.Group
	started bool
	shape   []int // of the first row's grid
	columns []column
}

type column struct {
	stream *h5write.Stream // of numbers
	axis   []byte
	texts  []textRun
}

// textRun keeps text small while it waits for the end of the table.
type textRun struct {
	text  string
	count int
}

// NewEncoder starts a NeXus file.
func NewEncoder(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	p, err := newPlan(l)
	if err != nil {
		return nil, err
	}
	e := &encoder{plan: p, file: h5write.New(file), columns: make([]column, len(l.Fields))}
	e.file.Attr("NX_class", "NXroot").Attr("default", "entry")
	e.file.Subgroup("entry").Attr("NX_class", "NXentry").Attr("default", "data")
	e.data = e.file.Subgroup(dataPath)
	p.describe(e.data)
	writeProcess(e.file, l.Schema.Metadata())
	return e, nil
}

// storedType is float64 for integers that may be null: HDF5 has no null, so it becomes NaN.
func storedType(f rows.Field) dtype.Type {
	if f.Nullable && f.Kind != rows.List && !f.Element.IsFloat() {
		return dtype.Float64
	}
	return f.Element
}

func (e *encoder) Encode(b *rows.Batch, turn rows.Turn) error {
	if err := turn(); err != nil {
		return err
	}
	for row := range b.Rows {
		if err := e.checkGrid(b, row); err != nil {
			return err
		}
	}
	for i := range b.Columns {
		if err := e.columns[i].append(&b.Columns[i], b.Rows); err != nil {
			return err
		}
	}
	return nil
}

// checkGrid creates the datasets from the first row, and holds every other row to its grid.
func (e *encoder) checkGrid(b *rows.Batch, row int) error {
	shape, err := e.grid.Shape(b, row)
	switch {
	case err != nil:
		return err
	case rows.Cells(shape) == 0:
		return fmt.Errorf("row %d has no bins: use parquet", b.First+int64(row))
	case !e.started:
		return e.start(b, shape)
	case !slices.Equal(shape, e.shape):
		return fmt.Errorf("row %d has shape %v and the first row %v: NeXus needs one shape, so use parquet", b.First+int64(row), shape, e.shape)
	}
	for _, i := range e.grid.Axes {
		if !bytes.Equal(b.Columns[i].Cell(row), e.columns[i].axis) {
			return fmt.Errorf("row %d has another %s axis than the first row: NeXus stores one, so use parquet", b.First+int64(row), e.Fields[i].Name)
		}
	}
	return nil
}

func (e *encoder) start(b *rows.Batch, shape []int) error {
	e.started, e.shape = true, shape
	for i, f := range e.Fields {
		c := &e.columns[i]
		switch {
		case f.Axis:
			c.axis = slices.Clone(b.Columns[i].Cell(0))
			var values bytes.Buffer
			if err := rows.WriteValues(&values, c.axis, f.Element); err != nil {
				return err
			}
			e.label(e.data.Dataset(f.Name, h5write.Array{Type: f.Element, Shape: []int{b.Columns[i].Len(0)}, Data: values.Bytes()}), i)
		case f.Kind == rows.List:
			c.stream = e.data.Stream(f.Name, f.Element, shape...)
		case f.Kind != rows.Text:
			c.stream = e.data.Stream(f.Name, storedType(f))
		}
		if c.stream != nil {
			e.label(c.stream.Object, i)
		}
	}
	return nil
}

func (c *column) append(from *rows.Column, count int) error {
	if from.Kind == rows.Text {
		for row := range count {
			if n := len(c.texts); n == 0 || c.texts[n-1].text != string(from.Cell(row)) {
				c.texts = append(c.texts, textRun{text: string(from.Cell(row))})
			}
			c.texts[len(c.texts)-1].count++
		}
	}
	if c.stream == nil {
		return nil
	}
	values, t := from.Data, storedType(from.Field)
	switch {
	case !from.Nullable || from.Kind == rows.List:
	case t == dtype.Float32:
		values = nullsAsNaN[float32](from)
	default:
		values = nullsAsNaN[float64](from)
	}
	return rows.WriteValues(c.stream, values, t)
}

func nullsAsNaN[T float32 | float64](c *rows.Column) []byte {
	values := make([]T, c.Rows())
	dtype.Convert(values, c.Data, c.Element)
	for row := range values {
		if c.IsNull(row) {
			values[row] = T(math.NaN())
		}
	}
	return dtype.Bytes(values)
}

func (e *encoder) Finish() error {
	for i, f := range e.Fields {
		switch {
		case f.Kind == rows.Text:
			e.label(e.data.Dataset(f.Name, e.columns[i].text()), i)
		case e.started:
		case f.Kind == rows.List && !f.Axis:
			e.label(e.data.Dataset(f.Name, h5write.Array{Type: f.Element, Shape: make([]int, 1+e.grid.Rank())}), i)
		default:
			e.label(e.data.Dataset(f.Name, h5write.Array{Type: storedType(f), Shape: []int{0}}), i)
		}
	}
	return e.file.Close()
}

// text is a single string if all rows agree, and otherwise one for each row.
func (c *column) text() any {
	if len(c.texts) == 1 {
		return c.texts[0].text
	}
	var texts []string
	for _, run := range c.texts {
		texts = append(texts, slices.Repeat([]string{run.text}, run.count)...)
	}
	return texts
}
