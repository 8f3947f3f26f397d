package fits

import (
	"errors"
	"math"
	"slices"
	"sync"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

const (
	ditherLength = 10000
	// With the second kind of dither, this level is exactly 0.
	zeroLevel = -2147483646
)

// dither is the sequence that the standard prescribes, from Park and Miller's generator.
var dither = sync.OnceValue(func() *[ditherLength]float32 {
	var values [ditherLength]float32
	seed := int64(1)
	for i := range values {
		seed = seed * 16807 % math.MaxInt32
		values[i] = float32(float64(seed) / math.MaxInt32)
	}
	return &values
})

// quantizer restores floats from integer levels.
type quantizer struct {
	scale, zero, blank parameter
	dithered, keepZero bool
	seed               int64
}

// parameter is a number that a column gives for each tile, or else a card for all.
type parameter struct {
	column *Column
	value  float64
}

func readParameter(hdu *HDU, table *Table, name string, absent float64) (parameter, error) {
	column := table.Column(name)
	if column != nil && (column.isArray() || column.Repeat < 1 || column.Type == dtype.Invalid) {
		return parameter{}, raster.Damaged(hdu.Offset, "column %s does not hold a number", name)
	}
	value, err := hdu.real(name, absent)
	return parameter{column, value}, err
}

func (p parameter) in(row []byte) float64 {
	if p.column == nil {
		return p.value
	}
	var value [1]float64
	stored := append(make([]byte, 0, 8), row[p.column.Offset:][:p.column.Type.Size()]...)
	slices.Reverse(stored)
	dtype.Convert(value[:], stored, p.column.Type)
	return value[0]
}

// readQuantizer gives nil for an image that is compressed without loss.
func readQuantizer(hdu *HDU, table *Table, stored dtype.Type) (*quantizer, error) {
	method, _ := hdu.Header.Text("ZQUANTIZ")
	scale, scaleErr := readParameter(hdu, table, "ZSCALE", 0)
	if !stored.IsFloat() || method == "NONE" || scale == (parameter{}) {
		return nil, scaleErr
	}
	zero, zeroErr := readParameter(hdu, table, "ZZERO", 0)
	blank, blankErr := readParameter(hdu, table, "ZBLANK", math.NaN())
	numbers := hdu.integers()
	q := &quantizer{scale: scale, zero: zero, blank: blank, seed: numbers.Optional("ZDITHER0", 1) % ditherLength}
	switch method {
	case "", "NO_DITHER":
	case "SUBTRACTIVE_DITHER_1":
		q.dithered = true
	case "SUBTRACTIVE_DITHER_2":
		q.dithered, q.keepZero = true, true
	default:
		return nil, raster.Unsupported("FITS quantisation %q", method)
	}
	return q, errors.Join(scaleErr, zeroErr, blankErr, numbers.Err)
}

func (q *quantizer) restore(dst []byte, element dtype.Type, levels []int32, tile int64, row []byte) {
	if element == dtype.Float32 {
		dequantize(q, dtype.View[float32](dst), levels, tile, row)
	} else {
		dequantize(q, dtype.View[float64](dst), levels, tile, row)
	}
}

func dequantize[T float32 | float64](q *quantizer, dst []T, levels []int32, tile int64, row []byte) {
	scale, zero, blank := q.scale.in(row), q.zero.in(row), q.blank.in(row)
	random := dither()
	// One walk through the sequence picks where the other starts each time that it runs out.
	outer, inner := tile+q.seed-1+ditherLength, ditherLength
	for i, level := range levels {
		if inner == ditherLength {
			inner = int(random[outer%ditherLength] * 500)
			outer++
		}
		value := float64(level)
		switch {
		case value == blank:
			dst[i] = T(math.NaN())
		case level == zeroLevel && q.keepZero:
			dst[i] = 0
		case q.dithered:
			dst[i] = T(float64((value-float64(random[inner])+0.5)*scale) + zero)
		default:
			dst[i] = T(float64(value*scale) + zero)
		}
		inner++
	}
}
