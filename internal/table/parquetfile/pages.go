package parquetfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/metadata"
)

// openPages is the library's reader of pages over a stream of our own. The library's stream offers stale bytes
// once it has ended, in which the reader finds pages for ever.
func openPages(source io.ReaderAt, f *file.Reader, group, index int, mem memory.Allocator) (file.PageReader, error) {
	chunk, err := f.MetaData().RowGroup(group).ColumnChunk(index)
	if err != nil {
		return nil, err
	}
	if codec := chunk.Compression(); codec == compress.Codecs.Lz4 || codec == compress.Codecs.Lzo {
		return nil, fmt.Errorf("%w: its compression is Hadoop's %s; write it again with zstd or snappy", errors.ErrUnsupported, codec)
	}
	start, size := chunk.DataPageOffset(), chunk.TotalCompressedSize()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		start = min(start, chunk.DictionaryPageOffset())
	}
	if f.WriterVersion().LessThan(metadata.Parquet816FixedVersion) {
		const uncountedHeader = 100 // of the dictionary
		size += uncountedHeader
	}
	stream := &pageStream{bufio.NewReader(io.NewSectionReader(source, start, size)), size}
	pages, err := file.NewPageReader(stream, chunk.NumValues(), chunk.Compression(), mem, nil)
	return &joinedPages{checkedPages: checkedPages{PageReader: pages, leaf: f.MetaData().Schema.Column(index)}}, err
}

type pageStream struct {
	*bufio.Reader
	size int64
}

var errPageHeader = errors.New("the header of a page is impossible")

// Peek is called for each page's header. It checks the size there, for which the library sets memory aside unseen.
func (s *pageStream) Peek(n int) ([]byte, error) {
	s.Reader = bufio.NewReaderSize(s.Reader, n)
	header, err := s.Reader.Peek(n)
	if len(header) == 0 {
		return nil, err
	}
	// In Thrift's compact form, a header opens with the page's type, its raw size and its stored size.
	const nextInt32, fields = 0x15, 3
	var stored int64
	for rest, field := header, 0; field < fields; field++ {
		if len(rest) == 0 || rest[0] != nextInt32 {
			return nil, errPageHeader
		}
		var width int
		if stored, width = binary.Varint(rest[1:]); width <= 0 {
			return nil, errPageHeader
		}
		rest = rest[1+width:]
	}
	if stored > s.size {
		return nil, errPageHeader
	}
	return header, err
}
