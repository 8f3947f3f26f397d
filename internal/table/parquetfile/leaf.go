package parquetfile

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// Leaf is a column of values, seen as numbers.
type Leaf struct {
	// Type is what a value means, and Physical how it is stored. A boolean is a byte. Either is Invalid if it is no plain number.
	Type, Physical dtype.Type
	// PerSecond is how many of its ticks a second has, or 0 if it is not a time.
	PerSecond float64
}

var (
	physicalTypes = map[parquet.Type]dtype.Type{
		parquet.Types.Boolean: dtype.Uint8, parquet.Types.Int32: dtype.Int32, parquet.Types.Int64: dtype.Int64,
		parquet.Types.Float: dtype.Float32, parquet.Types.Double: dtype.Float64,
	}
	ticks = map[schema.TimeUnitType]float64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}
)

// LeafOf describes a column.
func LeafOf(column *schema.Column) Leaf {
	physical := physicalTypes[column.PhysicalType()]
	switch logical := column.LogicalType().(type) {
	case schema.NoLogicalType, schema.NullLogicalType:
		return Leaf{physical, physical, 0}
	case *schema.IntLogicalType:
		return Leaf{dtype.Integer(int(logical.BitWidth()), logical.IsSigned()), physical, 0}
	case schema.TemporalLogicalType:
		return Leaf{physical, physical, ticks[logical.TimeUnit()]}
	}
	return Leaf{Physical: physical}
}

// arrowType is nil for a type that tables do not have.
func arrowType(column *schema.Column) arrow.DataType {
	switch logical := column.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return arrow.BinaryTypes.String
	case *schema.TimestampLogicalType:
		return timestampType(logical)
	}
	switch leaf := LeafOf(column); {
	case column.PhysicalType() == parquet.Types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case column.PhysicalType() == parquet.Types.Int96:
		return arrow.FixedWidthTypes.Timestamp_ns
	case leaf.Type != dtype.Invalid && leaf.PerSecond == 0:
		return rows.ArrowType(leaf.Type)
	}
	return nil
}

func timestampType(logical *schema.TimestampLogicalType) arrow.DataType {
	t := &arrow.TimestampType{}
	if logical.IsAdjustedToUTC() {
		t.TimeZone = "UTC"
	}
	for t.Unit = range timeUnits {
		if timeUnits[t.Unit] == logical.TimeUnit() {
			return t
		}
	}
	return nil
}
