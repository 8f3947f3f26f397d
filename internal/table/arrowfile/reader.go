package arrowfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

type decoder struct {
	file   *ipc.FileReader
	schema *arrow.Schema
	mem    memory.Allocator
	next   int
}

// NewDecoder opens an Arrow file, also known as Feather version 2.
func NewDecoder(file *io.SectionReader, mem memory.Allocator) (rows.Decoder, error) {
	if err := checkFooter(file); err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(file, ipc.WithAllocator(mem))
	if err != nil {
		return nil, err
	}
	fields, metadata := reader.Schema().Fields(), reader.Schema().Metadata()
	for i, f := range fields {
		fields[i].Type = plainType(f.Type)
		if _, element := rows.Classify(fields[i].Type); element == dtype.Invalid {
			return nil, rows.Unsupported(f.Name, f.Type.String())
		}
	}
	return &decoder{file: reader, schema: arrow.NewSchema(fields, &metadata), mem: mem}, nil
}

func checkFooter(file *io.SectionReader) error {
	tail := make([]byte, 4+len(Magic))
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail, end); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > end {
		return errSchema
	}
	footer := make([]byte, size)
	if _, err := file.ReadAt(footer, end-size); err != nil {
		return err
	}
	if !schemaIsSound(footer, footerSchema) {
		return errSchema
	}
	return nil
}

// plainType undoes the choices of storage that pandas and Polars make.
func plainType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.LargeStringType, *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.DictionaryType:
		if plainType(t.ValueType).ID() == arrow.STRING {
			return arrow.BinaryTypes.String
		}
	case *arrow.LargeListType:
		return arrow.ListOf(t.Elem())
	case *arrow.FixedSizeListType:
		return arrow.ListOf(t.Elem())
	}
	return t
}

func (d *decoder) Schema() *arrow.Schema { return d.schema }

func (d *decoder) Read() (arrow.Record, error) {
	if d.next == d.file.NumRecords() {
		return nil, io.EOF
	}
	stored, err := d.file.RecordAt(d.next)
	if err != nil {
		return nil, fmt.Errorf("batch %d: %s", d.next, err.Error()) // unwrapped, a cut file's io.EOF cannot pass for the end
	}
	d.next++
	columns := make([]arrow.Array, stored.NumCols())
	for i, f := range d.schema.Fields() {
		if columns[i], err = d.plainArray(stored.Column(i), f.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return array.NewRecord(d.schema, columns, stored.NumRows()), nil
}

// plainArray converts an array to its plain type t. It visits all that the array refers to,
// so that damage shows here and not in the caller.
func (d *decoder) plainArray(a arrow.Array, t arrow.DataType) (arrow.Array, error) {
	if a.Len() < 0 {
		return nil, errors.New("its length is negative")
	}
	switch a := a.(type) {
	case array.ListLike:
		return d.plainList(a, t)
	case *array.Boolean:
		return rebuild(a, array.NewBooleanBuilder(d.mem), a.Value), nil
	case *array.Dictionary:
		return rebuild(a, array.NewStringBuilder(d.mem), func(i int) string { return a.Dictionary().ValueStr(a.GetValueIndex(i)) }), nil
	case array.StringLike:
		return rebuild(a, array.NewStringBuilder(d.mem), a.Value), nil
	}
	return withValidity(a, t, memory.NewBufferBytes(rows.Values(a))), nil
}

func rebuild[T any](a arrow.Array, to rows.Builder[T], value func(int) T) arrow.Array {
	for i := range a.Len() {
		if a.IsNull(i) {
			to.AppendNull()
		} else {
			to.Append(value(i))
		}
	}
	return to.NewArray()
}

func (d *decoder) plainList(a array.ListLike, t arrow.DataType) (arrow.Array, error) {
	elements, err := d.plainArray(a.ListValues(), a.ListValues().DataType())
	if err != nil {
		return nil, err
	}
	offsets := dtype.View[int32](d.mem.Allocate(4 * (a.Len() + 1)))
	for row := range a.Len() {
		start, end := a.ValueOffsets(row)
		if start < 0 || end < start || end > int64(elements.Len()) || end != int64(int32(end)) {
			return nil, fmt.Errorf("a list runs from value %d to %d of %d", start, end, elements.Len())
		}
		offsets[row], offsets[row+1] = int32(start), int32(end)
	}
	return withValidity(a, t, memory.NewBufferBytes(dtype.Bytes(offsets)), elements.Data()), nil
}

func withValidity(a arrow.Array, t arrow.DataType, values *memory.Buffer, children ...arrow.ArrayData) arrow.Array {
	buffers, present := []*memory.Buffer{nil, values}, a.Len()
	if a.NullN() > 0 {
		buffers[0], present = bitmap(a.Len(), a.IsValid)
	}
	return array.MakeFromData(array.NewData(t, a.Len(), buffers, children, a.Len()-present, 0))
}
