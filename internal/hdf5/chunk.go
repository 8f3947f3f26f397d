package hdf5

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// Chunk tells where one chunk is stored. Decoded, it has the full ChunkShape, even at the dataset's edge.
type Chunk struct {
	Index      int    // its row-major place in the grid of chunks; see ChunkStart
	Offset     int64  // absolute, in the dataset's Source
	Size       uint32 // as stored
	FilterMask uint32 // bit i is set if filter i was not applied to it
}

type chunked struct {
	shape []int // of a chunk
	grid  []int // chunks along each axis
	bytes int   // of a decoded chunk
	chunkIndex
	list func() ([]Chunk, error)
}

// useChunks reads the shape of a chunk, which the size of an element follows as one more axis.
func (d *Dataset) useChunks(c *cursor, axes, width int) *chunked {
	k := &chunked{}
	c.require(axes == len(d.shape)+1 && axes > 1, "the chunks and the dataset differ in their number of axes")
	for _, extent := range d.shape {
		size := c.uint(width)
		if !c.require(size > 0, "a chunk is empty") {
			return k
		}
		k.shape, k.grid = append(k.shape, size), append(k.grid, ceilDiv(extent, size))
	}
	c.require(c.uint(width) == d.datatype.Size, "the chunks and the dataset differ in the size of an element")
	if k.bytes = product(product(k.shape...), d.datatype.Size); k.bytes > maxChunkBytes {
		c.adopt(d.source.unsupported("%s: its chunks of %v take 4 GiB or more", d.path, k.shape))
	}
	k.list = sync.OnceValues(func() ([]Chunk, error) { return listChunks(d, k) })
	d.storage = k
	return k
}

// ChunkShape is the shape of a chunk, or nil if the dataset is not chunked.
func (d *Dataset) ChunkShape() []int {
	if k, ok := d.storage.(*chunked); ok {
		return k.shape
	}
	return nil
}

// Chunks lists the chunks that were written, in order of Index. If part of the index is cut off or damaged,
// it gives the error together with the chunks that the rest names. ChunkAt also checks that the file holds a chunk.
func (d *Dataset) Chunks() ([]Chunk, error) {
	k, ok := d.storage.(*chunked)
	if !ok {
		return nil, fmt.Errorf("%s is %s, not chunked", d, d.layout)
	}
	return k.list()
}

// ChunkStart is the position of the first element of one of the dataset's chunks.
func (d *Dataset) ChunkStart(chunk Chunk) []int {
	k := d.storage.(*chunked)
	start, index := make([]int, len(k.grid)), chunk.Index
	for axis, chunks := range slices.Backward(k.grid) {
		start[axis], index = index%chunks*k.shape[axis], index/chunks
	}
	return start
}

// ChunkAt finds the chunk that holds an element, and checks that all of it is in the file.
func (d *Dataset) ChunkAt(position []int) (Chunk, error) {
	chunks, listErr := d.Chunks()
	k, ok := d.storage.(*chunked)
	if !ok {
		return Chunk{}, listErr
	}
	inside := len(position) == len(d.shape)
	for axis := 0; inside && axis < len(position); axis++ {
		inside = position[axis] >= 0 && position[axis] < d.shape[axis]
	}
	if !inside {
		return Chunk{}, fmt.Errorf("%s: %v lies outside its shape %v", d, position, d.shape)
	}
	i, found := searchChunks(chunks, k.indexOf(position))
	if !found {
		return Chunk{}, cmp.Or(listErr, d.unwrittenAt(position))
	}
	chunk := chunks[i]
	if !d.isFiltered(chunk) && int(chunk.Size) != k.bytes {
		return Chunk{}, d.damagedChunk(chunk, fmt.Errorf("it has %d bytes instead of %d", chunk.Size, k.bytes))
	}
	return chunk, d.source.holds(chunk.Offset, int(chunk.Size))
}

// indexOf is the Index of the chunk that holds an element.
func (k *chunked) indexOf(position []int) (index int) {
	for axis, at := range position {
		index = index*k.grid[axis] + at/k.shape[axis]
	}
	return index
}

func searchChunks(chunks []Chunk, index int) (int, bool) {
	return slices.BinarySearchFunc(chunks, index, func(c Chunk, index int) int { return cmp.Compare(c.Index, index) })
}

func (k *chunked) read(d *Dataset, dst grid) error {
	touched, stored, part := dst.clone(), Box{make([]int, len(k.shape)), k.shape}, dst.clone()
	for axis, size := range k.shape {
		touched.Start[axis] = dst.Start[axis] / size
		touched.Count[axis] = ceilDiv(dst.end(axis), size) - touched.Start[axis]
	}
	if touched.Len() > maxChunks {
		return d.tooManyChunks()
	}
	for place := range touched.positions(len(k.shape)) {
		for axis, size := range k.shape {
			stored.Start[axis] = place[axis] * size
		}
		part.intersect(stored, dst.Box)
		chunk, err := d.ChunkAt(part.Start)
		if err == nil && dst.data != nil {
			err = k.readChunk(d, chunk, stored, dst, part)
		} else if err != nil && is[*UnwrittenError](err) {
			err = d.unwritten(dst, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *chunked) readChunk(d *Dataset, chunk Chunk, stored Box, dst grid, part Box) error {
	if !d.isFiltered(chunk) {
		return readPart(d.source, chunk.Offset, stored, dst, part)
	}
	decode := func() ([]byte, error) { return d.decodeChunk(chunk, k.bytes) }
	var data []byte
	var err error
	if part.Len() == stored.Len() {
		data, err = decode()
	} else { // the next read is likely to want the rest
		data, err = d.source.file.chunks.get(ID{d.source, chunk.Offset}, decode)
	}
	if err != nil {
		return err
	}
	if len(data) != k.bytes {
		return d.damagedChunk(chunk, fmt.Errorf("another dataset's chunk of %d bytes is at the same address", len(data)))
	}
	dst.copyFrom(grid{stored, data, dst.width}, part)
	return nil
}

func (d *Dataset) tooManyChunks() error {
	return d.source.unsupported("%s: it has more than %d chunks", d.path, maxChunks)
}
