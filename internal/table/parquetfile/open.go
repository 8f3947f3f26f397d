package parquetfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// Open is the library's reader of a file, once the counts in its footer are known to be possible.
func Open(source *io.SectionReader, mem memory.Allocator) (*file.Reader, error) {
	if err := checkFooter(source); err != nil {
		return nil, err
	}
	return file.NewParquetReader(source, file.WithReadProps(parquet.NewReaderProperties(mem)))
}

// checkFooter reads the footer with a bound on its lists, since the library sets memory aside for whatever they declare.
func checkFooter(source *io.SectionReader) error {
	start, size, found := findFooter(source)
	if !found {
		return nil // the library says what is wrong
	}
	footer := newLike(metadata.FileMetaData{}.FileMetaData)
	protocol := thrift.NewTCompactProtocolConf(thrift.NewStreamTransportR(io.NewSectionReader(source, start, size)),
		&thrift.TConfiguration{MaxMessageSize: int32(min(size, math.MaxInt32))})
	if err := footer.Read(context.Background(), protocol); err != nil {
		return fmt.Errorf("the footer at byte %d cannot be read: %w", start, err)
	}
	left := len(footer.Schema)
	for _, element := range footer.Schema {
		children := int(element.GetNumChildren())
		if left -= children; children < 0 || left < 0 {
			return fmt.Errorf("the footer at byte %d gives %q %d columns, and lists %d in all", start, element.Name, children, len(footer.Schema)-1)
		}
	}
	return nil
}

func findFooter(source *io.SectionReader) (start, size int64, found bool) {
	var tail [4 + len(Magic)]byte
	end := source.Size() - int64(len(tail))
	if n, _ := source.ReadAt(tail[:], end); n < len(tail) || string(tail[4:]) != Magic {
		return 0, 0, false
	}
	size = int64(binary.LittleEndian.Uint32(tail[:]))
	return end - size, size, size <= end
}

// newLike makes a value of a type that the library keeps to itself.
func newLike[T any](*T) *T { return new(T) }
