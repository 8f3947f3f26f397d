package hdf5

import (
	"slices"

	"jobrunner/internal/hdf5/lookup3"
)

// fractalHeap holds the links or attributes of an object that has many. It is not safe for concurrent use.
type fractalHeap struct {
	source                  *Source
	offsetSize, lengthSize  int // in the ID of a managed object
	width                   int // of the doubling table
	firstBlock, largestLeaf int
	root                    int64
	rootRows                int
	leavesSummed            bool
	hugeTree                int64
	blocks                  map[int64]cursor // verified, and positioned after the block's header
}

func (s *Source) readFractalHeap(address int64) (*fractalHeap, error) {
	h := &fractalHeap{source: s, blocks: map[int64]cursor{}}
	c := s.signed(address, 17+12*s.lengthSize+3*s.addressSize+checksumBytes, "fractal heap", "FRHP", 0)
	c.skip(2)
	if c.uint(2) != 0 {
		return nil, s.unsupported("a group whose links are compressed")
	}
	c.verify()
	h.leavesSummed = c.uint(1)&2 != 0
	largestObject := c.uint(4)
	c.skip(s.lengthSize)
	h.hugeTree = c.address()
	c.skip(9*s.lengthSize + s.addressSize)
	h.width, h.firstBlock, h.largestLeaf = c.uint(2), c.length(), c.length()
	h.offsetSize = ceilDiv(c.uint(2), 8)
	c.skip(2)
	h.root, h.rootRows = c.address(), c.uint(2)
	h.lengthSize = min(ceilDiv(log2(h.largestLeaf), 8), bytesToHold(largestObject))
	c.require(isPowerOfTwo(h.width) && isPowerOfTwo(h.firstBlock) && isPowerOfTwo(h.largestLeaf) &&
		h.offsetSize <= 8 && log2(h.width)+log2(h.firstBlock)+h.rootRows < log2(maxExtent), "its table of blocks is impossible")
	return h, c.err
}

// object opens what a heap ID names.
func (h *fractalHeap) object(id *cursor, what string) *cursor {
	const managed, huge, tiny = 0, 1, 2
	switch first := id.uint(1); first >> 4 {
	case managed:
		offset, size := id.uint(h.offsetSize), id.uint(h.lengthSize)
		if id.err == nil {
			return h.managed(offset, size, what)
		}
	case huge:
		if address, size := h.locateHuge(id); id.err == nil {
			return h.source.at(address, size, what)
		}
	case tiny:
		return id.part(first&15+1, what)
	default:
		id.fail("a heap ID is of an unknown kind")
	}
	return id
}

// managed descends the doubling table, in which rows 0 and 1 hold blocks of the first size and each later row doubles it.
func (h *fractalHeap) managed(offset, size int, what string) *cursor {
	address, blockSize := h.root, h.firstBlock
	firstRow := h.width * h.firstBlock
	for rows := h.rootRows; rows > 0; {
		c := h.block(address, rows*h.width*h.source.addressSize, false)
		row := log2(offset/firstRow) + 1
		blockSize = h.firstBlock << max(row-1, 0)
		offset -= sizeIf(row, blockSize*h.width)
		c.require(row < rows, "an object lies outside it")
		c.skip(product(row*h.width+offset/blockSize, h.source.addressSize))
		if address = c.address(); c.err != nil {
			return c
		}
		offset %= blockSize
		if rows = 0; blockSize > h.largestLeaf {
			rows = min(row, log2(blockSize)-log2(firstRow)+1)
		}
	}
	c := h.block(address, blockSize, true)
	c.skip(offset - c.next)
	return c.part(size, what)
}

// block opens a leaf of a given size, or a branch with a given size of pointers.
func (h *fractalHeap) block(address int64, size int, leaf bool) *cursor {
	if c, ok := h.blocks[address]; ok {
		return &c
	}
	const what = "fractal heap block"
	owner := h.source.addressSize + h.offsetSize
	var c *cursor
	if leaf {
		c = h.source.signed(address, size-prefixBytes, what, "FHDB", 0)
	} else {
		c = h.source.summed(address, owner+size, what, "FHIB")
	}
	c.skip(owner)
	if leaf && h.leavesSummed {
		if stored := uint32(c.bits(checksumBytes)); c.err == nil {
			blanked := slices.Clone(c.data)
			clear(blanked[c.next-checksumBytes : c.next])
			c.require(lookup3.Matches(blanked, stored), "its checksum is wrong")
		}
	}
	h.blocks[address] = *c
	return c
}

func (h *fractalHeap) locateHuge(id *cursor) (address int64, size int) {
	s := h.source
	if id.left() >= s.addressSize+s.lengthSize {
		return id.address(), id.length()
	}
	number := id.uint(min(id.left(), 8))
	address = undefined
	id.adopt(s.walkTree2(h.hugeTree, nil, func(record *cursor) {
		if a, n := record.address(), record.length(); record.length() == number {
			address, size = a, n
		}
	}))
	id.require(address != undefined, "the heap lacks the object that it names")
	return address, size
}

// denseStorage reads where a link or attribute information message has its heap and name index, if it has any.
func denseStorage(info *cursor, orderSize int) (heap, tree int64) {
	info.version(0, 0)
	info.skip(sizeIf(info.uint(1)&1, orderSize))
	return info.address(), info.address()
}

// walkDense visits that name index.
func walkDense(info *cursor, orderSize int, order keyOrder, visit func(heap *fractalHeap, record *cursor)) error {
	heapAddress, treeAddress := denseStorage(info, orderSize)
	if heapAddress == undefined || info.err != nil {
		return info.err
	}
	heap, err := info.source.readFractalHeap(heapAddress)
	if err != nil {
		return err
	}
	return info.source.walkTree2(treeAddress, order, func(record *cursor) { visit(heap, record) })
}
