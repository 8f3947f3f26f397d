package hdf5

import "cmp"

// visitElement reads one element of a fixed or extensible array.
type visitElement func(number int, c *cursor, size int)

// arrayWalk is a walk over a fixed or extensible array. Like the B-tree walks, it goes on past unreadable blocks.
type arrayWalk struct {
	source      *Source
	elementSize int
	pageLength  int // in elements
	ownerSize   int // of the fields after a block's version that tie it to its array
	visit       visitElement
	seen        visits
}

func (s *Source) walkFixedArray(address int64, visit visitElement) error {
	c := s.summed(address, 3+s.lengthSize+s.addressSize, "fixed array header", "FAHD")
	c.skip(1)
	elementSize, pageBits, length, block := c.uint(1), c.uint(1), c.length(), c.address()
	if !c.require(elementSize > 0 && pageBits <= 32, "its sizes are impossible") || block == undefined {
		return c.err
	}
	w := arrayWalk{s, elementSize, 1 << pageBits, 1 + s.addressSize, visit, visits{}}
	if length <= w.pageLength {
		c = w.block(block, length*elementSize, "FADB")
		return w.elements(c, 0, length)
	}
	c = w.block(block, ceilDiv(ceilDiv(length, w.pageLength), 8), "FADB")
	return w.pages(c, c.take(c.left()), 0, 0, length)
}

func (w arrayWalk) block(address int64, size int, signature string) *cursor {
	c := w.source.summed(address, w.ownerSize+size, "chunk index block", signature)
	c.skip(w.ownerSize)
	w.seen.enter(c)
	return c
}

func (w arrayWalk) elements(c *cursor, first, length int) error {
	for i := 0; i < length && c.err == nil; i++ {
		w.visit(first+i, c, w.elementSize)
	}
	return c.err
}

// pages visits the pages that follow a block. A bitmap tells, from a given bit on, which of them were written.
func (w arrayWalk) pages(block *cursor, written []byte, bit, first, length int) error {
	if block.err != nil {
		return block.err
	}
	var err error
	address := block.offset + int64(len(block.data)+checksumBytes)
	for done := 0; done < length; done, bit = done+w.pageLength, bit+1 {
		n := min(w.pageLength, length-done)
		size := n*w.elementSize + checksumBytes
		if written[bit/8]&(0x80>>(bit%8)) != 0 {
			c := w.source.at(address, size, "chunk index page")
			c.verify()
			err = cmp.Or(err, w.elements(c, first+done, n))
		}
		address += int64(size)
	}
	return err
}

// walkExtensibleArray visits the elements in the index block and then those of each level.
// From one level to the next, the length of a data block and the number of them double in turn.
func (s *Source) walkExtensibleArray(address int64, visit visitElement) error {
	c := s.summed(address, 7+6*s.lengthSize+s.addressSize, "extensible array header", "EAHD")
	c.skip(1)
	elementSize, lengthBits, first, shortest, fewest, pageBits := c.uint(1), c.uint(1), c.uint(1), c.uint(1), c.uint(1), c.uint(1)
	c.skip(6 * s.lengthSize)
	root := c.address()
	levels, directLevels := 1+lengthBits-log2(shortest), 2*log2(fewest)
	possible := elementSize > 0 && lengthBits <= 48 && pageBits <= 32 && isPowerOfTwo(shortest) && isPowerOfTwo(fewest) && directLevels <= levels
	if !c.require(possible, "its sizes are impossible") || root == undefined {
		return c.err
	}
	w := arrayWalk{s, elementSize, 1 << pageBits, 1 + s.addressSize, visit, visits{}}
	c = w.block(root, first*elementSize+(2*(fewest-1)+levels-directLevels)*s.addressSize, "EAIB")
	err := w.elements(c, 0, first)
	w.ownerSize += ceilDiv(lengthBits, 8)
	for level := range levels {
		blocks, length := 1<<(level/2), shortest<<((level+1)/2)
		if level < directLevels {
			err = cmp.Or(err, w.dataBlocks(c, nil, blocks, first, length))
		} else if secondary := c.address(); secondary != undefined {
			err = cmp.Or(err, w.secondaryBlock(secondary, blocks, first, length))
		}
		first += blocks * length
	}
	return cmp.Or(err, c.err)
}

func (w arrayWalk) secondaryBlock(address int64, blocks, first, length int) error {
	bitmapSize := 0
	if length > w.pageLength {
		bitmapSize = blocks * ceilDiv(length/w.pageLength, 8)
	}
	c := w.block(address, bitmapSize+blocks*w.source.addressSize, "EASB")
	return w.dataBlocks(c, c.take(bitmapSize), blocks, first, length)
}

// dataBlocks visits the blocks whose addresses come next in c.
func (w arrayWalk) dataBlocks(c *cursor, written []byte, blocks, first, length int) error {
	var err error
	for i := 0; i < blocks && c.err == nil; i, first = i+1, first+length {
		switch address := c.address(); {
		case address == undefined:
		case len(written) == 0:
			err = cmp.Or(err, w.elements(w.block(address, length*w.elementSize, "EADB"), first, length))
		default:
			err = cmp.Or(err, w.pages(w.block(address, 0, "EADB"), written, i*(length/w.pageLength), first, length))
		}
	}
	return cmp.Or(err, c.err)
}
