package fitsevent

import (
	"encoding/binary"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

const (
	// stretchBytes of rows are read at a time: few enough to stay in the cache while each column is picked out.
	stretchBytes = 256 << 10
	maxRowBytes  = 64 << 20
	undefined    = 255 // a logical that is neither true nor false
)

type kind uint8

const (
	number    kind = iota
	logical        // 1 or 0
	bitString      // a whole number whose highest bit is the first
)

// cell is where a column's value is in a row.
type cell struct {
	kind         kind
	offset, size int
	flip         uint64 // the sign bit, if the number is stored with the other signedness
	padding      int    // unused bits at the end of a bit string
}

// Read implements event.Reader.
func (t *table) Read(columns []int, first int64, n int, dst [][]byte) error {
	width := int(t.layout.RowBytes)
	step := min(n, max(1, stretchBytes/width))
	scratch := raster.Borrow(step * width)
	defer scratch.Release()
	for at := 0; at < n; at += step {
		count := min(step, n-at)
		rows := scratch.Bytes[:count*width]
		if err := t.src.Fill(rows, t.layout.Offset+(first+int64(at))*int64(width)); err != nil {
			return err
		}
		for i, column := range columns {
			size := t.contents.Columns[column].Type.Size()
			t.cells[column].pick(dst[i][at*size:][:count*size], size, rows, width)
		}
	}
	return nil
}

// pick fills dst with elements of the given size.
func (c cell) pick(dst []byte, size int, rows []byte, width int) {
	rows = rows[c.offset:]
	switch {
	case c.kind == logical:
		for i := range dst {
			dst[i] = truth(rows[i*width])
		}
	case c.kind == bitString:
		var word [8]byte
		for i := range len(dst) / size {
			clear(word[:])
			copy(word[8-c.size:], rows[i*width:])
			binary.LittleEndian.PutUint64(word[:], binary.BigEndian.Uint64(word[:])>>c.padding)
			copy(dst[i*size:], word[:size])
		}
	case size == 1:
		for i := range dst {
			dst[i] = rows[i*width] ^ uint8(c.flip)
		}
	case size == 2:
		values := dtype.View[uint16](dst)
		for i := range values {
			values[i] = binary.BigEndian.Uint16(rows[i*width:]) ^ uint16(c.flip)
		}
	case size == 4:
		values := dtype.View[uint32](dst)
		for i := range values {
			values[i] = binary.BigEndian.Uint32(rows[i*width:]) ^ uint32(c.flip)
		}
	default:
		values := dtype.View[uint64](dst)
		for i := range values {
			values[i] = binary.BigEndian.Uint64(rows[i*width:]) ^ c.flip
		}
	}
}

func truth(letter byte) byte {
	switch letter {
	case 'T':
		return 1
	case 'F':
		return 0
	}
	return undefined
}
