package hdf5

import (
	"slices"
	"sort"
)

// Selection is a set of elements, taken in row-major order. It lists spans along the first axis, in order,
// and each of those has a Selection along the other axes. A regular hyperslab has one span at each level.
// After the last axis comes nil, which stands for one element.
type Selection struct {
	Spans []Span
	size  int
}

// Span is Count blocks of Block positions, which begin Stride apart from Start.
type Span struct {
	Start, Stride, Count, Block int
	Inner                       *Selection
	first                       int // how many of the selection's elements come before it
}

func (s Span) end() int { return s.Start + (s.Count-1)*s.Stride + s.Block }

// positionsBefore counts the span's positions that are less than p.
func (s Span) positionsBefore(p int) int {
	p = max(p-s.Start, 0)
	if s.Count != unlimited && p/s.Stride >= s.Count {
		return s.Count * s.Block
	}
	return p/s.Stride*s.Block + min(p%s.Stride, s.Block)
}

// Len is the number of elements.
func (s *Selection) Len() int {
	if s == nil {
		return 1
	}
	return s.size
}

// add appends a span that lies beyond the others.
func (s *Selection) add(span Span) {
	if span.Count == 0 || span.Block == 0 || span.Inner.Len() == 0 {
		return
	}
	if span.Count == 1 || span.Stride == span.Block {
		span.Block, span.Count = product(span.Count, span.Block), 1
		span.Stride = span.Block
	}
	span.first = s.size
	s.size = min(s.size+product(span.Count, span.Block, span.Inner.Len()), maxExtent)
	s.Spans = append(s.Spans, span)
}

// regular makes a selection from one finite span for each axis.
func regular(axes []Span) *Selection {
	var inner *Selection
	for _, span := range slices.Backward(axes) {
		span.Inner, inner = inner, &Selection{}
		inner.add(span)
	}
	return inner
}

func selectAll(shape []int) *Selection {
	axes := make([]Span, len(shape))
	for axis, extent := range shape {
		axes[axis] = Span{Count: 1, Block: extent}
	}
	return regular(axes)
}

// union makes a selection from sorted boxes. It fails unless any two agree or are disjoint along each axis in turn,
// which is how libhdf5 writes them.
func union(boxes []Box, axis int) (*Selection, bool) {
	if len(boxes) > 0 && axis == len(boxes[0].Start) {
		return nil, len(boxes) == 1
	}
	s, end := &Selection{}, 0
	for len(boxes) > 0 {
		start, count := boxes[0].Start[axis], boxes[0].Count[axis]
		n := 1
		for n < len(boxes) && boxes[n].Start[axis] == start && boxes[n].Count[axis] == count {
			n++
		}
		inner, ok := union(boxes[:n], axis+1)
		if !ok || start < end {
			return nil, false
		}
		s.add(Span{Start: start, Count: 1, Block: count, Inner: inner})
		boxes, end = boxes[n:], start+count
	}
	return s, true
}

// reach raises each extent to where the selection ends.
func (s *Selection) reach(extents []int) {
	if s == nil {
		return
	}
	for _, span := range s.Spans {
		extents[0] = max(extents[0], span.end())
		span.Inner.reach(extents[1:])
	}
}

// before counts the elements whose position along the first axis is less than p.
func (s *Selection) before(p int) int {
	i := sort.Search(len(s.Spans), func(i int) bool { return s.Spans[i].end() > p })
	if i == len(s.Spans) {
		return s.size
	}
	return s.Spans[i].first + s.Spans[i].positionsBefore(p)*s.Spans[i].Inner.Len()
}

// spot is where one element of a selection lies along the first axis.
type spot struct {
	position int
	adjacent int // how many selected positions follow without a gap, this one included
	inner    *Selection
	weight   int // the elements at each position, or 0 after the last axis
	within   int // which of those it is
}

func (s *Selection) locate(element int) spot {
	if s == nil {
		return spot{}
	}
	span := s.Spans[sort.Search(len(s.Spans), func(i int) bool { return s.Spans[i].first > element })-1]
	weight := span.Inner.Len()
	n, within := (element-span.first)/weight, (element-span.first)%weight
	return spot{span.Start + n/span.Block*span.Stride + n%span.Block, span.Block - n%span.Block, span.Inner, weight, within}
}
