package raster

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Field is one entry of a header, as text.
type Field struct{ Key, Value string }

// Header is the fields of a frame in the file's order. A key may repeat.
type Header []Field

// Text is the first value under key or, if there is none, under key in another letter case.
func (h Header) Text(key string) (string, bool) {
	i := slices.IndexFunc(h, func(f Field) bool { return f.Key == key })
	if i < 0 {
		i = slices.IndexFunc(h, func(f Field) bool { return strings.EqualFold(f.Key, key) })
	}
	if i < 0 {
		return "", false
	}
	return h[i].Value, true
}

// WithMnemonics adds a field for each counter and motor, which SPEC and BLISS list as names in one
// field and values in another. Each also gets a name such as motor.samx, in case its own is taken.
func (h Header) WithMnemonics() Header {
	for _, kind := range []string{"counter", "motor"} {
		mnemonics, _ := h.Text(kind + "_mne")
		positions, _ := h.Text(kind + "_pos")
		names, values := strings.Fields(mnemonics), strings.Fields(positions)
		if len(names) != len(values) {
			continue // any pairing could give one counter the value of another
		}
		for i, name := range names {
			h = append(h, Field{Key: name, Value: values[i]}, Field{Key: kind + "." + name, Value: values[i]})
		}
	}
	return h
}

const numberPattern = `[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?`

var (
	// A unit may follow the number, but not the rest of a date, a time or a list.
	quantity = regexp.MustCompile(`^(` + numberPattern + `)(?:\s*[\pL%°/]+\.?|\s+(?:1/)?[\pL%°/(\[].*)?$`)
	// FITS writes the exponent of a double with D.
	exponents = strings.NewReplacer("D", "e", "d", "e")
)

// Number is the value under key without its unit, which is not converted.
func (h Header) Number(key string) (float64, error) {
	text, ok := h.Text(key)
	if !ok {
		return 0, fmt.Errorf("the header has no field %q", key)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err == nil {
		return value, nil
	}
	if match := quantity.FindStringSubmatch(text); match != nil {
		if value, err := strconv.ParseFloat(exponents.Replace(match[1]), 64); err == nil {
			return value, nil
		}
	}
	return 0, fmt.Errorf("header field %q is %q, which is not a number", key, text)
}

// Integers reads whole numbers from a header that lies at Offset, and keeps the first failure.
type Integers struct {
	Header Header
	Offset int64
	Err    error
}

// Required is the number under key.
func (r *Integers) Required(key string) int64 {
	if _, ok := r.Header.Text(key); !ok && r.Err == nil {
		r.Err = Damaged(r.Offset, "the header lacks %s", key)
	}
	return r.Optional(key, 0)
}

// Optional is the number under key, or absent if there is no such key.
func (r *Integers) Optional(key string, absent int64) int64 {
	text, ok := r.Header.Text(key)
	if !ok {
		return absent
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil && r.Err == nil {
		r.Err = Damaged(r.Offset, "%s is %q, which is not a whole number", key, text)
	}
	return value
}
