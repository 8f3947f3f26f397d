package parquetfile

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/table/rows"
)

// encoder writes each batch as a row group.
type encoder struct {
	layout  *rows.Layout
	schema  *schema.Schema
	out     *bufio.Writer
	columns []columnEncoder
	groups  []rowGroup
}

// rowGroup is what the footer needs to know of a batch.
type rowGroup struct {
	rows   int
	chunks []chunk
}

type chunk struct {
	size
	stats *metadata.EncodedStatistics
}

// NewEncoder starts a Parquet file.
func NewEncoder(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	s, err := parquetSchema(l)
	if err != nil {
		return nil, err
	}
	e := &encoder{layout: l, schema: s, out: bufio.NewWriterSize(file, rows.WriteBuffer), columns: make([]columnEncoder, len(l.Fields))}
	for i := range e.columns {
		e.columns[i].defined = byte(s.Column(i).MaxDefinitionLevel())
	}
	_, err = e.out.WriteString(Magic)
	return e, err
}

func (e *encoder) Encode(b *rows.Batch, turn rows.Turn) error {
	group := rowGroup{rows: b.Rows, chunks: make([]chunk, len(b.Columns))}
	var pages []page
	held := 0
	for i := range b.Columns {
		c, total := &b.Columns[i], &group.chunks[i]
		total.stats = statistics(c, b.Rows)
		for part := range extents(c, b.Rows) {
			p, err := e.columns[i].page(c, part)
			if err != nil {
				return err
			}
			total.size = size{total.entries + p.entries, total.plain + p.plain, total.stored + p.stored}
			pages = append(pages, p)
			if held += len(p.head); held > rows.MaxBatch {
				if err := e.write(pages, turn); err != nil {
					return err
				}
				pages, held = nil, 0
			}
		}
	}
	if err := e.write(pages, turn); err != nil {
		return err
	}
	e.groups = append(e.groups, group)
	return nil
}

func (e *encoder) write(pages []page, turn rows.Turn) error {
	if err := turn(); err != nil {
		return err
	}
	for _, p := range pages {
		if _, err := e.out.Write(p.head); err != nil {
			return err
		}
		if err := rows.WriteValues(e.out, p.values, p.element); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) Finish() error {
	footer, err := e.footer()
	if err != nil {
		return err
	}
	if _, err := e.out.Write(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))); err != nil {
		return err
	}
	if _, err := io.WriteString(e.out, Magic); err != nil {
		return err
	}
	return e.out.Flush()
}

func (e *encoder) footer() ([]byte, error) {
	pairs, err := keyValues(e.layout.Schema)
	if err != nil {
		return nil, err
	}
	options := []parquet.WriterProperty{parquet.WithCreatedBy("jobrunner")}
	for i, f := range e.layout.Fields {
		if isCompressed(f) {
			options = append(options, parquet.WithCompressionFor(e.schema.Column(i).Path(), compress.Codecs.Zstd))
		}
	}
	builder := metadata.NewFileMetadataBuilder(e.schema, parquet.NewWriterProperties(options...), pairs)
	offset := int64(len(Magic))
	for _, group := range e.groups {
		if offset, err = group.describe(builder.AppendRowGroup(), offset); err != nil {
			return nil, err
		}
	}
	footer, err := builder.Finish()
	if err != nil {
		return nil, err
	}
	for _, group := range footer.RowGroups {
		group.Ordinal = nil // it has 16 bits, and only encryption needs it
	}
	return footer.Serialize(context.Background())
}

// describe adds a row group that starts at offset to the footer, and returns where it ends.
func (g rowGroup) describe(builder *metadata.RowGroupMetaDataBuilder, offset int64) (int64, error) {
	builder.SetNumRows(g.rows)
	var plain int64
	for _, c := range g.chunks {
		column := builder.NextColumnChunk()
		if c.stats != nil {
			column.SetStats(*c.stats)
		}
		info := metadata.ChunkMetaInfo{NumValues: c.entries, IndexPageOffset: none, DataPageOffset: offset, CompressedSize: c.stored, UncompressedSize: c.plain}
		if err := column.Finish(info, false, false, metadata.EncodingStats{}, nil); err != nil {
			return 0, err
		}
		column.Contents().MetaData.EncodingStats = nil
		offset += c.stored
		plain += c.plain
	}
	return offset, builder.Finish(plain, 0)
}
