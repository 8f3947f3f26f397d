package tiff

import (
	"encoding/binary"
	"fmt"
	"slices"

	"jobrunner/internal/imagefile/raster"
)

// Tags that decide how pixels are read.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBits            = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamples         = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPredictor       = 317
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSampleFormat    = 339
	tagDepth           = 32997
)

// Types of a tag's values.
const (
	typeASCII          = 2
	typeLong           = 4
	typeRational       = 5
	typeUndefined      = 7
	typeSignedRational = 10
	typeFloat          = 11
	typeDouble         = 12
)

var typeSizes = map[uint16]int64{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}

// container is a TIFF file below the level of pixels.
type container struct {
	src   *raster.Source
	order binary.ByteOrder
	word  int64 // bytes in an offset: 4, or 8 in BigTIFF
}

// entry is a tag, whose values start at offset.
type entry struct {
	tag, kind     uint16
	count, offset int64
}

func (e entry) size() int64 { return e.count * typeSizes[e.kind] }

// directory is the tags of one page. It keeps the first failure in reading their values.
type directory struct {
	container
	offset, size, next int64
	entries            []entry
	err                error
}

// unsigned reads a number that takes all of b.
func (c container) unsigned(b []byte) int64 {
	switch len(b) {
	case 1:
		return int64(b[0])
	case 2:
		return int64(c.order.Uint16(b))
	case 4:
		return int64(c.order.Uint32(b))
	}
	return int64(c.order.Uint64(b))
}

func (c container) readDirectory(offset int64) (*directory, error) {
	countSize, entrySize := int64(2), 4+2*c.word
	if c.word == 8 {
		countSize = 8
	}
	field, err := c.src.Bytes(offset, countSize)
	if err != nil {
		return nil, err
	}
	count := c.unsigned(field)
	if count <= 0 || count > 1<<16 {
		return nil, raster.Damaged(offset, "a page has %d tags", count)
	}
	table, err := c.src.Bytes(offset+countSize, count*entrySize+c.word)
	if err != nil {
		return nil, err
	}
	d := &directory{container: c, offset: offset, size: int64(len(table)), next: c.unsigned(table[count*entrySize:]), entries: make([]entry, 0, count)}
	for at := int64(0); at < count*entrySize; at += entrySize {
		e := entry{c.order.Uint16(table[at:]), c.order.Uint16(table[at+2:]), c.unsigned(table[at+4:][:c.word]), offset + countSize + at + 4 + c.word}
		if _, ok := raster.Product(e.count); !ok {
			return nil, raster.Damaged(offset, "tag %d has %d values", e.tag, e.count)
		}
		if e.size() > c.word {
			e.offset = c.unsigned(table[at+4+c.word:][:c.word])
		}
		if e.size() > 0 { // the standard says to pass over unknown types
			d.entries = append(d.entries, e)
		}
	}
	return d, nil
}

func (d *directory) find(tag uint16) (entry, bool) {
	i := slices.IndexFunc(d.entries, func(e entry) bool { return e.tag == tag })
	if i < 0 {
		return entry{}, false
	}
	return d.entries[i], true
}

// values gives up to limit values of an entry as stored.
func (d *directory) values(e entry, limit int64) []byte {
	e.count = min(e.count, limit)
	content, err := d.src.Bytes(e.offset, e.size())
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("tag %d: %w", e.tag, err)
	}
	return content
}

// numbers gives up to limit values of a tag that holds unsigned integers.
func (d *directory) numbers(tag uint16, limit int64) []int64 {
	e, ok := d.find(tag)
	if !ok {
		return nil
	}
	content, size := d.values(e, limit), int(typeSizes[e.kind])
	numbers := make([]int64, 0, len(content)/size)
	for value := range slices.Chunk(content, size) {
		numbers = append(numbers, d.unsigned(value))
	}
	return numbers
}

func (d *directory) number(tag uint16, absent int64) int64 {
	if numbers := d.numbers(tag, 1); len(numbers) > 0 {
		return numbers[0]
	}
	return absent
}
