package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/hdf5"
	"jobrunner/internal/table/arrowfile"
	"jobrunner/internal/table/nexusfile"
	"jobrunner/internal/table/parquetfile"
	"jobrunner/internal/table/rows"
)

// ErrOtherFormat is wrapped by the error for a file that is neither Parquet nor Arrow.
var ErrOtherFormat = errors.New("not a Parquet or Arrow file")

// Reader streams a Parquet or Arrow file, whoever wrote it. Its columns have the types that can be written:
// large, dictionary-encoded and fixed-size ones arrive as plain strings and lists.
type Reader struct {
	file    *os.File
	decoder rows.Decoder
}

// Open reads a table's schema and none of its rows. The format is told by content.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file}
	if err := r.guard(r.start); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

var decoders = map[string]func(*io.SectionReader, memory.Allocator) (rows.Decoder, error){
	parquetfile.Magic: parquetfile.NewDecoder,
	arrowfile.Magic:   arrowfile.NewDecoder,
}

func (r *Reader) start() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return ErrOtherFormat
	}
	content := io.NewSectionReader(r.file, 0, info.Size())
	size := min(int64(len(arrowfile.Magic)), info.Size())
	head, tail := make([]byte, size), make([]byte, size)
	_, headErr := r.file.ReadAt(head, 0)
	_, tailErr := r.file.ReadAt(tail, info.Size()-size)
	if err := errors.Join(headErr, tailErr); err != nil {
		return err
	}
	for magic, open := range decoders {
		if !strings.HasPrefix(string(head), magic) {
			continue
		}
		if !strings.HasSuffix(string(tail), magic) {
			return errors.New("the file has no footer: it was cut short or is still being written")
		}
		r.decoder, err = open(content, boundedAllocator{memory.NewGoAllocator(), 256<<20 + 4096*info.Size()})
		return err
	}
	return ErrOtherFormat
}

// guard names the file in an error. It also makes errors of panics, which is how the library meets much damage.
func (r *Reader) guard(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", r.file.Name(), err)
		}
	}()
	return step()
}

// boundedAllocator refuses buffers far larger than the file could hold, however well compressed.
type boundedAllocator struct {
	memory.Allocator
	limit int64
}

func (a boundedAllocator) check(size int) int {
	if int64(size) > a.limit {
		panic(fmt.Sprintf("it claims a block of %d bytes", size))
	}
	return size
}

func (a boundedAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(a.check(size)) }

func (a boundedAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(a.check(size), b)
}

// Schema has the file's metadata and its fields'.
func (r *Reader) Schema() *arrow.Schema { return r.decoder.Schema() }

// Read gives the next record, which has at least one row, or io.EOF. Records stay valid and need no Release.
func (r *Reader) Read() (record arrow.Record, err error) {
	for err == nil && (record == nil || record.NumRows() == 0) {
		err = r.guard(func() (err error) {
			record, err = r.decoder.Read()
			return err
		})
	}
	if errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	return record, err
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// ReadMetadata gives the file metadata of a Parquet, Arrow or NeXus table, reading none of its rows.
// For any other file, raw data in HDF5 included, the error wraps [ErrOtherFormat].
func ReadMetadata(path string) (arrow.Metadata, error) {
	r, err := Open(path)
	if err == nil {
		return r.Schema().Metadata(), r.Close()
	}
	if !errors.Is(err, ErrOtherFormat) {
		return arrow.Metadata{}, err
	}
	metadata, nexusErr := nexusfile.ReadMetadata(path)
	if _, noTable := errors.AsType[*hdf5.NotFoundError](nexusErr); noTable || errors.Is(nexusErr, hdf5.ErrNotHDF5) {
		return metadata, err
	}
	return metadata, nexusErr
}
