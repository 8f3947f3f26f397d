package raster

import (
	"sync"
)

// Scratch is a buffer from a pool.
type Scratch struct{ Bytes []byte }

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow gives n bytes of any content, aligned for every element type.
func Borrow(n int) *Scratch {
	scratch := scratches.Get().(*Scratch)
	if cap(scratch.Bytes) < n {
		scratch.Bytes = make([]byte, max(n, HeadSize))
	}
	scratch.Bytes = scratch.Bytes[:n]
	return scratch
}

// Release returns the buffer to the pool.
func (s *Scratch) Release() { scratches.Put(s) }
