package parquetfile

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/table/rows"
)

// OpenColumn starts reading one column of a row group. A scalar column has a value for each row, null or not,
// and a list column only the values that it holds.
//
// It gives the library's reader of records, since its ReadBatch never returns from a page that is short of levels.
func OpenColumn(source io.ReaderAt, f *file.Reader, group, index int, mem memory.Allocator) (file.RecordReader, error) {
	pages, err := openPages(source, f, group, index, mem)
	if err != nil {
		return nil, err
	}
	leaf := f.MetaData().Schema.Column(index)
	levels := file.LevelInfo{NullSlotUsage: 1, DefLevel: leaf.MaxDefinitionLevel(), RepLevel: leaf.MaxRepetitionLevel()}
	if levels.RepLevel > 0 {
		levels.RepeatedAncestorDefLevel = levels.DefLevel
	}
	records := file.NewRecordReader(leaf, levels, arrow.BinaryTypes.Binary, mem, f.BufferPool())
	records.SetPageReader(pages)
	return records, nil
}

// ReadRows replaces the reader's levels and values by those of the next rows.
func ReadRows(records file.RecordReader, count int) error {
	records.Reset()
	read, err := records.ReadRecords(int64(count))
	if err == nil && read != int64(count) {
		return errors.New("its pages cannot be read as far as the footer says")
	}
	return err
}

// columnDecoder turns a column's entries, each a pair of levels and perhaps a value, back into rows.
type columnDecoder struct {
	source         file.RecordReader
	stored         parquet.Type
	builder, leaf  array.Builder
	list           *array.ListBuilder // nil for scalars
	empty, defined int16              // the levels of an empty list and of a value
}

func newColumnDecoder(source file.RecordReader, column *schema.Column, f arrow.Field, mem memory.Allocator) *columnDecoder {
	d := &columnDecoder{source: source, stored: column.PhysicalType(), builder: array.NewBuilder(mem, f.Type), defined: column.MaxDefinitionLevel()}
	d.leaf = d.builder
	if d.list, _ = d.builder.(*array.ListBuilder); d.list != nil {
		d.leaf = d.list.ValueBuilder()
		if f.Nullable {
			d.empty = 1
		}
	}
	return d
}

func (d *columnDecoder) read(count int) (arrow.Array, error) {
	if err := ReadRows(d.source, count); err != nil {
		return nil, err
	}
	add := d.appender()
	if d.list != nil {
		d.assembleLists(add)
		return d.builder.NewArray(), nil
	}
	levels := d.source.DefLevels()
	for row := range count {
		if d.defined == 0 || levels[row] == d.defined {
			add(row)
		} else {
			d.leaf.AppendNull()
		}
	}
	return d.builder.NewArray(), nil
}

func (d *columnDecoder) assembleLists(add func(int)) {
	repetition, value := d.source.RepLevels(), 0
	for entry, level := range d.source.DefLevels()[:d.source.LevelsPos()] {
		if repetition[entry] == 0 {
			d.list.Append(level >= d.empty)
		}
		switch {
		case level == d.defined:
			add(value)
			value++
		case level > d.empty:
			d.leaf.AppendNull()
		}
	}
}

// appender gives a function that appends one of the values just read to the leaf.
func (d *columnDecoder) appender() func(int) {
	values := d.source.Values()
	switch leaf := d.leaf.(type) {
	case *array.BooleanBuilder:
		return func(i int) { leaf.Append(values[i] != 0) }
	case *array.StringBuilder:
		texts := d.source.(file.BinaryRecordReader).GetBuilderChunks()[0].(*array.Binary)
		return func(i int) { leaf.BinaryBuilder.Append(texts.Value(i)) }
	case *array.Float32Builder:
		return numbers[float32](values, leaf)
	case *array.Float64Builder:
		return numbers[float64](values, leaf)
	case *array.Int8Builder:
		return numbers[int32](values, leaf)
	case *array.Uint8Builder:
		return numbers[int32](values, leaf)
	case *array.Int16Builder:
		return numbers[int32](values, leaf)
	case *array.Uint16Builder:
		return numbers[int32](values, leaf)
	case *array.Int32Builder:
		return numbers[int32](values, leaf)
	case *array.Uint32Builder:
		return numbers[int32](values, leaf)
	case *array.Int64Builder:
		return numbers[int64](values, leaf)
	case *array.Uint64Builder:
		return numbers[int64](values, leaf)
	}
	times := d.leaf.(*array.TimestampBuilder)
	if d.stored == parquet.Types.Int96 {
		stored := parquet.Int96Traits.CastFromBytes(values)
		return func(i int) { times.Append(arrow.Timestamp(stored[i].ToTime().UnixNano())) }
	}
	return numbers[int64](values, times)
}

// numbers appends values that are stored as S.
func numbers[S int32 | int64 | float32 | float64, T arrow.NumericType](values []byte, leaf rows.Builder[T]) func(int) {
	stored := arrow.GetData[S](values)
	return func(i int) { leaf.Append(T(stored[i])) }
}
