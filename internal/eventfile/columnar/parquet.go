package columnar

import (
	"bytes"
	"cmp"
	"encoding/base64"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/table/arrowfile"
	"jobrunner/internal/table/parquetfile"
	"jobrunner/internal/table/rows"
)

// DetectParquet reports whether a file that starts with head is a Parquet file.
func DetectParquet(head []byte) bool { return bytes.HasPrefix(head, []byte(parquetfile.Magic)) }

// OpenParquet reads the footer.
func OpenParquet(src *raster.Source) (*Reader, error) {
	r, err := newReader(src, "parquet", parquetfile.Magic)
	if err != nil {
		return nil, err
	}
	return r, guard(r.startParquet)
}

func (r *Reader) startParquet() error {
	mem := pageAllocator{memory.NewGoAllocator(), r.Size()}
	properties := parquet.NewReaderProperties(mem)
	properties.BufferedStreamEnabled = true
	f, err := file.NewParquetReader(event.Section(r.Source, 0, r.Size()), file.WithReadProps(properties))
	if err != nil {
		return event.Damaged("%w", err)
	}
	for group := range f.NumRowGroups() {
		if err := r.addGroup(f.RowGroup(group).NumRows()); err != nil {
			return err
		}
	}
	if r.contents.Events != f.NumRows() {
		return event.Damaged("it declares %d rows, and its row groups %d", f.NumRows(), r.contents.Events)
	}
	var leaves []int // by column
	units := parquetUnits(f, mem)
	for i := range f.MetaData().Schema.NumColumns() {
		leaf := f.MetaData().Schema.Column(i)
		described := field{name: leaf.Path(), unit: units[leaf.Path()]}
		if leaf.MaxRepetitionLevel() > 0 {
			described.name = f.MetaData().Schema.ColumnRoot(i).Name()
		} else if described.stored, described.perSecond = leafType(leaf); described.stored != dtype.Invalid {
			leaves, described.nulls = append(leaves, i), leaf.MaxDefinitionLevel() > 0 && mayHaveNulls(f, i)
		}
		r.addField(described)
	}
	r.open = func(at position) (cursor, int64, error) {
		source, err := f.RowGroup(at.group).Column(leaves[at.column])
		if err != nil {
			return nil, 0, event.Damaged("%w", err)
		}
		return newParquetCursor(source), 0, nil
	}
	return nil
}

// pageAllocator refuses pages that the file is too small to hold, however well compressed.
type pageAllocator struct {
	memory.Allocator
	fileSize int64
}

func (a pageAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

func (a pageAllocator) Reallocate(size int, old []byte) []byte {
	if err := raster.CheckExpansion(int64(size), a.fileSize); err != nil {
		panic(err)
	}
	return a.Allocator.Reallocate(size, old)
}

// parquetUnits come from the Arrow schema that many writers store beside Parquet's own.
func parquetUnits(f *file.Reader, mem memory.Allocator) map[string]string {
	units := map[string]string{}
	if encoded := f.MetaData().KeyValueMetadata().FindValue("ARROW:schema"); encoded != nil {
		stream, _ := base64.StdEncoding.DecodeString(*encoded)
		if stored, err := arrowfile.DecodeSchema(stream, mem); err == nil {
			for _, column := range stored.Fields() {
				units[column.Name], _ = column.Metadata.GetValue(rows.UnitKey)
			}
		}
	}
	return units
}

var (
	physicalTypes = map[parquet.Type]dtype.Type{
		parquet.Types.Boolean: dtype.Uint8, parquet.Types.Int32: dtype.Int32, parquet.Types.Int64: dtype.Int64,
		parquet.Types.Float: dtype.Float32, parquet.Types.Double: dtype.Float64,
	}
	parquetTicks = map[schema.TimeUnitType]float64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}
)

func leafType(leaf *schema.Column) (t dtype.Type, perSecond float64) {
	switch logical := leaf.LogicalType().(type) {
	case schema.NoLogicalType, schema.NullLogicalType:
		return physicalTypes[leaf.PhysicalType()], 0
	case *schema.IntLogicalType:
		return integerType(int(logical.BitWidth()), logical.IsSigned()), 0
	case schema.TemporalLogicalType:
		return physicalTypes[leaf.PhysicalType()], parquetTicks[logical.TimeUnit()]
	}
	return dtype.Invalid, 0
}

func integerType(bits int, signed bool) dtype.Type {
	for t := dtype.Uint8; t <= dtype.Int64; t++ {
		if 8*t.Size() == bits && t.IsUnsigned() != signed {
			return t
		}
	}
	return dtype.Invalid
}

func mayHaveNulls(f *file.Reader, leaf int) bool {
	for _, group := range f.MetaData().RowGroups {
		statistics := group.Columns[leaf].GetMetaData().GetStatistics()
		if group.NumRows > 0 && (statistics == nil || !statistics.IsSetNullCount() || statistics.GetNullCount() != 0) {
			return true
		}
	}
	return false
}

// batchReader is one of the library's readers of physical values of type T.
type batchReader[T any] interface {
	file.ColumnChunkReader
	ReadBatch(count int64, values []T, definition, repetition []int16) (entries int64, read int, err error)
}

func newParquetCursor(source file.ColumnChunkReader) cursor {
	switch source := source.(type) {
	case *file.BooleanColumnChunkReader:
		return parquetCursor[bool]{source, 1}
	case *file.Int32ColumnChunkReader:
		return parquetCursor[int32]{source, 4}
	case *file.Int64ColumnChunkReader:
		return parquetCursor[int64]{source, 8}
	case *file.Float32ColumnChunkReader:
		return parquetCursor[float32]{source, 4}
	}
	return parquetCursor[float64]{source.(*file.Float64ColumnChunkReader), 8}
}

type parquetCursor[T any] struct {
	source batchReader[T]
	size   int // of T
}

func (c parquetCursor[T]) next(dst []byte, present []bool) error {
	n, size := len(present), len(dst)/len(present)
	packed, levels := raster.Borrow(n*c.size), raster.Borrow(2*n)
	defer packed.Release()
	defer levels.Release()
	definition := dtype.View[int16](levels.Bytes)
	entries, read, err := c.source.ReadBatch(int64(n), dtype.View[T](packed.Bytes), definition, nil)
	if err := cmp.Or(err, c.source.Err()); err != nil {
		return event.Damaged("%w", err)
	}
	if entries != int64(n) {
		return event.Damaged("it has fewer rows than the footer says")
	}
	if read == n && size == c.size {
		copy(dst, packed.Bytes)
		return nil
	}
	// Narrow integers are the low bytes of wider ones, and nulls take no room.
	defined, value := c.source.Descriptor().MaxDefinitionLevel(), 0
	for i := range present {
		if present[i] = defined == 0 || definition[i] == defined; present[i] {
			copy(dst[i*size:][:size], packed.Bytes[value*c.size:])
			value++
		}
	}
	if value != read {
		return event.Damaged("a page has %d values for %d rows that need one", read, value)
	}
	return nil
}
