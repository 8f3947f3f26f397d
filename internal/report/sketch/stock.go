package sketch

import (
	"bytes"
	"sync"
)

// stock is a sketch's larger pieces of memory, which the next sketch takes over. Fresh ones cost a short scan more than its sums.
type stock struct {
	singles shelf[float32]
	doubles shelf[float64]
	packed  shelf[byte]
	text    bytes.Buffer
}

var stocks = sync.Pool{New: func() any { return new(stock) }}

// shelf hands out parts of one slice, which after a few sketches is long enough for all.
type shelf[T any] struct {
	all  []T
	used int // it may be more than all has
}

// take gives n values that may be anything.
func (s *shelf[T]) take(n int) []T {
	if s.used += n; s.used > len(s.all) {
		return make([]T, n)
	}
	return s.all[s.used-n : s.used : s.used]
}

func (s *shelf[T]) filled(n int, value T) []T {
	values := s.take(n)
	for i := range values {
		values[i] = value
	}
	return values
}

func (s *shelf[T]) reset() {
	if s.used > len(s.all) {
		s.all = make([]T, s.used)
	}
	s.used = 0
}

// Release ends the sketch, and what Encode gave.
func (s *Sketch) Release() {
	s.singles.reset()
	s.doubles.reset()
	s.packed.reset()
	s.text.Reset()
	stocks.Put(s.stock)
	s.stock, s.views = nil, nil
}
