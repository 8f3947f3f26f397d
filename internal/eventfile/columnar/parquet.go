package columnar

import (
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/table/parquetfile"
)

// DetectParquet reports whether a file that starts with head is a Parquet file.
func DetectParquet(head []byte) bool { return bytes.HasPrefix(head, []byte(parquetfile.Magic)) }

// OpenParquet reads the footer.
func OpenParquet(src *raster.Source, named []string) (*Reader, error) {
	r, err := newReader(src, "parquet", parquetfile.Magic, named)
	if err != nil {
		return nil, err
	}
	return r, guard(r.startParquet)
}

func (r *Reader) startParquet() error {
	mem := pageAllocator{memory.NewGoAllocator(), r.Size()}
	source := r.Section(0, r.Size())
	f, err := parquetfile.Open(source, mem)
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
	units := parquetUnits(f)
	for i := range f.MetaData().Schema.NumColumns() {
		leaf := f.MetaData().Schema.Column(i)
		described := describeLeaf(leaf)
		if described.unit = units[leaf.Path()]; leaf.MaxRepetitionLevel() > 0 {
			described = field{name: f.MetaData().Schema.ColumnRoot(i).Name(), kind: "lists"}
		} else if r.reads(described) {
			leaves, described.nulls = append(leaves, i), leaf.MaxDefinitionLevel() > 0 && mayHaveNulls(f, i)
		}
		r.addField(described)
	}
	r.open = func(at position) (cursor, int64, error) {
		c, err := newParquetCursor(source, f, at.group, leaves[at.column], mem)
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

type parquetCursor struct {
	file.RecordReader
	size int // of a physical value
}

func newParquetCursor(source io.ReaderAt, f *file.Reader, group, index int, mem memory.Allocator) (cursor, error) {
	records, err := parquetfile.OpenColumn(source, f, group, index, mem)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	} else if err != nil {
		return nil, event.Damaged("%w", err)
	}
	return parquetCursor{records, parquetfile.LeafOf(f.MetaData().Schema.Column(index)).Physical.Size()}, nil
}

func (c parquetCursor) next(dst []byte, present []bool) error {
	n, size := len(present), len(dst)/len(present)
	if err := parquetfile.ReadRows(c, n); err != nil {
		return event.Damaged("%w", err)
	}
	if wide, ok := c.RecordReader.(file.BinaryRecordReader); ok {
		readDigits(dtype.View[float64](dst), present, wide.GetBuilderChunks()[0].(*array.FixedSizeBinary))
		return nil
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

// readDigits gives decimals without their point. They are big-endian integers in two's complement.
func readDigits(dst []float64, present []bool, decimals *array.FixedSizeBinary) {
	for i := range dst {
		if present[i] = decimals.IsValid(i); present[i] {
			stored := decimals.Value(i)
			dst[i] = float64(int8(stored[0]))
			for _, next := range stored[1:] {
				dst[i] = float64(dst[i]*256) + float64(next)
			}
		}
	}
}
