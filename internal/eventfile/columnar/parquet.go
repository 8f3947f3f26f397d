package columnar

import (
	"bytes"
	"encoding/base64"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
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
		c, err := newParquetCursor(f, at.group, leaves[at.column], mem)
		return c, 0, err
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

type parquetCursor struct {
	file.RecordReader
	size int // of a physical value
}

func newParquetCursor(f *file.Reader, group, index int, mem memory.Allocator) (cursor, error) {
	records, err := parquetfile.OpenColumn(f, group, index, mem)
	if err != nil {
		return nil, event.Damaged("%w", err)
	}
	return parquetCursor{records, physicalTypes[f.MetaData().Schema.Column(index).PhysicalType()].Size()}, nil
}

func (c parquetCursor) next(dst []byte, present []bool) error {
	n, size := len(present), len(dst)/len(present)
	if err := parquetfile.ReadRows(c, n); err != nil {
		return event.Damaged("%w", err)
	}
	values := c.Values()[:n*c.size]
	if size == c.size {
		copy(dst, values)
	} else { // narrow integers are the low bytes of wider ones
		for i := range n {
			copy(dst[i*size:][:size], values[i*c.size:])
		}
	}
	if c.NullCount() > 0 {
		valid := c.ReleaseValidBits().Bytes()
		for i := range present {
			present[i] = bitutil.BitIsSet(valid, i)
		}
	}
	return nil
}
