package hdf5

import "bytes"

// localHeap holds the names of an old-style group, or of external files.
type localHeap []byte

func (s *Source) readLocalHeap(address int64) (localHeap, error) {
	c := s.signed(address, 3+2*s.lengthSize+s.addressSize, "local heap", "HEAP", 0)
	c.skip(3)
	size := c.length()
	c.skip(s.lengthSize)
	data := c.address()
	if c.err != nil {
		return nil, c.err
	}
	return s.metadata(data, size)
}

// text is the string at an offset that referrer gave.
func (h localHeap) text(referrer *cursor, offset int) string {
	if !referrer.require(offset < len(h) && bytes.IndexByte(h[offset:], 0) >= 0, "a name lies outside its heap") {
		return ""
	}
	return untilZero(h[offset:])
}

// globalHeap reads variable-length strings and virtual mappings, loading each collection of them once.
type globalHeap map[int64]map[int]string

// object reads a heap ID from referrer and returns what it names.
func (h globalHeap) object(referrer *cursor) string {
	address, index := referrer.address(), referrer.uint(4)
	if referrer.err != nil {
		return ""
	}
	if h[address] == nil {
		var err error
		h[address], err = referrer.source.readCollection(address)
		referrer.adopt(err)
	}
	object, ok := h[address][index]
	referrer.require(ok, "the global heap lacks the object that it names")
	return object
}

func (s *Source) readCollection(address int64) (map[int]string, error) {
	c := s.signed(address, 3+s.lengthSize, "global heap", "GCOL", 1)
	c.skip(3)
	size := c.length()
	if c.err != nil {
		return nil, c.err
	}
	c = s.at(address, size, c.what)
	const headerBytes = 16 // of the collection and of each object, padding included
	c.skip(headerBytes)
	objects := map[int]string{}
	for c.left() >= headerBytes {
		index := c.uint(2)
		if index == 0 { // free space, which comes last
			break
		}
		c.skip(6)
		size := c.length()
		c.align(0)
		objects[index] = string(c.take(size))
		c.align(0)
	}
	return objects, c.err
}
