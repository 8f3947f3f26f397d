package fits

import (
	"encoding/binary"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

var integerTypes = map[int64]dtype.Type{1: dtype.Uint8, 2: dtype.Int16, 4: dtype.Int32, 8: dtype.Int64}

// decode fills dst with the stored values of a tile.
func (t *tiles) decode(index int64, dst []byte) error {
	row := raster.Borrow(int(t.table.RowBytes))
	defer row.Release()
	at := t.table.Offset + index*t.table.RowBytes
	if err := t.src.Fill(row.Bytes, at); err != nil {
		return err
	}
	for _, column := range []*Column{t.compressed, t.gzipped, t.plain} {
		block, ok := t.heapBlock(column, row.Bytes)
		switch {
		case !ok:
			return raster.Damaged(at, "its data lie outside the heap")
		case block.Stored == 0:
		case column == t.gzipped:
			return t.unpack(dst, t.stored, block, "GZIP_1")
		case column == t.plain:
			return t.unpack(dst, t.stored, block, "NOCOMPRESS")
		case t.quantizer == nil:
			return t.unpack(dst, t.stored, block, t.method)
		default:
			levels := raster.Borrow(len(dst) / t.stored.Size() * 4)
			err := t.unpack(levels.Bytes, dtype.Int32, block, t.method)
			t.quantizer.restore(dst, t.stored, dtype.View[int32](levels.Bytes), index, row.Bytes)
			levels.Release()
			return err
		}
	}
	return raster.Damaged(at, "it was never written")
}

// heapBlock follows the array descriptor in a row. An absent column is empty.
func (t *tiles) heapBlock(column *Column, row []byte) (block raster.Block, ok bool) {
	if column == nil {
		return block, true
	}
	descriptor := row[column.Offset:]
	count, offset := uint64(binary.BigEndian.Uint32(descriptor)), uint64(binary.BigEndian.Uint32(descriptor[4:]))
	if column.Code == 'Q' {
		count, offset = binary.BigEndian.Uint64(descriptor), binary.BigEndian.Uint64(descriptor[8:])
	}
	heap, size := uint64(t.table.HeapSize), uint64(column.Type.Size())
	block = raster.Block{Offset: t.table.HeapOffset + int64(offset), Stored: int64(count * size)}
	return block, count == 0 || offset <= heap && count <= (heap-offset)/size
}

// unpack fills dst with elements of the wanted type. Writers may compress integers in another width than the image's.
func (t *tiles) unpack(dst []byte, want dtype.Type, block raster.Block, method string) error {
	count := int64(len(dst) / want.Size())
	block.Size = block.Stored
	switch method {
	case "RICE_1":
		block.Size = count * int64(t.rice.bytes)
	case "GZIP_1", "GZIP_2":
		trailer, err := t.src.Bytes(block.Offset+block.Stored-4, 4)
		if err != nil {
			return err
		}
		block.Codec, block.Size = raster.Gzip, int64(binary.LittleEndian.Uint32(trailer))
	}
	if block.Size == int64(len(dst)) {
		return t.unpackExactly(dst, want.Size(), block, method)
	}
	have, ok := integerTypes[block.Size/count]
	if !ok || block.Size%count != 0 || want.IsFloat() {
		return raster.Damaged(block.Offset, "%d bytes do not make %d pixels", block.Size, count)
	}
	other := raster.Borrow(int(block.Size))
	defer other.Release()
	err := t.unpackExactly(other.Bytes, have.Size(), block, method)
	converters[want](dst, other.Bytes, have)
	return err
}

var converters = [...]func(dst, src []byte, have dtype.Type){
	dtype.Uint8: convert[uint8], dtype.Int16: convert[int16], dtype.Int32: convert[int32], dtype.Int64: convert[int64],
}

func convert[T dtype.Number](dst, src []byte, have dtype.Type) {
	dtype.Convert(dtype.View[T](dst), src, have)
}

func (t *tiles) unpackExactly(dst []byte, size int, block raster.Block, method string) error {
	switch method {
	case "RICE_1":
		// No code is longer than its pixel by much, and writers may leave room after the last.
		codes := raster.Borrow(int(min(block.Stored, 2*block.Size+16)))
		defer codes.Release()
		if err := t.src.Fill(codes.Bytes, block.Offset); err != nil {
			return err
		}
		if !t.rice.decode(dst, codes.Bytes) {
			return raster.Damaged(block.Offset, "the Rice data do not hold %d pixels", len(dst)/size)
		}
		return nil
	case "GZIP_2":
		planes := raster.Borrow(len(dst))
		defer planes.Release()
		err := t.src.Unpack(planes.Bytes, block, 0)
		for plane, count := 0, len(dst)/size; plane < size; plane++ { // most significant bytes first
			for i, value := range planes.Bytes[plane*count:][:count] {
				dst[i*size+size-1-plane] = value
			}
		}
		return err
	}
	err := t.src.Unpack(dst, block, 0)
	raster.Swap(dst, size)
	return err
}
