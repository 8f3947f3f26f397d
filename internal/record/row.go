package record

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

var (
	textField   = arrow.Field{Type: arrow.BinaryTypes.String}
	numberField = arrow.Field{Type: arrow.PrimitiveTypes.Int64}
)

func fields(like arrow.Field, names ...string) (fields []arrow.Field) {
	for _, like.Name = range names {
		fields = append(fields, like)
	}
	return fields
}

// row appends one row to a record, from the left.
type row struct {
	builder *array.RecordBuilder
	column  int
}

func (r *row) next() array.Builder {
	r.column++
	return r.builder.Field(r.column - 1)
}

func (r *row) text(values ...string) {
	for _, value := range values {
		r.next().(*array.StringBuilder).Append(strings.ToValidUTF8(value, "\uFFFD"))
	}
}

func (r *row) numbers(values ...int64) {
	for _, value := range values {
		r.next().(*array.Int64Builder).Append(value)
	}
}
