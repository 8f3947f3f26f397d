package hdf5

// followShared opens a message that is stored elsewhere: in a committed datatype, or in the file's heap of shared messages.
func followShared(c *cursor, kind int) *cursor {
	const inHeap = 1
	version, place := c.version(1, 3), c.uint(1)
	if version == 3 && place == inHeap {
		return sharedFromHeap(c.part(8, c.what), kind)
	}
	if version == 1 {
		c.skip(6 + c.source.lengthSize)
	}
	return unsharedMessage(c, c.address(), kind)
}

// unsharedMessage opens a message in another header. It follows no further reference, so it cannot loop.
func unsharedMessage(referrer *cursor, address int64, kind int) *cursor {
	if referrer.err != nil {
		return referrer
	}
	h, err := referrer.source.readHeader(address)
	referrer.adopt(err)
	for _, m := range h {
		if m.kind == kind && !m.shared {
			return m.open()
		}
	}
	referrer.fail("the %s that it refers to is not there", messageNames[kind])
	return referrer
}

func sharedFromHeap(id *cursor, kind int) *cursor {
	s := id.source
	pointer := unsharedMessage(id, s.extension, sharedTableMessage)
	pointer.version(0, 0)
	address, indexes := pointer.address(), pointer.uint(1)
	if pointer.err != nil {
		return pointer
	}
	table := s.at(address, 4+indexes*(14+2*s.addressSize)+checksumBytes, pointer.what)
	table.signature("SMTB")
	table.verify()
	if kind == oldFillMessage {
		kind = fillMessage // both are filed under one flag
	}
	for table.left() > 0 {
		table.skip(2)
		kinds := table.uint(2)
		table.skip(10 + s.addressSize)
		if heapAddress := table.address(); kinds&(1<<kind) != 0 {
			heap, err := s.readFractalHeap(heapAddress)
			if id.adopt(err); id.err != nil {
				return id
			}
			return heap.object(id, id.what)
		}
	}
	table.fail("it has no heap for a %s", id.what)
	return table
}
