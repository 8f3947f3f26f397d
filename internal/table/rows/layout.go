// Package rows is what the table formats share: the meaning of a schema, and batches of rows
// whose boundaries depend on the rows alone.
package rows

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/dtype"
)

// Keys of field metadata.
const (
	UnitKey  = "unit"
	AxisKey  = "axis"
	ShapeKey = "shape"
)

// Kind is what one cell of a column holds.
type Kind uint8

// The kinds of column.
const (
	Number Kind = iota
	Bool
	Time
	Text
	List
)

// Field describes a column.
type Field struct {
	arrow.Field
	Kind Kind
	// Element is the type of the stored values: Uint8 for Bool and Text, Int64 for Time.
	Element dtype.Type
	Unit    string
	Axis    bool
}

// Varies reports whether the cells differ in length.
func (f Field) Varies() bool { return f.Kind == Text || f.Kind == List }

// Label names the column for a plot, with its unit.
func (f Field) Label() string {
	if f.Unit == "" {
		return f.Name
	}
	return f.Name + " (" + f.Unit + ")"
}

// Layout is a schema that tables can hold.
type Layout struct {
	Schema *arrow.Schema
	Fields []Field
}

// NewLayout describes a schema, or says why no table can have it.
func NewLayout(schema *arrow.Schema) (*Layout, error) {
	if schema.NumFields() == 0 {
		return nil, errors.New("the table has no columns")
	}
	l := &Layout{Schema: schema, Fields: make([]Field, 0, schema.NumFields())}
	for _, source := range schema.Fields() {
		if source.Name == "" || !utf8.ValidString(source.Name) {
			return nil, fmt.Errorf("%q cannot name a column: a name is UTF-8 text, and not empty", source.Name)
		}
		if l.Index(source.Name) >= 0 {
			return nil, fmt.Errorf("two columns are named %q: rename one", source.Name)
		}
		f := Field{Field: source}
		if f.Kind, f.Element = Classify(source.Type); f.Element == dtype.Invalid {
			return nil, Unsupported(f.Name, f.Type.String())
		}
		f.Unit, _ = f.Metadata.GetValue(UnitKey)
		axis, _ := f.Metadata.GetValue(AxisKey)
		f.Axis = f.Kind == List && axis == "true"
		l.Fields = append(l.Fields, f)
	}
	return l, nil
}

// Unsupported is the error for a column of a type that tables do not have.
func Unsupported(column, typeName string) error {
	return fmt.Errorf("column %q has type %s: tables hold numbers, booleans, timestamps, text and lists of numbers", column, typeName)
}

// Index is the position of the named column, or -1.
func (l *Layout) Index(name string) int {
	return slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name })
}

var arrowTypes = [...]arrow.DataType{
	dtype.Uint8: arrow.PrimitiveTypes.Uint8, dtype.Uint16: arrow.PrimitiveTypes.Uint16,
	dtype.Uint32: arrow.PrimitiveTypes.Uint32, dtype.Uint64: arrow.PrimitiveTypes.Uint64,
	dtype.Int8: arrow.PrimitiveTypes.Int8, dtype.Int16: arrow.PrimitiveTypes.Int16,
	dtype.Int32: arrow.PrimitiveTypes.Int32, dtype.Int64: arrow.PrimitiveTypes.Int64,
	dtype.Float32: arrow.PrimitiveTypes.Float32, dtype.Float64: arrow.PrimitiveTypes.Float64,
}

// ArrowType is Arrow's name for an element type.
func ArrowType(t dtype.Type) arrow.DataType { return arrowTypes[t] }

// Classify gives the kind and element type of an Arrow type. The latter is Invalid if tables cannot hold it.
func Classify(t arrow.DataType) (Kind, dtype.Type) {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return Bool, dtype.Uint8
	case *arrow.StringType:
		return Text, dtype.Uint8
	case *arrow.TimestampType:
		return Time, dtype.Int64
	case *arrow.ListType:
		return List, numberType(t.Elem())
	}
	return Number, numberType(t)
}

func numberType(t arrow.DataType) dtype.Type {
	for element := dtype.Uint8; element <= dtype.Float64; element++ {
		if arrowTypes[element].ID() == t.ID() {
			return element
		}
	}
	return dtype.Invalid
}
