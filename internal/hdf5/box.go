package hdf5

import (
	"iter"
	"slices"
)

// Box is a rectangular part of an array: Count elements from Start along each axis.
type Box struct {
	Start, Count []int
}

func whole(shape []int) Box { return Box{make([]int, len(shape)), shape} }

// Len is the number of elements.
func (b Box) Len() int { return product(b.Count...) }

func (b Box) end(axis int) int { return b.Start[axis] + b.Count[axis] }

func (b Box) clone() Box { return Box{slices.Clone(b.Start), slices.Clone(b.Count)} }

// fits reports whether the box lies within an array.
func (b Box) fits(shape []int) bool {
	if len(b.Start) != len(shape) || len(b.Count) != len(shape) {
		return false
	}
	for axis, extent := range shape {
		if b.Start[axis] < 0 || b.Count[axis] < 0 || b.Count[axis] > extent-b.Start[axis] {
			return false
		}
	}
	return true
}

// intersect makes b the part that x and y share, which must not be empty.
func (b Box) intersect(x, y Box) {
	for axis := range b.Start {
		b.Start[axis] = max(x.Start[axis], y.Start[axis])
		b.Count[axis] = min(x.end(axis), y.end(axis)) - b.Start[axis]
	}
}

// index is the row-major place of a position within the box.
func (b Box) index(position []int) int {
	index := 0
	for axis, p := range position {
		index = index*b.Count[axis] + p - b.Start[axis]
	}
	return index
}

// last is the position of the last element.
func (b Box) last() []int {
	position := make([]int, len(b.Start))
	for axis := range position {
		position[axis] = b.end(axis) - 1
	}
	return position
}

// positions steps through the leading axes of a box that is not empty, reusing one slice.
func (b Box) positions(axes int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		position := slices.Clone(b.Start)
		for yield(position) {
			axis := axes - 1
			for ; axis >= 0 && position[axis]+1 == b.end(axis); axis-- {
				position[axis] = b.Start[axis]
			}
			if axis < 0 {
				return
			}
			position[axis]++
		}
	}
}

// runs cuts the box into the longest runs of elements that are adjacent in both of two boxes around it.
// It gives their length, and the place of each in those two.
func (b Box) runs(x, y Box) (length int, places iter.Seq2[int, int]) {
	axes, length := len(b.Count), 1
	for axes > 0 {
		axes--
		length *= b.Count[axes]
		if b.Count[axes] != x.Count[axes] || b.Count[axes] != y.Count[axes] {
			break
		}
	}
	return length, func(yield func(int, int) bool) {
		for position := range b.positions(axes) {
			if !yield(x.index(position), y.index(position)) {
				return
			}
		}
	}
}

// grid is a box together with its elements.
type grid struct {
	Box
	data  []byte
	width int // of an element
}

// copyFrom copies a part that both grids hold.
func (g grid) copyFrom(src grid, part Box) {
	length, places := part.runs(g.Box, src.Box)
	for to, from := range places {
		copy(g.data[to*g.width:][:length*g.width], src.data[from*g.width:])
	}
}

// fill sets a part to one element, or to zero if that is empty.
func (g grid) fill(part Box, element []byte) {
	length, places := part.runs(g.Box, g.Box)
	for at := range places {
		run := g.data[at*g.width:][:length*g.width]
		if len(element) == 0 {
			clear(run)
			continue
		}
		for done := copy(run, element); done < len(run); {
			done += copy(run[done:], run[:done])
		}
	}
}

// slice is the memory of a part, or nil if that is not one run.
func (g grid) slice(part Box) []byte {
	if length, _ := part.runs(g.Box, g.Box); length == part.Len() {
		return g.data[g.index(part.Start)*g.width:][:length*g.width]
	}
	return nil
}

// uncovered finds the parts of a region that none of the boxes within it covers.
func uncovered(region Box, boxes []Box) []Box {
	var gaps []Box
	var sweep func(slab Box, boxes []Box, axis int)
	sweep = func(slab Box, boxes []Box, axis int) {
		if len(boxes) == 0 {
			gaps = append(gaps, slab)
			return
		}
		if axis == len(slab.Start) {
			return
		}
		waiting := slices.SortedFunc(slices.Values(boxes), func(a, b Box) int { return a.Start[axis] - b.Start[axis] })
		var active []Box
		for at := slab.Start[axis]; at < slab.end(axis); {
			active = slices.DeleteFunc(active, func(b Box) bool { return b.end(axis) <= at })
			for ; len(waiting) > 0 && waiting[0].Start[axis] <= at; waiting = waiting[1:] {
				active = append(active, waiting[0])
			}
			next := slab.end(axis)
			if len(waiting) > 0 {
				next = waiting[0].Start[axis]
			}
			for _, b := range active {
				next = min(next, b.end(axis))
			}
			layer := slab.clone()
			layer.Start[axis], layer.Count[axis] = at, next-at
			sweep(layer, active, axis+1)
			at = next
		}
	}
	sweep(region.clone(), boxes, 0)
	return gaps
}
