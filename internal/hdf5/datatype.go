package hdf5

import (
	"fmt"

	"jobrunner/internal/dtype"
)

// Class is a family of datatypes.
type Class uint8

// The classes, with their numbers in the format. Integer, Float, Bitfield and Enum (which booleans are) read as numbers.
// String includes strings of variable length.
const (
	Integer Class = iota
	Float
	Time
	String
	Bitfield
	Opaque
	Compound
	Reference
	Enum
	Sequence
	Array
	Complex
)

var classNames = [...]string{
	"integer", "float", "time", "string", "bitfield", "opaque", "compound", "reference", "enum", "sequence", "array", "complex",
}

func (c Class) String() string { return classNames[c] }

// Datatype describes stored elements.
type Datatype struct {
	Class     Class
	Size      int // in bytes
	BigEndian bool

	element               dtype.Type
	shift, precision      int         // which bits of an integer count
	format                floatFormat // of a float
	variable, spacePadded bool        // of a string
}

// floatFormat is a layout in the manner of IEEE 754: from the top, a sign, an exponent and a fraction.
type floatFormat struct{ exponentBits, fractionBits, bias int }

var floatTypes = map[floatFormat]dtype.Type{
	{5, 10, 15}:    dtype.Float32, // float16
	{8, 7, 127}:    dtype.Float32, // bfloat16
	{8, 23, 127}:   dtype.Float32,
	{11, 52, 1023}: dtype.Float64,
}

// Native reports whether stored bytes are already the numbers that Read gives, with no swapping or widening.
func (t Datatype) Native() bool {
	return t.element != dtype.Invalid && !t.BigEndian && t.Size == t.element.Size() && t.precision == 8*t.Size
}

func (t Datatype) String() string {
	switch {
	case t.Class == String:
		return "string"
	case t.element == dtype.Invalid || t.Size != t.element.Size():
		return fmt.Sprintf("%d-byte %s", t.Size, t.Class)
	case t.Class == Enum:
		return "enum of " + t.element.String()
	}
	return t.element.String()
}

// width is the size of an element in memory.
func (t Datatype) width() int { return max(t.Size, t.element.Size()) }

func decodeDatatype(c *cursor) Datatype {
	class, flags := Class(c.uint(1)&15), c.uint(3)
	t := Datatype{Class: class, Size: c.uint(4)}
	if !c.require(class <= Complex && t.Size > 0, "its class or size is impossible") {
		return Datatype{}
	}
	const spacePadded, signed, ofCharacters = 2, 8, 1
	switch class {
	case Integer, Bitfield:
		t.decodeInteger(c, flags, class == Integer && flags&signed != 0)
	case Float:
		t.decodeFloat(c, flags)
	case String:
		t.spacePadded = flags&15 == spacePadded
	case Enum:
		base, baseFlags := Class(c.uint(1)&15), c.uint(3)
		c.require(base == Integer && c.uint(4) == t.Size, "an enum is not based on an integer of its size")
		t.decodeInteger(c, baseFlags, baseFlags&signed != 0)
	case Sequence:
		if flags&15 == ofCharacters {
			t.Class, t.variable = String, true
			c.require(t.Size == 8+c.source.addressSize, "a variable-length string has the wrong size")
		}
	}
	return t
}

func (t *Datatype) decodeInteger(c *cursor, flags int, signed bool) {
	t.BigEndian = flags&1 != 0 && t.Size > 1
	t.shift, t.precision = c.uint(2), c.uint(2)
	if !c.require(t.precision > 0 && t.shift+t.precision <= 8*t.Size, "an integer's bits lie outside it") || t.Size > 8 {
		return
	}
	if t.element = dtype.Uint8; signed {
		t.element = dtype.Int8
	}
	for t.element.Size() < t.Size {
		t.element++
	}
}

func (t *Datatype) decodeFloat(c *cursor, flags int) {
	const vaxOrder, impliedOne = 0x40, 2
	t.BigEndian = flags&1 != 0
	t.shift, t.precision = c.uint(2), c.uint(2)
	exponentAt, exponentBits, fractionAt, fractionBits := c.uint(1), c.uint(1), c.uint(1), c.uint(1)
	t.format = floatFormat{exponentBits, fractionBits, c.uint(4)}
	signAt := flags >> 8 & 0xff
	if flags&vaxOrder == 0 && flags>>4&3 == impliedOne && t.shift == 0 && t.precision == 8*t.Size &&
		fractionAt == 0 && exponentAt == fractionBits && signAt == exponentAt+exponentBits && signAt == t.precision-1 {
		t.element = floatTypes[t.format]
	}
}
