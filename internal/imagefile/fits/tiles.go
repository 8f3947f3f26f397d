package fits

import (
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// maxTilePixels bounds the buffers of a tile, which is decoded whole.
const maxTilePixels = 1 << 26

// tiles is an image that is cut into boxes, each compressed into a row of a binary table.
type tiles struct {
	src         *raster.Source
	table       *Table
	stored      dtype.Type
	shape, tile []int64 // slowest axis first
	method      string
	rice        rice
	quantizer   *quantizer // nil unless floats are stored as integers

	// A tile that could not be quantised is in one of the last two columns, which may be nil.
	compressed, gzipped, plain *Column
}

func newTiles(src *raster.Source, hdu *HDU, stored dtype.Type, shape []int64) (*tiles, error) {
	table, err := hdu.Table()
	if err != nil {
		return nil, err
	}
	t := &tiles{
		src: src, table: table, stored: stored, shape: shape,
		compressed: table.Column("COMPRESSED_DATA"), gzipped: table.Column("GZIP_COMPRESSED_DATA"), plain: table.Column("UNCOMPRESSED_DATA"),
	}
	if t.compressed == nil || slices.ContainsFunc([]*Column{t.compressed, t.gzipped, t.plain}, func(c *Column) bool {
		return c != nil && (!c.isArray() || c.Repeat != 1 || c.Type == dtype.Invalid)
	}) {
		return nil, raster.Damaged(hdu.Offset, "the table of tiles has no usable COMPRESSED_DATA column")
	}
	if table.Column("NULL_PIXEL_MASK") != nil {
		return nil, raster.Unsupported("FITS tiles with a NULL_PIXEL_MASK; unpack the file with funpack")
	}
	if t.quantizer, err = readQuantizer(hdu, table, stored); err != nil {
		return nil, err
	}
	if err := t.readMethod(hdu); err != nil {
		return nil, err
	}
	if err := t.readTileShape(hdu); err != nil {
		return nil, err
	}
	return t, src.Need(hdu.DataOffset, hdu.DataSize)
}

func (t *tiles) readMethod(hdu *HDU) (err error) {
	switch t.method, _ = hdu.Header.Text("ZCMPTYPE"); t.method {
	case "RICE_1", "RICE_ONE":
		t.method = "RICE_1"
		if t.stored.IsFloat() && t.quantizer == nil {
			return raster.Damaged(hdu.Offset, "Rice tiles of floats lack ZSCALE")
		}
		t.rice, err = readRice(hdu)
		return err
	case "GZIP_1", "GZIP_2", "NOCOMPRESS":
		return nil
	}
	return raster.Unsupported("FITS tile compression %q; unpack the file with funpack", t.method)
}

func (t *tiles) readTileShape(hdu *HDU) error {
	numbers := hdu.integers()
	count := int64(1)
	for i, length := range t.shape {
		axis, byDefault := len(t.shape)-i, int64(1)
		if axis == 1 {
			byDefault = length
		}
		side := min(max(numbers.Optional(fmt.Sprint("ZTILE", axis), byDefault), 1), length)
		t.tile, count = append(t.tile, side), count*((length+side-1)/side)
	}
	if numbers.Err != nil {
		return numbers.Err
	}
	if count != t.table.Rows {
		return raster.Damaged(hdu.Offset, "an image of shape %v has %d tiles of %v, not %d", t.shape, count, t.tile, t.table.Rows)
	}
	if pixels, _ := raster.Product(t.tile...); pixels > maxTilePixels {
		return raster.Unsupported("FITS tiles of more than %d pixels; repack the file in rows with fpack", maxTilePixels)
	}
	return nil
}

func (t *tiles) height() int { return int(t.tile[len(t.tile)-2]) }

// locate finds a frame along the leading axes: in which layer of tiles it is, and which of their planes.
func (t *tiles) locate(frame int64) (layer, plane, planes int64) {
	layers, planes := int64(1), int64(1)
	for axis := len(t.shape) - 3; axis >= 0; axis-- {
		length, side := t.shape[axis], t.tile[axis]
		at := frame % length
		layer, plane = layer+at/side*layers, plane+at%side*planes
		layers, planes = layers*((length+side-1)/side), planes*min(side, length-at/side*side)
		frame /= length
	}
	return layer, plane, planes
}

// readRows fills dst with stored values.
func (t *tiles) readRows(frame, y0, y1 int, dst []byte) error {
	last, size := len(t.shape)-1, t.stored.Size()
	height, width := int(t.shape[last-1]), int(t.shape[last])
	tileHeight, tileWidth := t.height(), int(t.tile[last])
	down, across := (height+tileHeight-1)/tileHeight, (width+tileWidth-1)/tileWidth
	layer, plane, planes := t.locate(int64(frame))
	scratch := raster.Borrow(int(planes) * tileHeight * tileWidth * size)
	defer scratch.Release()
	for top := y0 / tileHeight * tileHeight; top < y1; top += tileHeight {
		for left := 0; left < width; left += tileWidth {
			rows, rowBytes := min(tileHeight, height-top), min(tileWidth, width-left)*size
			tile := scratch.Bytes[:int(planes)*rows*rowBytes]
			index := (layer*int64(down)+int64(top/tileHeight))*int64(across) + int64(left/tileWidth)
			if err := t.decode(index, tile); err != nil {
				return fmt.Errorf("tile %d: %w", index, err)
			}
			for y := max(top, y0); y < min(top+rows, y1); y++ {
				copy(dst[((y-y0)*width+left)*size:], tile[(int(plane)*rows+y-top)*rowBytes:][:rowBytes])
			}
		}
	}
	return nil
}
