package parquetfile

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/table/rows"
)

// form is what all files with the same columns share.
type form struct {
	fields     []rows.Field
	columns    []columnEncoder
	schema     *schema.Schema
	properties *parquet.WriterProperties
	// blank is a footer with one empty row group. Footers are copied from it, as the library keeps their types to itself.
	blank *metadata.FileMetaData
}

// lastForm spares the many small jobs of a run from each building the same one.
var lastForm atomic.Pointer[form]

func formOf(l *rows.Layout) (f *form, err error) {
	if f = lastForm.Load(); f != nil && slices.EqualFunc(f.fields, l.Fields, isStoredAlike) {
		return f, nil
	}
	f = &form{fields: l.Fields, columns: make([]columnEncoder, len(l.Fields))}
	if f.schema, err = parquetSchema(l); err != nil {
		return nil, err
	}
	options := []parquet.WriterProperty{parquet.WithCreatedBy("jobrunner")}
	for i, field := range l.Fields {
		if f.columns[i].defined = byte(f.schema.Column(i).MaxDefinitionLevel()); isCompressed(field) {
			options = append(options, parquet.WithCompressionFor(f.schema.Column(i).Path(), compress.Codecs.Zstd))
		}
	}
	f.properties = parquet.NewWriterProperties(options...)
	builder := metadata.NewFileMetadataBuilder(f.schema, f.properties, nil)
	builder.AppendRowGroup()
	if f.blank, err = builder.Finish(); err != nil {
		return nil, err
	}
	lastForm.Store(f)
	return f, nil
}

func isStoredAlike(a, b rows.Field) bool {
	return a.Name == b.Name && a.Nullable == b.Nullable && a.Axis == b.Axis && arrow.TypeEqual(a.Type, b.Type)
}

func (f *form) footer(s *arrow.Schema, groups []rowGroup) (_ []byte, err error) {
	footer, offset := *f.blank.FileMetaData, int64(len(Magic))
	if footer.KeyValueMetadata, err = keyValues(s); err != nil {
		return nil, err
	}
	footer.RowGroups = nil
	for _, group := range groups {
		described := *f.blank.RowGroups[0]
		if offset, err = group.describe(metadata.NewRowGroupMetaDataBuilder(f.properties, f.schema, &described), offset); err != nil {
			return nil, err
		}
		described.Ordinal = nil // it has 16 bits, and only encryption needs it
		footer.RowGroups, footer.NumRows = append(footer.RowGroups, &described), footer.NumRows+described.NumRows
	}
	return (&metadata.FileMetaData{FileMetaData: &footer}).Serialize(context.Background())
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
