package rows

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Decoder reads a table in one format. Like the library beneath it, it may panic on a damaged file.
type Decoder interface {
	Schema() *arrow.Schema
	// Read gives the next rows, or io.EOF.
	Read() (arrow.Record, error)
}

// Builder is an Arrow builder of values of type T.
type Builder[T any] interface {
	array.Builder
	Append(T)
}
