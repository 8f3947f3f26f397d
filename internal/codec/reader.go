package codec

// byteReader takes fields from the front of a chunk. Past the end it gives zeros and sets err.
type byteReader struct {
	rest []byte
	err  error
}

func (r *byteReader) take(n int) []byte {
	if n > len(r.rest) {
		r.rest, r.err = nil, errShort
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *byteReader) next() int { return int(r.bigEndian(1)) }

func (r *byteReader) bigEndian(size int) (value uint64) {
	for _, b := range r.take(size) {
		value = value<<8 | uint64(b)
	}
	return value
}

func (r *byteReader) littleEndian32() (value int) {
	for i, b := range r.take(4) {
		value |= int(b) << (8 * i)
	}
	return value
}
