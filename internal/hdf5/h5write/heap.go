package h5write

const (
	minCollectionBytes = 4096
	heapHeaderBytes    = 16 // of a collection, and of each object in it
)

// heap is the collection of the global heap that is being filled. It holds strings and virtual datasets' mappings.
type heap struct {
	at      address
	size    int
	objects uint16
	data    []byte
}

// put stores an object and returns its 12-byte identifier.
func (h *heap) put(out *output, object []byte) []byte {
	padding := make([]byte, -len(object)&7)
	needed := heapHeaderBytes + len(object) + len(padding)
	if len(h.data)+needed > h.size {
		h.flush(out)
		size := max(minCollectionBytes, heapHeaderBytes+needed)
		*h = heap{at: out.reserve(size), size: size, data: pack("GCOL", uint32(1), uint64(size))}
	}
	h.objects++
	h.data = append(h.data, pack(h.objects, [6]byte{}, uint64(len(object)), object, padding)...)
	return pack(h.at, uint32(h.objects))
}

func (h *heap) flush(out *output) {
	free := make([]byte, h.size-len(h.data))
	if len(free) >= heapHeaderBytes {
		copy(free, pack(uint64(0), uint64(len(free)))) // object 0 is the free space
	}
	out.writeAt(h.at, append(h.data, free...))
}
