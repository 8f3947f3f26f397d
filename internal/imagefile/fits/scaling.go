package fits

import (
	"cmp"
	"errors"
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// scaling turns stored values into physical ones, zero + scale × stored. Integers stay integers when that
// changes at most their signedness. Any other scaling gives float64, with NaN for BLANK.
type scaling struct {
	stored, physical dtype.Type
	scale, zero      float64
	hasBlank         bool
	blank            int64
}

// counterparts gives the BZERO or TZERO by which each integer type stands for that of the other signedness.
var counterparts = map[dtype.Type]struct {
	zero  float64
	other dtype.Type
}{dtype.Uint8: {-1 << 7, dtype.Int8}, dtype.Int16: {1 << 15, dtype.Uint16}, dtype.Int32: {1 << 31, dtype.Uint32}, dtype.Int64: {1 << 63, dtype.Uint64}}

// Counterpart is the type that stored integers stand for, if their scaling only changes their signedness.
// Applying that in float64 would round away the small values of 64-bit integers.
func Counterpart(stored dtype.Type, scale, zero float64) (dtype.Type, bool) {
	c, ok := counterparts[stored]
	return c.other, ok && scale == 1 && zero == c.zero
}

func readScaling(hdu *HDU, stored dtype.Type) (scaling, error) {
	scale, scaleErr := hdu.real("BSCALE", 1)
	zero, zeroErr := hdu.real("BZERO", 0)
	s := scaling{stored: stored, physical: stored, scale: scale, zero: zero}
	if other, ok := Counterpart(stored, scale, zero); ok {
		s.physical = other
	} else if !s.isIdentity() {
		s.physical = dtype.Float64
	}
	numbers := hdu.integers()
	for _, key := range []string{"ZBLANK", "BLANK"} {
		if _, ok := hdu.Header.Text(key); ok && !stored.IsFloat() {
			s.hasBlank, s.blank = true, numbers.Required(key)
		}
	}
	return s, errors.Join(scaleErr, zeroErr, numbers.Err)
}

// adopt takes in what the table of an integer image says of each tile. An image can have only one scaling and one blank.
func (s *scaling) adopt(src *raster.Source, hdu *HDU, table *Table) error {
	scales, scaleErr := readParameter(hdu, table, "ZSCALE", 1)
	zeros, zeroErr := readParameter(hdu, table, "ZZERO", 0)
	blanks, blankErr := readParameter(hdu, table, "ZBLANK", 0)
	if err := errors.Join(scaleErr, zeroErr, blankErr); err != nil {
		return err
	}
	tiles := table.Rows
	if cmp.Or(scales.column, zeros.column, blanks.column) == nil {
		tiles = 1 // the cards speak for all
	}
	for tile := range tiles {
		row, err := src.Bytes(table.Offset+tile*table.RowBytes, table.RowBytes)
		if err != nil {
			return err
		}
		switch scale, zero, blank := scales.in(row), zeros.in(row), int64(blanks.in(row)); {
		case (scale != 1 || zero != 0) && (scale != s.scale || zero != s.zero):
			return raster.Unsupported("FITS tiles of integers with a ZSCALE or ZZERO of their own; unpack the file with funpack")
		case blanks.column == nil:
		case tile == 0:
			s.hasBlank, s.blank = true, blank
		case blank != s.blank:
			return raster.Unsupported("FITS tiles of integers that differ in ZBLANK; unpack the file with funpack")
		}
	}
	return nil
}

func (h *HDU) real(key string, absent float64) (float64, error) {
	if _, ok := h.Header.Text(key); !ok {
		return absent, nil
	}
	value, err := h.Header.Number(key)
	if err != nil {
		return 0, raster.Damaged(h.Offset, "%v", err)
	}
	return value, nil
}

func (s scaling) isIdentity() bool { return s.scale == 1 && s.zero == 0 }

func (s scaling) validity() raster.Validity {
	if !s.hasBlank || s.physical.IsFloat() {
		return raster.Validity{}
	}
	return raster.Validity{HasBlank: true, Blank: float64(s.blank) + s.zero}
}

// apply turns the stored values at the start of buffer into physical ones that fill it.
func (s scaling) apply(buffer []byte) {
	switch {
	case s.isIdentity():
	case s.physical != dtype.Float64:
		flipSigns(buffer, s.stored.Size())
	default:
		[...]func(scaling, []byte){
			dtype.Uint8: widen[uint8], dtype.Int16: widen[int16], dtype.Int32: widen[int32], dtype.Int64: widen[int64],
			dtype.Float32: widen[float32], dtype.Float64: widen[float64],
		}[s.stored](s, buffer)
	}
}

func flipSigns(elements []byte, size int) {
	var signs uint64
	for bit := 8*size - 1; bit < 64; bit += 8 * size {
		signs |= 1 << bit
	}
	words := dtype.View[uint64](elements)
	for i := range words {
		words[i] ^= signs
	}
	for i := 8*len(words) + size - 1; i < len(elements); i += size {
		elements[i] ^= 0x80
	}
}

// widen runs backwards, so that no value is overwritten before it is read.
func widen[T dtype.Number](s scaling, buffer []byte) {
	stored, physical := dtype.View[T](buffer), dtype.View[float64](buffer)
	for i := len(physical) - 1; i >= 0; i-- {
		if value := stored[i]; s.hasBlank && int64(value) == s.blank {
			physical[i] = math.NaN()
		} else {
			physical[i] = float64(float64(value)*s.scale) + s.zero
		}
	}
}
