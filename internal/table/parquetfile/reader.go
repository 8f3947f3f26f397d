package parquetfile

import (
	"encoding/base64"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/arrowfile"
	"jobrunner/internal/table/rows"
)

// recordValues is about how many values a record holds, whatever the size of the file's row groups.
const recordValues = 1 << 20

type decoder struct {
	source io.ReaderAt
	file   *file.Reader
	schema *arrow.Schema
	mem    memory.Allocator

	nextGroup  int
	columns    []*columnDecoder // of the current row group
	left, step int64            // its rows: those unread, and those in a record
}

// NewDecoder opens a Parquet file, reading only its footer.
func NewDecoder(source *io.SectionReader, mem memory.Allocator) (rows.Decoder, error) {
	reader, err := Open(source, mem)
	if err != nil {
		return nil, err
	}
	d := &decoder{source: source, file: reader, mem: mem}
	d.schema, err = d.arrowSchema()
	return d, err
}

// arrowSchema takes the types from Parquet's own schema, and the fields' metadata from the stored Arrow schema.
func (d *decoder) arrowSchema() (*arrow.Schema, error) {
	stored := arrow.NewSchema(nil, nil)
	var keys, values []string
	for _, pair := range d.file.MetaData().KeyValueMetadata() {
		if pair.Key != arrowSchemaKey {
			keys, values = append(keys, pair.Key), append(values, pair.GetValue())
			continue
		}
		stream, err := base64.StdEncoding.DecodeString(pair.GetValue())
		if err == nil {
			stored, err = arrowfile.DecodeSchema(stream, d.mem)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arrowSchemaKey, err)
		}
	}
	s := d.file.MetaData().Schema
	fields := make([]arrow.Field, s.NumColumns())
	for i := range fields {
		var err error
		if fields[i], err = arrowField(s.ColumnRoot(i), s.Column(i)); err != nil {
			return nil, err
		}
		if same, ok := stored.FieldsByName(fields[i].Name); ok {
			fields[i].Metadata = same[0].Metadata
		}
	}
	metadata := arrow.NewMetadata(keys, values)
	return arrow.NewSchema(fields, &metadata), nil
}

func arrowField(root schema.Node, leaf *schema.Column) (arrow.Field, error) {
	f := arrow.Field{Name: root.Name(), Type: arrowType(leaf), Nullable: root.RepetitionType() == parquet.Repetitions.Optional}
	switch {
	case f.Type == nil:
		return f, rows.Unsupported(f.Name, fmt.Sprintf("%s (%s)", leaf.PhysicalType(), leaf.LogicalType()))
	case root.Type() == schema.Primitive && leaf.MaxRepetitionLevel() == 0:
		return f, nil
	case leaf.MaxRepetitionLevel() != 1 || root.Type() == schema.Group && (root.ConvertedType() != schema.ConvertedTypes.List || !isChain(root)):
		return f, rows.Unsupported(f.Name, "struct, map or nested list")
	}
	f.Type = arrow.ListOf(f.Type)
	if _, element := rows.Classify(f.Type); element == dtype.Invalid {
		return f, rows.Unsupported(f.Name, f.Type.String())
	}
	return f, nil
}

// isChain reports whether a node leads to a single leaf.
func isChain(node schema.Node) bool {
	group, ok := node.(*schema.GroupNode)
	return !ok || group.NumFields() == 1 && isChain(group.Field(0))
}

func (d *decoder) Schema() *arrow.Schema { return d.schema }

func (d *decoder) Read() (arrow.Record, error) {
	for d.left <= 0 {
		if d.nextGroup == d.file.NumRowGroups() {
			return nil, io.EOF
		}
		if err := d.openGroup(); err != nil {
			return nil, fmt.Errorf("row group %d: %s", d.nextGroup, err.Error())
		}
		d.nextGroup++
	}
	count := min(d.left, d.step)
	d.left -= count
	columns := make([]arrow.Array, len(d.columns))
	for i, c := range d.columns {
		var err error
		if columns[i], err = c.read(int(count)); err != nil {
			// Unwrapped, a cut page's io.EOF cannot pass for the end.
			return nil, fmt.Errorf("row group %d, column %q: %s", d.nextGroup-1, d.schema.Field(i).Name, err.Error())
		}
	}
	return array.NewRecord(d.schema, columns, count), nil
}

func (d *decoder) openGroup() error {
	group := d.file.RowGroup(d.nextGroup)
	if d.left = group.NumRows(); d.left <= 0 {
		return nil
	}
	d.columns = d.columns[:0]
	var values int64
	for i, f := range d.schema.Fields() {
		chunk, err := group.MetaData().ColumnChunk(i)
		if err != nil {
			return err
		}
		values += chunk.NumValues()
		reader, err := OpenColumn(d.source, d.file, d.nextGroup, i, d.mem)
		if err != nil {
			return err
		}
		d.columns = append(d.columns, newColumnDecoder(reader, d.file.MetaData().Schema.Column(i), f, d.mem))
	}
	d.step = max(1, recordValues/max(1, values/d.left))
	return nil
}
