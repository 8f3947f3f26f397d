package h5write

import (
	"math"
	"slices"

	"jobrunner/internal/dtype"
)

// Filter declares a filter that the caller has applied to every chunk.
type Filter struct {
	ID     int
	Params []uint32
}

// Chunking describes a dataset that grows along its first axis, row by row.
type Chunking struct {
	Type     dtype.Type
	RowShape []int // the axes after the first
	Chunk    []int // of all axes
	Filters  []Filter
}

// Chunked is a dataset that takes its chunks in row-major order.
type Chunked struct {
	*Object
	spec  Chunking
	index btree
	next  []int // where the next chunk starts
	rows  int
}

// Chunked starts a dataset with no rows.
func (g *Group) Chunked(at string, spec Chunking) *Chunked {
	size := product(spec.Chunk) * spec.Type.Size()
	if len(spec.Chunk) != 1+len(spec.RowShape) || slices.Min(spec.Chunk) < 1 || size == 0 || size > math.MaxUint32 {
		g.out.failf("%s: rows of %v with shape %v cannot have chunks of shape %v", at, spec.Type, spec.RowShape, spec.Chunk)
	}
	c := &Chunked{Object: g.newDataset(at), spec: spec, index: btree{out: g.out}, next: make([]int, 1+len(spec.RowShape))}
	c.complete = c.addLayout
	return c
}

// WriteChunk adds the next chunk, as the filters leave it. A chunk at an edge is padded to its full shape.
func (c *Chunked) WriteChunk(stored []byte) error {
	if raw := product(c.spec.Chunk) * c.spec.Type.Size(); len(c.spec.Filters) == 0 && len(stored) != raw {
		c.out.failf("a chunk of shape %v has %d bytes in place of %d", c.spec.Chunk, len(stored), raw)
	}
	c.index.insert(0, chunkKey(len(stored), c.next, 0), c.out.append(stored))
	c.SkipChunk()
	return c.out.err
}

// SkipChunk leaves the next chunk unwritten. libhdf5 reads zeros there.
func (c *Chunked) SkipChunk() {
	if c.out.err != nil {
		return
	}
	c.rows = c.next[0] + c.spec.Chunk[0]
	for axis := len(c.next) - 1; ; axis-- {
		c.next[axis] += c.spec.Chunk[axis]
		if axis == 0 || c.next[axis] < c.spec.RowShape[axis-1] {
			return
		}
		c.next[axis] = 0
	}
}

// SetRows gives the dataset a length other than that of its chunks. Call it after the last chunk.
func (c *Chunked) SetRows(rows int) { c.rows = rows }

func (c *Chunked) addLayout() {
	if c.out.err != nil {
		return
	}
	spec := c.spec
	c.describe(numberType(spec.Type), dataspace(append([]int{c.rows}, spec.RowShape...), true), nil)
	if len(spec.Filters) > 0 {
		c.add(filtersMessage, pipeline(spec.Filters))
	}
	root := c.index.finish(chunkKey(0, c.next, spec.Type.Size()))
	const version, chunked = 3, 2
	c.add(layoutMessage, []byte{version, chunked, uint8(len(spec.Chunk) + 1)}, root, sized[uint32](spec.Chunk), uint32(spec.Type.Size()))
}

// chunkKey orders chunks by their start, with the bytes of an element as a last axis.
func chunkKey(storedBytes int, start []int, startInElement int) []byte {
	const skippedFilters = uint32(0)
	return pack(uint32(storedBytes), skippedFilters, sized[uint64](start), uint64(startInElement))
}

func pipeline(filters []Filter) []byte {
	const version, firstNamedID, nameBytes, mandatory = 2, 256, uint16(0), uint16(0)
	message := []byte{version, uint8(len(filters))}
	for _, filter := range filters {
		message = pack(message, uint16(filter.ID))
		if filter.ID >= firstNamedID {
			message = pack(message, nameBytes)
		}
		message = pack(message, mandatory, uint16(len(filter.Params)), filter.Params)
	}
	return message
}
