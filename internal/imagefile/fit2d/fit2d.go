// Package fit2d reads the masks of Fit2D: a bit for each pixel, lowest bit first, in rows of whole 32-bit words.
package fit2d

import (
	"bytes"
	"encoding/binary"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

const headerSize = 1024

// Detect reports whether a file that starts with head is a Fit2D mask.
func Detect(head []byte) bool {
	return bytes.HasPrefix(head, []byte("M\x00\x00\x00A\x00\x00\x00S\x00\x00\x00K\x00\x00\x00"))
}

type image struct {
	src      *raster.Source
	layout   raster.Layout
	rowBytes int
}

// Open reads the header of a mask, whose pixels are then 1 where masked and 0 elsewhere.
func Open(src *raster.Source) (raster.Image, error) {
	header, err := src.Bytes(0, headerSize)
	if err != nil {
		return nil, err
	}
	width, height := binary.LittleEndian.Uint32(header[16:]), binary.LittleEndian.Uint32(header[20:])
	array, err := raster.NewArray(16, dtype.Uint8, int64(height), int64(width))
	if err != nil {
		return nil, err
	}
	i := &image{src: src, layout: array.Frame, rowBytes: (array.Frame.Width + 31) / 32 * 4}
	return i, src.Need(headerSize, int64(height)*int64(i.rowBytes))
}

func (*image) Contents() raster.Contents              { return raster.Sequence(1, nil) }
func (i *image) Layout(int) raster.Layout             { return i.layout }
func (*image) Header(int) (raster.Header, error)      { return nil, nil }
func (*image) Validity(raster.Header) raster.Validity { return raster.Validity{} }

func (i *image) ReadRows(_, y0, y1 int, dst []byte) error {
	packed := raster.Borrow((y1 - y0) * i.rowBytes)
	defer packed.Release()
	if err := i.src.Fill(packed.Bytes, headerSize+int64(y0)*int64(i.rowBytes)); err != nil {
		return err
	}
	for y := range y1 - y0 {
		bits, row := packed.Bytes[y*i.rowBytes:], dst[y*i.layout.Width:][:i.layout.Width]
		for x := range row {
			row[x] = bits[x/8] >> (x % 8) & 1
		}
	}
	return nil
}
