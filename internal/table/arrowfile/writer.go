// Package arrowfile writes and reads tables as Arrow IPC files.
package arrowfile

import (
	"bufio"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// Magic opens and ends an Arrow file.
const Magic = "ARROW1"

// encoder writes each batch as a record batch, uncompressed so that readers can map it.
type encoder struct {
	schema *arrow.Schema
	out    *sink
	file   *ipc.FileWriter
}

// sink is the seekable writer that the library asks for. The library hands it each buffer whole,
// which lets it unify NaNs on their way out, without a copy of a huge row.
type sink struct {
	*bufio.Writer
	position int64
	values   map[*byte]dtype.Type // the current batch's buffers, by address
}

func (s *sink) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := rows.WriteValues(s.Writer, p, s.values[&p[0]]); err != nil {
		return 0, err
	}
	s.position += int64(len(p))
	return len(p), nil
}

// Seek is only ever asked for the current position.
func (s *sink) Seek(int64, int) (int64, error) { return s.position, nil }

// NewEncoder starts an Arrow file.
func NewEncoder(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	out := &sink{Writer: bufio.NewWriterSize(file, rows.WriteBuffer)}
	writer, err := ipc.NewFileWriter(out, ipc.WithSchema(l.Schema))
	return &encoder{l.Schema, out, writer}, err
}

func (e *encoder) Encode(b *rows.Batch, turn rows.Turn) error {
	columns := make([]arrow.Array, len(b.Columns))
	floats := map[*byte]dtype.Type{}
	for i := range b.Columns {
		c := &b.Columns[i]
		values := flatten(c)
		if c.Element.IsFloat() && len(values) > 0 {
			floats[&values[0]] = c.Element
		}
		columns[i] = array.MakeFromData(arrayData(c, values, b.Rows))
	}
	if err := turn(); err != nil {
		return err
	}
	e.out.values = floats
	defer clear(floats)
	return e.file.Write(array.NewRecord(e.schema, columns, int64(b.Rows)))
}

func (e *encoder) Finish() error {
	if err := e.file.Close(); err != nil {
		return err
	}
	return e.out.Flush()
}

// flatten gives a column's values with repeated rows spelt out.
func flatten(c *rows.Column) []byte {
	if !c.Varies() {
		return c.Data
	}
	size := 0
	for row := range c.Rows() {
		size += len(c.Cell(row))
	}
	if size <= len(c.Data) {
		return c.Data
	}
	values := make([]byte, 0, size)
	for row := range c.Rows() {
		values = append(values, c.Cell(row)...)
	}
	return values
}

func arrayData(c *rows.Column, values []byte, count int) arrow.ArrayData {
	valid, present := bitmap(count, func(row int) bool { return !c.IsNull(row) })
	buffers := []*memory.Buffer{valid, memory.NewBufferBytes(values)}
	var children []arrow.ArrayData
	switch c.Kind {
	case rows.Bool:
		buffers[1], _ = bitmap(count, func(row int) bool { return values[row] != 0 })
	case rows.Text:
		buffers = []*memory.Buffer{valid, offsets(c), buffers[1]}
	case rows.List:
		elements := array.NewData(rows.ArrowType(c.Element), len(values)/c.Element.Size(), []*memory.Buffer{nil, buffers[1]}, nil, 0, 0)
		buffers[1], children = offsets(c), []arrow.ArrayData{elements}
	case rows.Number, rows.Time:
	}
	return array.NewData(c.Type, count, buffers, children, count-present, 0)
}

func offsets(c *rows.Column) *memory.Buffer {
	ends := make([]int32, c.Rows()+1)
	for row := range c.Rows() {
		ends[row+1] = ends[row] + int32(c.Len(row))
	}
	return memory.NewBufferBytes(dtype.Bytes(ends))
}

// bitmap packs count truths, and counts those that hold.
func bitmap(count int, holds func(int) bool) (*memory.Buffer, int) {
	bits := make([]byte, (count+7)/8)
	for i := range count {
		bitutil.SetBitTo(bits, i, holds(i))
	}
	return memory.NewBufferBytes(bits), bitutil.CountSetBits(bits, 0, count)
}
