package parquetfile

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
)

// byteStreamSplit is the encoding of parquet.thrift that stores the first bytes of all values, then the second, and so on.
const byteStreamSplit = parquet.Encoding(9)

// joinedPages makes plain pages of those in byteStreamSplit, which the library does not decode.
type joinedPages struct {
	checkedPages
	page file.Page
}

func (p *joinedPages) Page() file.Page { return p.page }

func (p *joinedPages) Next() bool {
	if !p.checkedPages.Next() {
		return false
	}
	if p.page = p.checkedPages.Page(); parquet.Encoding(p.page.Encoding()) != byteStreamSplit {
		return true
	}
	streams, width := p.afterLevels(p.page), physicalTypes[p.leaf.PhysicalType()].Size()
	if p.leaf.PhysicalType() == parquet.Types.FixedLenByteArray {
		width = p.leaf.TypeLength()
	}
	if width <= 0 || len(streams)%width != 0 {
		return false
	}
	data := bytes.Clone(p.page.Data())
	values, count := data[len(data)-len(streams):], len(streams)/width
	for stream := 0; stream < width && count > 0; stream++ {
		for i, b := range streams[stream*count:][:count] {
			values[i*width+stream] = b
		}
	}
	p.page = plainPage(p.page, memory.NewBufferBytes(data))
	return true
}

func plainPage(like file.Page, data *memory.Buffer) file.Page {
	switch page := like.(type) {
	case *file.DataPageV1:
		return file.NewDataPageV1(data, page.NumValues(), parquet.Encodings.Plain,
			page.DefinitionLevelEncoding(), page.RepetitionLevelEncoding(), page.UncompressedSize())
	case *file.DataPageV2:
		return file.NewDataPageV2(data, page.NumValues(), page.NumNulls(), page.NumRows(), parquet.Encodings.Plain,
			page.DefinitionLevelByteLen(), page.RepetitionLevelByteLen(), page.UncompressedSize(), false)
	}
	return like
}
