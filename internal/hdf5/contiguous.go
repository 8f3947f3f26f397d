package hdf5

import (
	"fmt"
	"io"
)

// contiguous is the absolute offset of a dataset's one block.
type contiguous int64

func (d *Dataset) useContiguous(c *cursor, address int64) {
	c.require(d.storedBytes() < maxExtent, "the dataset is impossibly large")
	d.storage = contiguous(address)
	if list := d.header.find(externalMessage); list != nil {
		d.layout, d.storage = External, decodeExternal(list, d.storedBytes())
		c.adopt(list.err)
	}
}

// Offset is where a contiguous dataset's elements start in Source.
func (d *Dataset) Offset() (int64, error) {
	offset, ok := d.storage.(contiguous)
	if !ok {
		return 0, fmt.Errorf("%s is %s, not contiguous", d, d.layout)
	}
	if int64(offset) == undefined {
		return 0, d.unwrittenAt(whole(d.shape).Start)
	}
	return int64(offset), nil
}

func (offset contiguous) read(d *Dataset, dst grid) error {
	if int64(offset) == undefined {
		return d.unwritten(dst, dst.Box)
	}
	all := whole(d.shape)
	if err := d.source.holds(int64(offset), (all.index(dst.last())+1)*dst.width); err != nil || dst.data == nil {
		return err
	}
	return readPart(d.source, int64(offset), all, dst, dst.Box)
}

// readPart copies a part of an uncompressed box that is stored at an offset. Short runs share reads.
func readPart(r io.ReaderAt, offset int64, stored Box, dst grid, part Box) error {
	const longRun, windowBytes = 16 << 10, 256 << 10
	length, places := part.runs(dst.Box, stored)
	size, end := length*dst.width, (stored.index(part.last())+1)*dst.width
	var window []byte
	windowStart := 0
	for to, from := range places {
		run, from := dst.data[to*dst.width:][:size], from*dst.width
		if size >= longRun || length == part.Len() {
			if _, err := r.ReadAt(run, offset+int64(from)); err != nil {
				return err
			}
			continue
		}
		if from+size > windowStart+len(window) {
			if window == nil {
				window = make([]byte, min(windowBytes, end-from))
			}
			window, windowStart = window[:min(len(window), end-from)], from
			if _, err := r.ReadAt(window, offset+int64(from)); err != nil {
				return err
			}
		}
		copy(run, window[from-windowStart:])
	}
	return nil
}
