// Package edf reads and writes the ESRF Data Format: text headers in braces, each followed by its pixels.
package edf

import (
	"bytes"
	"math"
	"regexp"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/byteoffset"
	"jobrunner/internal/imagefile/raster"
)

// typeNames lists the spellings of each type, first the one that is written.
var typeNames = map[dtype.Type][]string{
	dtype.Int8:    {"SignedByte", "Signed8", "SignedChar"},
	dtype.Uint8:   {"UnsignedByte", "Unsigned8", "UnsignedChar"},
	dtype.Int16:   {"SignedShort", "Signed16", "SignedShortInteger"},
	dtype.Uint16:  {"UnsignedShort", "Unsigned16", "UnsignedShortInteger"},
	dtype.Int32:   {"SignedInteger", "Signed32", "SignedLong"},
	dtype.Uint32:  {"UnsignedInteger", "Unsigned32", "UnsignedLong"},
	dtype.Int64:   {"Signed64"},
	dtype.Uint64:  {"Unsigned64"},
	dtype.Float32: {"FloatValue", "Float", "FloatIEEE32", "Float32"},
	dtype.Float64: {"DoubleValue", "Double", "FloatIEEE64", "DoubleIEEE64"},
}

const padding = " \t\r\n\x00"

// Other formats open with a brace too, but have none of these keys.
var knownKey = regexp.MustCompile(`(?i)[\s{;](?:EDF_\w+|HeaderID|Dim_1|ByteOrder)\s*=`)

// Detect reports whether a file that starts with head is an EDF.
func Detect(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, padding), []byte("{")) && knownKey.Match(head)
}

type image struct {
	*raster.Stack
	general raster.Header // the defaults for all frames, from a first block that has no pixels
}

// Open walks the headers of a file.
func Open(src *raster.Source) (raster.Image, error) {
	i := new(image)
	var err error
	i.Stack, err = raster.ReadStack(src, 0, func(offset int64) (*raster.Part, error) { return i.readBlock(src, offset) })
	return i, err
}

// headerLength finds the line end after the closing brace. Mere padding has length 0.
func headerLength(stretch []byte, last bool) int {
	rest := bytes.TrimLeft(stretch, padding)
	switch {
	case len(rest) == 0 && last:
		return 0
	case len(rest) > 0 && rest[0] != '{':
		return len(stretch) - len(rest) + 1
	}
	length := 0
	for line := range bytes.Lines(stretch) {
		length += len(line)
		if bytes.HasSuffix(line, []byte("}\n")) || bytes.HasSuffix(line, []byte("}\r\n")) {
			return length
		}
	}
	return -1
}

func (i *image) readBlock(src *raster.Source, offset int64) (*raster.Part, error) {
	text, err := src.Scan(offset, headerLength)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	if text[len(text)-1] != '\n' {
		return nil, raster.Damaged(offset, "neither a header nor the end of the file follows the pixels")
	}
	header := parse(string(text))
	if _, general := header.Text("EDF_DataFormatVersion"); general && offset == 0 {
		if _, hasPixels := header.Text("EDF_DataBlockID"); !hasPixels {
			i.general = defaults(header)
			return i.readBlock(src, int64(len(text)))
		}
	}
	return describe(src, append(header, i.general...), offset, int64(len(text)))
}

func describe(src *raster.Source, header raster.Header, offset, headerSize int64) (*raster.Part, error) {
	if name, external := header.Text("EDF_BinaryFileName"); external {
		return nil, raster.Unsupported("an EDF header whose pixels are in another file, %q", name)
	}
	numbers := raster.Integers{Header: header, Offset: offset}
	shape := []int64{numbers.Optional("Dim_3", 1), numbers.Optional("Dim_2", 1), numbers.Required("Dim_1")}
	stored := numbers.Optional("EDF_BinarySize", -1)
	if stored < 0 {
		stored = numbers.Optional("Size", -1)
	}
	if numbers.Err != nil {
		return nil, numbers.Err
	}
	if shift, err := header.Number("DataValueOffset"); err == nil && shift != 0 {
		return nil, raster.Unsupported("an EDF with DataValueOffset %g", shift)
	}
	element, err := elementType(header, stored == 8*shape[0]*shape[1]*shape[2])
	if err != nil {
		return nil, err
	}
	array, err := raster.NewArray(offset, element, shape...)
	if err != nil {
		return nil, err
	}
	order, _ := header.Text("ByteOrder")
	part := &raster.Part{Array: array, HeaderOffset: offset, HeaderSize: headerSize, BigEndian: strings.EqualFold(order, "HighByteFirst")}
	if order != "" && !part.BigEndian && !strings.EqualFold(order, "LowByteFirst") {
		return nil, raster.Damaged(offset, "ByteOrder is %q", order)
	}
	method, _ := header.Text("Compression")
	return part, store(part, src, method, stored)
}

// elementType reads DataType. Programs on 64-bit systems have written a Long in eight bytes.
func elementType(header raster.Header, eightBytes bool) (dtype.Type, error) {
	name, _ := header.Text("DataType")
	if eightBytes {
		name = strings.Replace(name, "Long", "64", 1)
	}
	for element, names := range typeNames {
		for _, known := range names {
			if strings.EqualFold(name, known) {
				return element, nil
			}
		}
	}
	return dtype.Invalid, raster.Unsupported("an EDF with DataType %q", name)
}

// store places the pixels after the header. stored is negative if the header gives no size.
func store(part *raster.Part, src *raster.Source, method string, stored int64) error {
	data := part.HeaderOffset + part.HeaderSize
	name := strings.ToUpper(method)
	switch {
	case name == "" || strings.HasPrefix(name, "NO") || name == "UNCOMPRESSED":
		if stored < 0 {
			stored = part.Bytes()
		}
		return part.Store(data, stored, nil)
	case stored < 0:
		return raster.Damaged(part.HeaderOffset, "the header of compressed pixels lacks Size")
	case strings.Contains(name, "OFFSET"):
		return byteoffset.Store(part, src, data, stored)
	case strings.HasPrefix(name, "GZ"):
		return part.Store(data, stored, raster.Gzip)
	case strings.HasPrefix(name, "BZ"):
		return part.Store(data, stored, raster.Bzip2)
	case strings.HasPrefix(name, "Z"):
		return part.Store(data, stored, raster.Deflate)
	}
	return raster.Unsupported("EDF compression %q", method)
}

func (i *image) Header(frame int) (raster.Header, error) {
	text, err := i.HeaderText(frame)
	return append(parse(text), i.general...).WithMnemonics(), err
}

// Validity follows ESRF's rule that a Dummy within DDummy of zero means none.
func (*image) Validity(header raster.Header) raster.Validity {
	dummy, _ := header.Number("Dummy")
	tolerance, _ := header.Number("DDummy")
	if tolerance = math.Abs(tolerance); math.Abs(dummy) > tolerance {
		return raster.Validity{HasBlank: true, Blank: dummy, BlankTolerance: tolerance}
	}
	return raster.Validity{}
}
