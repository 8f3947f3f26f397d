package export

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/table/rows"
)

// csvEncoder writes a line for each cell of a row's grid: the scalars, the cell's place, its values, and the units.
// Units are columns, so that the header is one plain line of the table's own names.
type csvEncoder struct {
	file   io.Writer
	grid   rows.Grid
	header []byte
	ending []byte // of every line
}

// CheckCSV says why a layout cannot be written as CSV.
func CheckCSV(l *rows.Layout) error {
	_, err := planCSV(l)
	return err
}

// NewCSV starts a CSV file.
func NewCSV(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	e, err := planCSV(l)
	if err != nil {
		return nil, err
	}
	e.file = file
	_, err = file.Write(e.header)
	return e, err
}

func planCSV(l *rows.Layout) (*csvEncoder, error) {
	grid, err := rows.NewGrid(l)
	if err != nil {
		return nil, err
	}
	e := &csvEncoder{grid: grid}
	var names, units, indexes []string
	for _, i := range slices.Concat(grid.Scalars, grid.Axes, grid.Values) {
		f := l.Fields[i]
		names = append(names, f.Name)
		if f.Unit != "" {
			units = append(units, f.Name+"_unit")
			e.ending = appendText(append(e.ending, ','), []byte(f.Unit))
		}
	}
	if grid.IsImage() {
		indexes = []string{"y", "x"}
	} else if grid.Rank() > len(grid.Axes) {
		indexes = []string{"index"}
	}
	for _, added := range slices.Concat(indexes, units) {
		if l.Index(added) >= 0 {
			return nil, fmt.Errorf("the file needs a column %q of its own: rename the table's", added)
		}
	}
	for _, name := range append(slices.Insert(names, len(grid.Scalars), indexes...), units...) {
		e.header = append(appendText(e.header, []byte(name)), ',')
	}
	e.header[len(e.header)-1] = '\n'
	e.ending = append(e.ending, '\n')
	return e, nil
}

func (e *csvEncoder) Encode(b *rows.Batch, turn rows.Turn) error {
	to := spool{open: func() (io.Writer, error) { return e.file, turn() }}
	var scalars []byte
	for row := range b.Rows {
		shape, err := e.grid.Shape(b, row)
		if err != nil {
			return err
		}
		scalars = scalars[:0]
		for _, i := range e.grid.Scalars {
			scalars = append(appendScalar(scalars, &b.Columns[i], row), ',')
		}
		cells := rows.Cells(shape)
		if cells == 0 { // the row keeps a line, with its lists left blank
			to.held = append(append(to.held, scalars...), bytes.Repeat([]byte{','}, len(shape)+len(e.grid.Values)-1)...)
			to.held = append(to.held, e.ending...)
		}
		for cell := range cells {
			to.held = e.appendCell(append(to.held, scalars...), b, row, shape, cell)
			if err := to.flushIfFull(); err != nil {
				return err
			}
		}
	}
	return to.flush()
}

func (e *csvEncoder) Finish() error { return nil }

// appendCell completes a line.
func (e *csvEncoder) appendCell(line []byte, b *rows.Batch, row int, shape []int, cell int) []byte {
	for d, size := range shape {
		index := cell / rows.Cells(shape[d+1:]) % size
		if d < len(e.grid.Axes) {
			axis := &b.Columns[e.grid.Axes[d]]
			line = appendNumber(line, axis.Cell(row), axis.Element, index)
		} else {
			line = strconv.AppendInt(line, int64(index), 10)
		}
		line = append(line, ',')
	}
	for _, i := range e.grid.Values {
		line = append(appendNumber(line, b.Columns[i].Cell(row), b.Columns[i].Element, cell), ',')
	}
	return append(line[:len(line)-1], e.ending...)
}

func appendScalar(line []byte, c *rows.Column, row int) []byte {
	switch t, _ := c.Type.(*arrow.TimestampType); {
	case c.IsNull(row):
		return line
	case c.Kind == rows.Text:
		return appendText(line, c.Cell(row))
	case c.Kind == rows.Bool:
		return strconv.AppendBool(line, c.Data[row] != 0)
	case c.Kind == rows.Time:
		return arrow.Timestamp(rows.Int(c.Data, c.Element, row)).ToTime(t.Unit).AppendFormat(line, time.RFC3339Nano)
	}
	return appendNumber(line, c.Data, c.Element, row)
}

// appendText keeps text as text: it puts an apostrophe before what a spreadsheet would run as a formula,
// and quotes the separators of every locale. Empty text is quoted to tell it from a null.
func appendText(line, text []byte) []byte {
	if start := bytes.TrimLeft(text, " \t\r\n"); len(start) > 0 && bytes.ContainsAny(start[:1], "=+-@") {
		text = append([]byte{'\''}, text...)
	}
	if len(text) > 0 && !bytes.ContainsAny(text, ",;\t\"\r\n") {
		return append(line, text...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
}
