// Package parquetfile writes and reads tables as Parquet files.
//
// It writes the pages itself, because the library's column writers handle a list value by value,
// and leaves the footer and all decoding to the library.
package parquetfile

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// Magic opens and ends a Parquet file.
const Magic = "PAR1"

// arrowSchemaKey is where Arrow's readers find field metadata.
const arrowSchemaKey = "ARROW:schema"

const none = -1 // for a node's length or id

var timeUnits = map[arrow.TimeUnit]schema.TimeUnitType{
	arrow.Millisecond: schema.TimeUnitMillis, arrow.Microsecond: schema.TimeUnitMicros, arrow.Nanosecond: schema.TimeUnitNanos,
}

// Check says why a layout cannot be written as Parquet.
func Check(l *rows.Layout) error {
	for _, f := range l.Fields {
		if t, ok := f.Type.(*arrow.TimestampType); ok && t.Unit == arrow.Second {
			return fmt.Errorf("column %q counts time in seconds, and Parquet's coarsest unit is the millisecond", f.Name)
		}
	}
	return nil
}

func parquetSchema(l *rows.Layout) (*schema.Schema, error) {
	nodes := make(schema.FieldList, len(l.Fields))
	for i, f := range l.Fields {
		var err error
		if nodes[i], err = columnNode(f); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, none)
	if err != nil {
		return nil, err
	}
	return schema.NewSchema(root), nil
}

func columnNode(f rows.Field) (schema.Node, error) {
	list, ok := f.Type.(*arrow.ListType)
	if !ok {
		return leafNode(f.Name, f.Nullable, f)
	}
	element, err := leafNode("element", list.ElemField().Nullable, f)
	if err != nil {
		return nil, err
	}
	return schema.ListOfWithName(f.Name, element, repetition(f.Nullable), none)
}

func leafNode(name string, nullable bool, f rows.Field) (schema.Node, error) {
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical := parquet.Types.Int32
	if f.Element.Size() == 8 {
		physical = parquet.Types.Int64
	}
	switch t, _ := f.Type.(*arrow.TimestampType); {
	case f.Kind == rows.Time:
		logical = schema.NewTimestampLogicalType(t.TimeZone != "", timeUnits[t.Unit])
	case f.Kind == rows.Bool:
		physical = parquet.Types.Boolean
	case f.Kind == rows.Text:
		logical, physical = schema.StringLogicalType{}, parquet.Types.ByteArray
	case f.Element == dtype.Float32:
		physical = parquet.Types.Float
	case f.Element == dtype.Float64:
		physical = parquet.Types.Double
	default:
		logical = schema.NewIntLogicalType(int8(8*f.Element.Size()), !f.Element.IsUnsigned())
	}
	return schema.NewPrimitiveNodeLogical(name, repetition(nullable), logical, physical, none, none)
}

func repetition(nullable bool) parquet.Repetition {
	if nullable {
		return parquet.Repetitions.Optional
	}
	return parquet.Repetitions.Required
}

// keyValues holds the schema's metadata twice: plainly, and inside the schema that Arrow's readers restore.
func keyValues(s *arrow.Schema) (metadata.KeyValueMetadata, error) {
	stream := streams.Get().(*bytes.Buffer)
	defer streams.Put(stream)
	stream.Reset()
	err := ipc.NewWriter(stream, ipc.WithSchema(s)).Close()
	pairs := metadata.NewKeyValueMetadata()
	for i, key := range s.Metadata().Keys() {
		err = errors.Join(err, pairs.Append(key, s.Metadata().Values()[i]))
	}
	err = errors.Join(err, pairs.Append(arrowSchemaKey, base64.StdEncoding.EncodeToString(stream.Bytes())))
	return pairs, err
}

var streams = sync.Pool{New: func() any { return new(bytes.Buffer) }}
