package hdf5

import (
	"fmt"
	"math"
	"strings"

	"jobrunner/internal/dtype"
)

// array is what datasets and attributes have in common.
type array struct {
	owner    *object
	name     string
	datatype Datatype
	shape    []int
	load     func() ([]byte, error) // all elements, normalised
}

// Shape is the extent of each axis, slowest first. A scalar has no axes, and a null dataspace one of length 0.
func (a *array) Shape() []int { return a.shape }

// Len is the number of elements.
func (a *array) Len() int { return product(a.shape...) }

// Type is the type of the numbers that reads give, or dtype.Invalid for anything else.
func (a *array) Type() dtype.Type { return a.datatype.element }

// Datatype describes the elements as they are stored.
func (a *array) Datatype() Datatype { return a.datatype }

// Float64s reads all elements, which must be numbers.
func (a *array) Float64s() ([]float64, error) { return numbers[float64](a) }

// Int64s reads all elements, which must be whole numbers that an int64 can hold.
func (a *array) Int64s() ([]int64, error) {
	if !a.Type().IsFloat() {
		values, err := numbers[int64](a)
		for _, v := range values {
			if v < 0 && a.Type().IsUnsigned() {
				return nil, a.notInt64(uint64(v))
			}
		}
		return values, err
	}
	floats, err := a.Float64s()
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(floats))
	for i, v := range floats {
		if v != math.Floor(v) || v < -0x1p63 || v >= 0x1p63 {
			return nil, a.notInt64(v)
		}
		values[i] = int64(v)
	}
	return values, nil
}

func (a *array) notInt64(value any) error {
	return fmt.Errorf("%s: %s holds %v, which is not a 64-bit integer", a.owner.source.path, a.name, value)
}

func numbers[T dtype.Number](a *array) ([]T, error) {
	raw, err := a.loadAs("numbers", a.Type() != dtype.Invalid, 8)
	if err != nil {
		return nil, err
	}
	values := make([]T, a.Len())
	dtype.Convert(values, raw, a.Type())
	return values, nil
}

// Strings reads all elements, which must be strings, without their padding.
func (a *array) Strings() ([]string, error) {
	t := a.datatype
	raw, err := a.loadAs("text", t.Class == String, max(t.Size, 16))
	if err != nil {
		return nil, err
	}
	c := &cursor{source: a.owner.source, what: a.name, offset: a.owner.address, data: raw}
	texts, heap := make([]string, a.Len()), globalHeap{}
	for i := range texts {
		if t.variable {
			texts[i] = variableString(c, heap)
		} else {
			texts[i] = untilZero(c.take(t.Size))
		}
		if t.spacePadded {
			texts[i] = strings.TrimRight(texts[i], " ")
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return texts, nil
}

func variableString(c *cursor, heap globalHeap) string {
	size := c.uint(4)
	if size == 0 {
		c.skip(c.source.addressSize + 4)
		return ""
	}
	text := heap.object(c)
	c.require(size == len(text), "a string's length differs from that in the global heap")
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// loadAs loads all elements for a caller that will turn each into width bytes.
func (a *array) loadAs(wanted string, suitable bool, width int) ([]byte, error) {
	if !suitable {
		return nil, a.notOfType(wanted)
	}
	if product(a.Len(), width) > maxWholeBytes {
		return nil, a.owner.source.unsupported("%s all at once: its shape %v takes more than %d MiB", a.name, a.shape, maxWholeBytes>>20)
	}
	return a.load()
}

func (a *array) notOfType(wanted string) error {
	return a.owner.source.unsupported("%s as %s: its type is %s", a.name, wanted, a.datatype)
}

// decodeDataspace gives the shape, and the largest that it may grow to.
func decodeDataspace(c *cursor) (shape, limits []int) {
	const null = 2
	version, rank, flags, kind := c.version(1, 2), c.uint(1), c.uint(1), c.uint(1)
	if version == 1 {
		c.skip(4)
	} else if kind == null {
		return []int{0}, []int{0}
	}
	c.require(rank <= maxRank, "it has too many axes")
	shape, limits = make([]int, rank), make([]int, rank)
	for i := range shape {
		shape[i] = c.length()
	}
	for i := range limits {
		if limits[i] = shape[i]; flags&1 != 0 {
			limits[i] = c.limit(c.source.lengthSize)
		}
		c.require(limits[i] == unlimited || limits[i] >= shape[i], "an axis is longer than its limit")
	}
	c.require(product(shape...) < maxExtent, "it has impossibly many elements")
	return shape, limits
}
