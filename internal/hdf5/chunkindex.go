package hdf5

import (
	"cmp"
	"math"
	"slices"
)

// The kinds of chunk index, with their numbers in the format.
const (
	tree1Index = iota
	singleIndex
	implicitIndex
	fixedArrayIndex
	extensibleArrayIndex
	tree2Index
)

// chunkIndex is what a layout message says about the index.
type chunkIndex struct {
	kind     int
	address  int64
	rawEdges bool // chunks that reach past the dataset's edge are not filtered

	singleSize int
	singleMask uint32
}

func (k *chunked) decodeIndex(c *cursor, flags int) {
	const rawEdges, singleFiltered = 1, 2
	k.kind, k.rawEdges, k.singleSize = c.uint(1), flags&rawEdges != 0, k.bytes
	switch k.kind { // the parameters that are skipped are repeated in the index's own header
	case singleIndex:
		if flags&singleFiltered != 0 {
			k.singleSize, k.singleMask = c.length(), uint32(c.bits(4))
		}
	case implicitIndex:
	case fixedArrayIndex:
		c.skip(1)
	case extensibleArrayIndex:
		c.skip(5)
	case tree2Index:
		c.skip(6)
	default:
		c.fail("chunk index %d is unknown", k.kind)
	}
	k.address = c.address()
}

// chunkLister gathers the entries of an index.
type chunkLister struct {
	*chunked
	dataset *Dataset
	place   []int // of the entry at hand, in the grid
	chunks  []Chunk
	err     error

	// Array indexes number the chunks of the largest possible grid, with the unlimited axis slowest.
	order, fullGrid []int
}

func listChunks(d *Dataset, k *chunked) ([]Chunk, error) {
	if k.address == undefined || d.Len() == 0 {
		return nil, nil
	}
	const plausible = 1 << 17
	l := &chunkLister{chunked: k, dataset: d, place: make([]int, len(k.grid))}
	l.chunks = make([]Chunk, 0, min(product(k.grid...), plausible))
	err := l.walk()
	byIndex := func(a, b Chunk) int { return cmp.Compare(a.Index, b.Index) }
	if !slices.IsSortedFunc(l.chunks, byIndex) {
		slices.SortFunc(l.chunks, byIndex)
	}
	for i := 1; i < len(l.chunks); i++ {
		if l.chunks[i].Index == l.chunks[i-1].Index {
			return nil, d.source.damage(k.address, "the index of %s has two chunks at %v", d.path, d.ChunkStart(l.chunks[i]))
		}
	}
	return l.chunks, cmp.Or(err, l.err)
}

func (l *chunkLister) walk() error {
	s := l.dataset.source
	switch l.kind {
	case tree1Index:
		return s.walkTree1(l.address, chunkTree, 8+8*(len(l.grid)+1), nil, l.addTree1Entry)
	case tree2Index:
		return s.walkTree2(l.address, nil, l.addTree2Record)
	case singleIndex:
		l.add(l.address, l.singleSize, l.singleMask)
		return nil
	}
	if err := l.planNumbering(); err != nil {
		return err
	}
	switch l.kind {
	case fixedArrayIndex:
		return s.walkFixedArray(l.address, l.addArrayElement)
	case extensibleArrayIndex:
		return s.walkExtensibleArray(l.address, l.addArrayElement)
	}
	return l.walkImplicit()
}

func (l *chunkLister) planNumbering() error {
	d := l.dataset
	for axis, limit := range d.limits {
		if limit != unlimited {
			l.order, l.fullGrid = append(l.order, axis), append(l.fullGrid, ceilDiv(limit, l.shape[axis]))
			continue
		}
		if l.kind != extensibleArrayIndex || slices.Contains(l.fullGrid, maxExtent) {
			return d.source.damage(l.address, "the index of %s does not allow its unlimited axes", d.path)
		}
		l.order, l.fullGrid = slices.Insert(l.order, 0, axis), append(l.fullGrid, maxExtent)
	}
	return nil
}

// walkImplicit lists chunks that lie one after another.
func (l *chunkLister) walkImplicit() error {
	if product(l.grid...) > maxChunks {
		return l.dataset.tooManyChunks()
	}
	for place := range whole(l.grid).positions(len(l.grid)) {
		offset := l.address + int64(product(whole(l.fullGrid).index(place), l.bytes))
		if err := l.dataset.source.holds(offset, l.bytes); err != nil {
			return err
		}
		copy(l.place, place)
		l.add(offset, l.bytes, 0)
	}
	return nil
}

func (l *chunkLister) addTree1Entry(c *cursor) {
	size, mask := c.uint(4), uint32(c.bits(4))
	for axis, extent := range l.shape {
		start := c.uint(8)
		l.place[axis] = start / extent
		c.require(start%extent == 0, "a chunk is off the grid")
	}
	c.skip(8)
	if offset := c.address(); c.err == nil {
		l.add(offset, size, mask)
	}
}

func (l *chunkLister) addTree2Record(c *cursor) {
	offset, size, mask := l.location(c, c.left()-8*len(l.place))
	for axis := range l.place {
		l.place[axis] = c.uint(8)
	}
	if c.err == nil {
		l.add(offset, size, mask)
	}
}

func (l *chunkLister) addArrayElement(number int, c *cursor, elementSize int) {
	offset, size, mask := l.location(c, elementSize)
	if offset == undefined || c.err != nil {
		return
	}
	for _, axis := range slices.Backward(l.order[1:]) {
		l.place[axis], number = number%l.fullGrid[axis], number/l.fullGrid[axis]
	}
	l.place[l.order[0]] = number
	l.add(offset, size, mask)
}

// location reads an address, and a size and mask if the entry has room for them.
// The width of the size differs between versions of the layout, so it is taken from the entry's.
func (l *chunkLister) location(c *cursor, entrySize int) (offset int64, size int, mask uint32) {
	offset = c.address()
	if entrySize == c.source.addressSize {
		return offset, l.bytes, 0
	}
	return offset, c.uint(entrySize - c.source.addressSize - 4), uint32(c.bits(4))
}

// add records a chunk at l.place, unless that is beyond the dataset's present shape.
func (l *chunkLister) add(offset int64, size int, mask uint32) {
	d, index := l.dataset, 0
	for axis, place := range l.place {
		if place >= l.grid[axis] {
			return
		}
		if l.rawEdges && (place+1)*l.shape[axis] > d.shape[axis] {
			mask = math.MaxUint32
		}
		index = index*l.grid[axis] + place
	}
	switch {
	case l.err != nil:
	case size > maxChunkBytes || offset == undefined:
		l.err = d.source.damage(l.address, "the index of %s gives a chunk an impossible size or address", d.path)
	case len(l.chunks) == maxChunks:
		l.err = d.tooManyChunks()
	default:
		l.chunks = append(l.chunks, Chunk{index, offset, uint32(size), mask})
	}
}
