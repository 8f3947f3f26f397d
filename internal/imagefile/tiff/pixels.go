package tiff

import (
	"slices"

	"jobrunner/internal/bitstream"
	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

func (p *page) readRows(src *raster.Source, y0, y1 int, dst []byte) error {
	for y := y0; y < y1; {
		first := y % p.blockHeight
		rows := min(p.blockHeight-first, y1-y)
		band, index := dst[(y-y0)*p.RowBytes():][:rows*p.RowBytes()], y/p.blockHeight*p.across()
		read := p.readBlock
		if p.tiled {
			read = p.readTiles
		}
		if err := read(src, index, first, rows, band); err != nil {
			return err
		}
		y += rows
	}
	return nil
}

// readTiles reads the same rows of all tiles beside the given one.
func (p *page) readTiles(src *raster.Source, index, first, rows int, band []byte) error {
	tileRow, wanted := p.blockWidth*p.Type.Size(), rows
	if index/p.across()*p.blockHeight+first+rows == p.Height {
		rows = p.blockHeight - first // through the padding, to reach the checksum
	}
	tile := raster.Borrow(rows * tileRow)
	defer tile.Release()
	for column := range p.across() {
		if err := p.readBlock(src, index+column, first, rows, tile.Bytes); err != nil {
			return err
		}
		for y := range wanted {
			copy(band[y*p.RowBytes():][column*tileRow:p.RowBytes()], tile.Bytes[y*tileRow:][:tileRow])
		}
	}
	return nil
}

// readBlock fills dst with rows of one block.
func (p *page) readBlock(src *raster.Source, index, first, rows int, dst []byte) error {
	stored := dst
	if p.predictor == predictFloat || p.bits != 8*p.Type.Size() {
		scratch := raster.Borrow(rows * p.storedRow())
		defer scratch.Release()
		stored = scratch.Bytes
	}
	if err := src.Unpack(stored, p.block(index), int64(first)*int64(p.storedRow())); err != nil {
		return err
	}
	p.restore(dst, stored)
	return nil
}

// restore turns unpacked rows into elements. Where samples are whole elements, dst and stored are the same.
func (p *page) restore(dst, stored []byte) {
	size, half := p.Type.Size(), p.Type.IsFloat() && p.bits == 16
	for row := range slices.Chunk(dst, p.blockWidth*size) {
		samples := stored[:p.storedRow()]
		stored = stored[len(samples):]
		switch {
		case p.predictor == predictFloat:
			interleave(row, samples, p.bits/8)
		case half:
			copy(row, samples)
			if p.bigEndian {
				raster.Swap(row[:len(samples)], 2)
			}
		case p.bits != 8*size:
			p.unpackBits(row, samples)
		case p.bigEndian:
			raster.Swap(row, size)
		}
		if p.predictor == predictHorizontal {
			accumulators[size](row)
		}
		if half {
			raster.WidenHalves(row)
		}
	}
}

var accumulators = [...]func([]byte){1: accumulate[uint8], 2: accumulate[uint16], 4: accumulate[uint32], 8: accumulate[uint64]}

// accumulate undoes the horizontal predictor.
func accumulate[T uint8 | uint16 | uint32 | uint64](row []byte) {
	var sum T
	values := dtype.View[T](row)
	for i, step := range values {
		sum += step
		values[i] = sum
	}
}

// interleave undoes the floating-point predictor, which stores differences of the bytes of a row,
// sorted into planes with the most significant first.
func interleave(row, planes []byte, size int) {
	var sum byte
	for plane := range size {
		for x, step := range planes[plane*len(planes)/size:][:len(planes)/size] {
			sum += step
			row[x*size+size-1-plane] = sum
		}
	}
}

// unpackBits widens samples of an odd size. They are packed from the highest bit down, but for those
// of three bytes, which follow the file's byte order.
func (p *page) unpackBits(row, samples []byte) {
	if p.bits == 24 && !p.bigEndian {
		for sample := range slices.Chunk(samples, 3) {
			slices.Reverse(sample)
		}
	}
	in, spare := bitstream.New(samples), 64-p.bits
	for element := range slices.Chunk(row, p.Type.Size()) {
		value := in.Take(p.bits)
		if !p.Type.IsUnsigned() {
			value = uint64(int64(value<<spare) >> spare)
		}
		for i := range element {
			element[i] = byte(value >> (8 * i))
		}
	}
}
