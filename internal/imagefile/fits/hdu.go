// Package fits walks the header and data units (HDUs) of a FITS file, describes its binary tables,
// and reads its images, plain or compressed in tiles.
package fits

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"jobrunner/internal/imagefile/raster"
)

const (
	cardSize  = 80
	blockSize = 2880
	maxAxes   = 999
)

// Detect reports whether a file that starts with head is a FITS file.
func Detect(head []byte) bool { return bytes.HasPrefix(head, []byte("SIMPLE  =")) }

// HDU is a header and the place of its data, which may reach past the end of a file that is cut short.
type HDU struct {
	Index  int    // from 0
	Kind   string // XTENSION, or "IMAGE" for the primary array, or "GROUPS" for random groups
	Header raster.Header
	Bitpix int64
	Shape  []int64 // slowest axis first, so NAXIS1 is last

	Offset, DataOffset, DataSize int64
}

// Walk gives the HDUs in order, and ends after the first error.
func Walk(src *raster.Source) iter.Seq2[*HDU, error] {
	return func(yield func(*HDU, error) bool) {
		for index, offset := 0, int64(0); ; index++ {
			hdu, err := readHDU(src, index, offset)
			if !yield(hdu, err) || err != nil {
				return
			}
			if err := src.Need(hdu.DataOffset, hdu.DataSize); err != nil {
				yield(nil, err)
				return
			}
			if offset = hdu.DataOffset + padded(hdu.DataSize); !extensionAt(src, offset) {
				return
			}
		}
	}
}

// extensionAt tells an extension from the end of the file, after which the standard allows other records.
func extensionAt(src *raster.Source, offset int64) bool {
	if offset >= src.Size() {
		return false
	}
	start, err := src.Bytes(offset, min(8, src.Size()-offset))
	return err != nil || string(start) == "XTENSION"[:len(start)] // reading the header reports the error
}

func padded(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

func headerLength(stretch []byte, _ bool) int {
	for at := 0; at+cardSize <= len(stretch); at += cardSize {
		if string(stretch[at:at+8]) == "END     " {
			return at
		}
	}
	return -1
}

func readHDU(src *raster.Source, index int, offset int64) (*HDU, error) {
	cards, err := src.Scan(offset, headerLength)
	if err != nil {
		return nil, err
	}
	hdu := &HDU{Index: index, Kind: "IMAGE", Header: parseCards(string(cards)), Offset: offset}
	hdu.DataOffset = offset + padded(int64(len(cards))+cardSize)
	if index > 0 {
		hdu.Kind, _ = hdu.Header.Text("XTENSION")
	}
	numbers := hdu.integers()
	hdu.Bitpix, hdu.Shape = numbers.Required("BITPIX"), readShape(numbers, "NAXIS")
	extra, groups := numbers.Optional("PCOUNT", 0), numbers.Optional("GCOUNT", 1)
	if numbers.Err != nil {
		return nil, numbers.Err
	}
	shape := hdu.Shape
	if index == 0 && hdu.flag("GROUPS") && len(shape) > 0 {
		hdu.Kind, shape = "GROUPS", shape[:len(shape)-1]
	}
	elements, ok := raster.Product(shape...)
	if len(shape) == 0 {
		elements = 0
	}
	element, known := storedTypes[hdu.Bitpix]
	size, fits := raster.Product(elements+extra, groups, int64(element.Size()))
	if !ok || !known || !fits || extra < 0 {
		return nil, raster.Damaged(offset, "HDU %d has BITPIX %d, shape %v, PCOUNT %d and GCOUNT %d", index, hdu.Bitpix, hdu.Shape, extra, groups)
	}
	hdu.DataSize = size
	return hdu, nil
}

func (h *HDU) integers() *raster.Integers {
	return &raster.Integers{Header: h.Header, Offset: h.Offset}
}

func (h *HDU) flag(key string) bool {
	value, _ := h.Header.Text(key)
	return value == "T"
}

// readShape reads the axes that key counts, slowest first.
func readShape(numbers *raster.Integers, key string) []int64 {
	var shape []int64
	for axis := range min(numbers.Required(key), maxAxes) {
		shape = append(shape, numbers.Required(fmt.Sprint(key, axis+1)))
	}
	slices.Reverse(shape)
	return shape
}

// parseCards gives a field for each card, without quotes and comments. Long strings are joined,
// HIERARCH cards go by the words after it, and commentary cards keep their text.
func parseCards(cards string) raster.Header {
	header := make(raster.Header, 0, len(cards)/cardSize)
	afterString := false // only a string continues, only on the next card, and only with another string
	for ; len(cards) >= cardSize; cards = cards[cardSize:] {
		key, rest := strings.TrimSpace(cards[:8]), cards[8:cardSize]
		name, value, assigned := strings.Cut(rest, "=")
		continues := afterString && key == "CONTINUE" && isString(rest)
		afterString = false
		switch last := len(header) - 1; {
		case key == "":
		case continues && strings.HasSuffix(header[last].Value, "&") && len(header[last].Value) < 1<<16:
			header[last].Value = strings.TrimRight(strings.TrimSuffix(header[last].Value, "&")+cardValue(rest), " ")
			afterString = true
		case key == "HIERARCH" && assigned:
			header, afterString = append(header, raster.Field{Key: strings.TrimSpace(name), Value: cardValue(value)}), isString(value)
		case rest[0] == '=' && key != "COMMENT" && key != "HISTORY":
			header, afterString = append(header, raster.Field{Key: key, Value: cardValue(value)}), isString(value)
		default:
			header = append(header, raster.Field{Key: key, Value: strings.TrimSpace(rest)})
		}
	}
	return header
}

func isString(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "'") }

func cardValue(text string) string {
	text, quoted := strings.CutPrefix(strings.TrimSpace(text), "'")
	if !quoted {
		value, _, _ := strings.Cut(text, "/")
		return strings.TrimSpace(value)
	}
	end := 0
	for ; end < len(text); end++ {
		if strings.HasPrefix(text[end:], "''") {
			end++
		} else if text[end] == '\'' {
			break
		}
	}
	return strings.TrimRight(strings.ReplaceAll(text[:end], "''", "'"), " ")
}
