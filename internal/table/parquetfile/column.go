package parquetfile

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/klauspost/compress/zstd"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// page is ready to write: head, then any values that are stored as they lie in the batch.
type page struct {
	head    []byte
	values  []byte
	element dtype.Type
	size
}

// size describes a page, or all the pages of a column in a row group.
type size struct{ entries, plain, stored int64 }

// isCompressed is false for measured curves and images: noisy floats hardly shrink, and they are most of the data.
func isCompressed(f rows.Field) bool { return f.Kind != rows.List || f.Axis || !f.Element.IsFloat() }

// columnEncoder makes the pages of one column, for several batches and files at once.
type columnEncoder struct {
	defined  byte // the definition level of a value
	repeated atomic.Pointer[repeatedPage]
}

// repeatedPage is a page whose rows are all the same. An axis is compressed once and then written again and again.
type repeatedPage struct {
	cell  []byte
	count int
	page  page
}

func (ce *columnEncoder) page(c *rows.Column, e extent) (page, error) {
	if !isCompressed(c.Field) {
		return ce.plainPage(c, e), nil
	}
	if !isRepeated(c, e) {
		return ce.compressedPage(c, e)
	}
	last := ce.repeated.Load()
	if last != nil && last.count == e.to-e.from && bytes.Equal(last.cell, c.Cell(e.from)) {
		return last.page, nil
	}
	p, err := ce.compressedPage(c, e)
	if err == nil && (last == nil || e.from == 0) { // a batch's last page is shorter, and must not displace the full one
		ce.repeated.Store(&repeatedPage{slices.Clone(c.Cell(e.from)), e.to - e.from, p})
	}
	return p, err
}

func isRepeated(c *rows.Column, e extent) bool {
	// Spans never go back, so the two ends vouch for the rows between. Nulls are empty.
	return c.Varies() && e.piece == nil && c.Span(e.from) == c.Span(e.to-1) && c.Len(e.from) > 0
}

func (ce *columnEncoder) plainPage(c *rows.Column, e extent) page {
	levels, entries := encodeLevels(c, e, ce.defined)
	values := e.piece
	if values == nil {
		values = c.Data[c.Span(e.from).Start:c.Span(e.to-1).End]
	}
	body := len(levels) + len(values)
	head := append(pageHeader(body, body, entries), levels...)
	total := int64(len(head) + len(values))
	return page{head, values, c.Element, size{int64(entries), total, total}}
}

// compressor is the reusable memory behind compressedPage.
type compressor struct {
	zstd   *zstd.Encoder
	plain  bytes.Buffer
	packed []byte
}

var compressors = sync.Pool{New: func() any { return new(compressor) }}

func (ce *columnEncoder) compressedPage(c *rows.Column, e extent) (page, error) {
	z, _ := compressors.Get().(*compressor)
	defer compressors.Put(z)
	if z.zstd == nil {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pageSize))
		if err != nil {
			return page{}, err
		}
		z.zstd = encoder
	}
	levels, entries := encodeLevels(c, e, ce.defined)
	if z.plain.Reset(); !c.Varies() {
		z.plain.Grow(len(levels) + entries*c.Element.Size()) // at once, since fresh memory costs more than compressing
	}
	z.plain.Write(levels)
	if err := encodeValues(&z.plain, c, e); err != nil {
		return page{}, err
	}
	z.packed = z.zstd.EncodeAll(z.plain.Bytes(), z.packed[:0])
	header := pageHeader(z.plain.Len(), len(z.packed), entries)
	head := slices.Concat(header, z.packed)
	return page{head: head, size: size{int64(entries), int64(len(header) + z.plain.Len()), int64(len(head))}}, nil
}

// maxBound is the longest text kept in the footer as a column's least or greatest.
const maxBound = 256

// statistics bounds the text and int64 columns, so that a query for a job or a frame skips the other row groups.
func statistics(c *rows.Column) *metadata.EncodedStatistics {
	var stats metadata.EncodedStatistics
	switch {
	case c.HasNulls():
		return nil
	case c.Kind == rows.Text:
		least, greatest := c.Cell(0), c.Cell(0)
		for row := 1; row <= c.RepeatsFrom(); row++ {
			switch {
			case c.Span(row) == c.Span(row-1):
			case bytes.Compare(c.Cell(row), least) < 0:
				least = c.Cell(row)
			case bytes.Compare(c.Cell(row), greatest) > 0:
				greatest = c.Cell(row)
			}
		}
		if len(least) == 0 || max(len(least), len(greatest)) > maxBound {
			return nil
		}
		stats.SetMin(slices.Clone(least)).SetMax(slices.Clone(greatest))
	case c.Kind != rows.List && c.Element == dtype.Int64:
		values := dtype.View[int64](c.Data)
		stats.SetMin(dtype.Bytes([]int64{slices.Min(values)})).SetMax(dtype.Bytes([]int64{slices.Max(values)}))
	default:
		return nil
	}
	return stats.SetNullCount(0)
}
