package parquetfile

import (
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"

	"jobrunner/internal/table/rows"
)

// columnDecoder gives the rows of one column in a row group.
type columnDecoder interface {
	read(count int) (arrow.Array, error)
}

// chunkReader is one of the library's readers of stored values of type T.
type chunkReader[T any] interface {
	file.ColumnChunkReader
	ReadBatch(count int64, values []T, definition, repetition []int16) (entries int64, read int, err error)
}

func newColumnDecoder(source file.ColumnChunkReader, f arrow.Field, mem memory.Allocator) columnDecoder {
	to := target{builder: array.NewBuilder(mem, f.Type), defined: source.Descriptor().MaxDefinitionLevel()}
	to.leaf = to.builder
	if to.list, _ = to.builder.(*array.ListBuilder); to.list != nil {
		to.leaf = to.list.ValueBuilder()
		if f.Nullable {
			to.empty = 1
		}
	}
	switch leaf := to.leaf.(type) {
	case *array.BooleanBuilder:
		return assemble(source, to, leaf.Append)
	case *array.Float32Builder:
		return assemble(source, to, leaf.Append)
	case *array.Float64Builder:
		return assemble(source, to, leaf.Append)
	case *array.StringBuilder:
		return assemble(source, to, func(text parquet.ByteArray) { leaf.BinaryBuilder.Append(text) })
	case *array.Int8Builder:
		return integers[int32](source, to, leaf)
	case *array.Uint8Builder:
		return integers[int32](source, to, leaf)
	case *array.Int16Builder:
		return integers[int32](source, to, leaf)
	case *array.Uint16Builder:
		return integers[int32](source, to, leaf)
	case *array.Int32Builder:
		return assemble(source, to, leaf.Append)
	case *array.Uint32Builder:
		return integers[int32](source, to, leaf)
	case *array.Int64Builder:
		return assemble(source, to, leaf.Append)
	case *array.Uint64Builder:
		return integers[int64](source, to, leaf)
	}
	times := to.leaf.(*array.TimestampBuilder)
	if source.Type() == parquet.Types.Int96 {
		return assemble(source, to, func(t parquet.Int96) { times.Append(arrow.Timestamp(t.ToTime().UnixNano())) })
	}
	return integers[int64](source, to, times)
}

func integers[S int32 | int64, T int8 | uint8 | int16 | uint16 | uint32 | uint64 | arrow.Timestamp](source file.ColumnChunkReader, to target, leaf rows.Builder[T]) columnDecoder {
	return assemble(source, to, func(stored S) { leaf.Append(T(stored)) })
}

// target is where a column's entries go, and what their definition levels mean.
type target struct {
	builder, leaf  array.Builder
	list           *array.ListBuilder // nil for scalars
	empty, defined int16              // the levels of an empty list and of a value
}

// entriesAtOnce is how many entries are decoded ahead.
const entriesAtOnce = 4096

// assembler turns entries, each a pair of levels and perhaps a value, back into rows.
type assembler[T any] struct {
	target
	source                 chunkReader[T]
	add                    func(T)
	values                 [entriesAtOnce]T
	definition, repetition [entriesAtOnce]int16
	entries, entry, value  int
}

func assemble[T any](source file.ColumnChunkReader, to target, add func(T)) columnDecoder {
	return &assembler[T]{target: to, source: source.(chunkReader[T]), add: add}
}

func (a *assembler[T]) read(count int) (arrow.Array, error) {
	for {
		if a.entry == a.entries {
			if err := a.refill(); err != nil {
				return nil, err
			}
		}
		if a.entries == 0 || a.repetition[a.entry] == 0 && a.builder.Len() == count {
			break
		}
		a.place(a.definition[a.entry], a.repetition[a.entry] == 0)
		a.entry++
	}
	if a.builder.Len() < count {
		return nil, errors.New("it has fewer rows than the footer says")
	}
	return a.builder.NewArray(), nil
}

func (a *assembler[T]) refill() error {
	entries, _, err := a.source.ReadBatch(entriesAtOnce, a.values[:], a.definition[:], a.repetition[:])
	a.entries, a.entry, a.value = int(entries), 0, 0
	return errors.Join(err, a.source.Err())
}

func (a *assembler[T]) place(level int16, startsRow bool) {
	if a.list != nil && startsRow {
		a.list.Append(level >= a.empty)
	}
	switch {
	case level == a.defined:
		a.add(a.values[a.value])
		a.value++
	case a.list == nil || level > a.empty:
		a.leaf.AppendNull()
	}
}
