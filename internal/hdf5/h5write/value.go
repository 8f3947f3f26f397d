package h5write

import (
	"reflect"
	"slices"

	"jobrunner/internal/dtype"
)

// Array is numbers of any shape, in row-major order. Without a shape it is a scalar.
type Array struct {
	Type  dtype.Type
	Shape []int
	Data  []byte
}

// FixedString is ASCII text stored with a fixed length, as detectors write it. h5py reads it as bytes.
type FixedString string

// encoded is a value as the file holds it.
type encoded struct {
	datatype []byte
	shape    []int
	data     []byte
}

// A datatype's first byte is its version, 1, and its class.
const (
	integerClass  = 0x10
	floatClass    = 0x11
	stringClass   = 0x13
	variableClass = 0x19
)

var numberTypes = map[reflect.Kind]dtype.Type{
	reflect.Uint8: dtype.Uint8, reflect.Uint16: dtype.Uint16, reflect.Uint32: dtype.Uint32, reflect.Uint64: dtype.Uint64,
	reflect.Int8: dtype.Int8, reflect.Int16: dtype.Int16, reflect.Int32: dtype.Int32, reflect.Int64: dtype.Int64,
	reflect.Float32: dtype.Float32, reflect.Float64: dtype.Float64,
}

func (o *output) encode(name string, value any) encoded {
	switch v := value.(type) {
	case Array:
		if v.Type == dtype.Invalid || len(v.Data) != product(v.Shape)*v.Type.Size() {
			o.failf("%s: %d bytes are not an array of %v with shape %v", name, len(v.Data), v.Type, v.Shape)
		}
		return encoded{numberType(v.Type), v.Shape, v.Data}
	case FixedString:
		return encoded{pack([4]byte{stringClass}, uint32(len(v)+1)), nil, []byte(v + "\x00")}
	case string:
		return o.encodeStrings([]string{v}, nil)
	case []string:
		return o.encodeStrings(v, []int{len(v)})
	case int:
		value = int64(v)
	case []int:
		return encoded{numberType(dtype.Int64), []int{len(v)}, pack(sized[uint64](v))}
	}
	return o.encodeNumbers(name, value)
}

func (o *output) encodeNumbers(name string, value any) encoded {
	v := reflect.ValueOf(value)
	kind, shape := v.Kind(), []int(nil)
	if kind == reflect.Slice {
		kind, shape = v.Type().Elem().Kind(), []int{v.Len()}
	}
	t, known := numberTypes[kind]
	if !known {
		o.failf("%s: a value of type %T cannot be stored", name, value)
		return encoded{}
	}
	return encoded{numberType(t), shape, pack(value)}
}

func (o *output) encodeStrings(texts []string, shape []int) encoded {
	const isString, referenceBytes = 1, 16
	var references []byte
	for _, text := range texts {
		references = append(references, pack(uint32(len(text)), o.heap.put(o, []byte(text)))...)
	}
	return encoded{pack([4]byte{variableClass, isString, utf8}, uint32(referenceBytes), numberType(dtype.Uint8)), shape, references}
}

func numberType(t dtype.Type) []byte {
	const signed, impliedLeadingBit = 0x08, 0x20
	bits := uint8(8 * t.Size())
	extent := pack(uint32(t.Size()), uint16(0), uint16(bits))
	switch {
	case t.IsUnsigned():
		return slices.Concat([]byte{integerClass, 0, 0, 0}, extent)
	case !t.IsFloat():
		return slices.Concat([]byte{integerClass, signed, 0, 0}, extent)
	}
	exponent := uint8(8)
	if t == dtype.Float64 {
		exponent = 11
	}
	mantissa, bias := bits-1-exponent, uint32(1)<<(exponent-1)-1
	return pack([]byte{floatClass, impliedLeadingBit, bits - 1, 0}, extent, []byte{mantissa, exponent, 0, mantissa}, bias)
}
