package rows

import (
	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/dtype"
)

// Float is the i-th of some values of type t.
func Float(values []byte, t dtype.Type, i int) float64 {
	switch t {
	case dtype.Float32:
		return float64(dtype.View[float32](values)[i])
	case dtype.Float64:
		return dtype.View[float64](values)[i]
	case dtype.Uint64:
		return float64(dtype.View[uint64](values)[i])
	default:
		return float64(Int(values, t, i))
	}
}

// Int is the i-th of some integers of type t. A uint64 keeps its bits.
func Int(values []byte, t dtype.Type, i int) int64 {
	switch t {
	case dtype.Uint8:
		return int64(values[i])
	case dtype.Int8:
		return int64(int8(values[i]))
	case dtype.Uint16:
		return int64(dtype.View[uint16](values)[i])
	case dtype.Int16:
		return int64(dtype.View[int16](values)[i])
	case dtype.Uint32:
		return int64(dtype.View[uint32](values)[i])
	case dtype.Int32:
		return int64(dtype.View[int32](values)[i])
	default:
		return dtype.View[int64](values)[i]
	}
}

// Values is the memory of an array of numbers or timestamps.
func Values(a arrow.Array) []byte {
	_, element := Classify(a.DataType())
	return buffer(a, 1)[a.Data().Offset()*element.Size():][:a.Len()*element.Size()]
}
