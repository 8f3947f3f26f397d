// Package npy reads and writes NumPy's array files.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

const magic = "\x93NUMPY"

var (
	typeCodes = [...]string{
		dtype.Uint8: "u1", dtype.Uint16: "u2", dtype.Uint32: "u4", dtype.Uint64: "u8",
		dtype.Int8: "i1", dtype.Int16: "i2", dtype.Int32: "i4", dtype.Int64: "i8",
		dtype.Float32: "f4", dtype.Float64: "f8",
	}
	entry = regexp.MustCompile(`['"](descr|fortran_order|shape)['"]\s*:\s*('[^']*'|"[^"]*"|\([^)]*\)|\[.*\]|\w+)`)
)

// Detect reports whether a file that starts with head is a NumPy array.
func Detect(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

type image struct {
	raster.Array
	src                *raster.Source
	header             raster.Header
	offset             int64
	size               int // of a stored element
	bigEndian, fortran bool
}

// Open reads the header of an array with two or more axes. Booleans are read as uint8, and float16 as float32.
func Open(src *raster.Source) (raster.Image, error) {
	i := &image{src: src}
	if err := i.readHeader(); err != nil {
		return nil, err
	}
	descr, typed := i.header.Text("descr")
	order, _ := i.header.Text("fortran_order")
	lengths, shaped := i.header.Text("shape")
	if !typed || !shaped || order != "True" && order != "False" {
		return nil, raster.Damaged(0, "the header lacks descr, fortran_order or shape")
	}
	i.fortran, i.bigEndian = order == "True", strings.HasPrefix(descr, ">")
	element, err := i.elementType(descr)
	if err != nil {
		return nil, err
	}
	var shape []int64
	for _, text := range strings.FieldsFunc(lengths, func(r rune) bool { return strings.ContainsRune("(), L", r) }) {
		length, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, raster.Damaged(0, "the shape is %q", lengths)
		}
		shape = append(shape, length)
	}
	i.Array, err = raster.NewArray(0, element, shape...)
	return i, err
}

func (i *image) readHeader() error {
	fixed, err := i.src.Bytes(0, 12)
	if err != nil {
		return err
	}
	start, length := int64(12), int64(binary.LittleEndian.Uint32(fixed[8:]))
	switch version := fixed[6]; version {
	case 1:
		start, length = 10, length&0xffff
	case 2, 3:
	default:
		return raster.Unsupported("version %d of the .npy format", version)
	}
	if length > raster.MaxHeader {
		return raster.Damaged(8, "the header claims %d bytes", length)
	}
	text, err := i.src.Bytes(start, length)
	if err != nil {
		return err
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		return raster.Damaged(start+length, "the header does not end where its length says")
	}
	for _, match := range entry.FindAllStringSubmatch(string(text), -1) {
		i.header = append(i.header, raster.Field{Key: match[1], Value: strings.Trim(match[2], `'"`)})
	}
	i.offset = start + length
	return nil
}

func (i *image) elementType(descr string) (dtype.Type, error) {
	code := strings.TrimLeft(descr, "<>|=")
	switch code {
	case "b1":
		code = "u1"
	case "f2":
		i.size = 2
		return dtype.Float32, nil
	}
	index := slices.Index(typeCodes[:], code)
	if index <= 0 {
		return dtype.Invalid, raster.Unsupported("an array of type %q; save integers, floats or booleans", descr)
	}
	i.size = dtype.Type(index).Size()
	return dtype.Type(index), nil
}

func (i *image) Contents() raster.Contents {
	contents := i.Stored(i.src, i.offset, i.size)
	if i.fortran && contents.Cut != nil {
		contents.Whole = 0 // every frame reaches to the end of the file
	}
	return contents
}

func (i *image) Layout(int) raster.Layout             { return i.Frame }
func (i *image) Header(int) (raster.Header, error)    { return i.header, nil }
func (*image) Validity(raster.Header) raster.Validity { return raster.Validity{} }

func (i *image) ReadRows(frame, y0, y1 int, dst []byte) error {
	stored := dst[:(y1-y0)*i.Frame.Width*i.size]
	var err error
	if i.fortran {
		err = i.gather(frame, y0, y1, stored)
	} else {
		err = i.src.Fill(stored, i.offset+i.Index(frame, y0)*int64(i.size))
	}
	if i.bigEndian {
		raster.Swap(stored, i.size)
	}
	if len(stored) < len(dst) {
		raster.WidenHalves(dst)
	}
	return err
}

// gather reads rows of an array in Fortran order, where frames run fastest, then rows, then columns.
func (i *image) gather(frame, y0, y1 int, dst []byte) error {
	const piece = 256 << 10
	first := 0
	for _, length := range slices.Backward(i.Axes) {
		first, frame = first*length+frame%length, frame/length
	}
	step, rowBytes := i.Frames*i.size, i.Frame.Width*i.size
	batch := max(piece/step, 1)
	scratch := raster.Borrow(piece)
	defer scratch.Release()
	for x := range i.Frame.Width {
		column := i.offset + int64(first*i.size) + int64(x)*int64(i.Frame.Height)*int64(step)
		for y := y0; y < y1; y += batch {
			rows := min(batch, y1-y)
			run := scratch.Bytes[:(rows-1)*step+i.size]
			if err := i.src.Fill(run, column+int64(y)*int64(step)); err != nil {
				return err
			}
			for row := range rows {
				copy(dst[(y-y0+row)*rowBytes+x*i.size:], run[row*step:][:i.size])
			}
		}
	}
	return nil
}

// Preamble is the header that makes the row-major, little-endian elements after it an array.
func Preamble(element dtype.Type, shape ...int) []byte {
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (", typeCodes[element])
	for _, length := range shape {
		text += fmt.Sprint(length, ",")
	}
	text += ")}"
	text += strings.Repeat(" ", -(len(text)+11)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}
