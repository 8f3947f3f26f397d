package hdf5

import "slices"

// storedSelection is a selection as a mapping holds it: everything, a finite set, or a hyperslab with one unlimited axis.
type storedSelection struct {
	all    bool
	rank   int
	finite *Selection
	axes   []Span // if unlimited
	open   int    // the unlimited axis
}

func (s storedSelection) isUnlimited() bool { return s.axes != nil }

func decodeSelection(c *cursor) storedSelection {
	const none, points, hyperslab, all = 0, 1, 2, 3
	kind, version := c.uint(4), c.uint(4)
	switch kind {
	case none, all:
		c.skip(8)
		return storedSelection{all: kind == all, finite: &Selection{}}
	case hyperslab:
		return decodeHyperslab(c, version)
	case points:
		c.fail("it selects points, which virtual datasets do not allow")
	default:
		c.fail("selection type %d is unknown", kind)
	}
	return storedSelection{}
}

func decodeHyperslab(c *cursor, version int) storedSelection {
	const isRegular = 1
	flags, width := 0, 4
	switch version {
	case 1:
		c.skip(8)
	case 2:
		flags, width = c.uint(1), 8
		c.skip(4)
	case 3:
		flags, width = c.uint(1), c.uint(1)
	default:
		c.fail("hyperslab version %d is unknown", version)
	}
	rank := c.uint(4)
	if !c.require(rank > 0 && rank <= maxRank && isFieldWidth(width), "a hyperslab's sizes are impossible") {
		return storedSelection{}
	}
	if flags&isRegular != 0 {
		return decodeRegular(c, rank, width)
	}
	return storedSelection{rank: rank, finite: decodeBlocks(c, rank, width)}
}

func decodeRegular(c *cursor, rank, width int) storedSelection {
	axes, open := make([]Span, rank), -1
	for axis := range axes {
		span := Span{Start: c.uint(width), Stride: c.uint(width), Count: c.limit(width), Block: c.limit(width)}
		if span.Block == unlimited { // the same as adjacent blocks without end
			span.Stride, span.Count, span.Block = 1, unlimited, 1
		}
		c.require(span.Count == 0 || span.Count == 1 || span.Stride >= span.Block, "a hyperslab's blocks overlap")
		if span.Count == unlimited {
			c.require(open < 0 && span.Block > 0, "an unlimited hyperslab is impossible")
			open = axis
		} else {
			c.require(product(span.Count, span.Stride) < maxExtent, "a hyperslab is impossibly long")
		}
		axes[axis] = span
	}
	if open >= 0 {
		return storedSelection{rank: rank, axes: axes, open: open}
	}
	return storedSelection{rank: rank, finite: regular(axes)}
}

func decodeBlocks(c *cursor, rank, width int) *Selection {
	var boxes []Box
	for n := c.uint(width); n > 0 && c.err == nil; n-- {
		box := Box{make([]int, rank), make([]int, rank)}
		for axis := range rank {
			box.Start[axis] = c.uint(width)
		}
		for axis := range rank {
			box.Count[axis] = c.uint(width) + 1 - box.Start[axis]
			c.require(box.Count[axis] > 0, "a block ends before it starts")
		}
		boxes = append(boxes, box)
	}
	if c.err != nil {
		return nil
	}
	slices.SortFunc(boxes, func(a, b Box) int { return slices.Compare(a.Start, b.Start) })
	selection, ok := union(boxes, 0)
	c.require(ok, "a selection's blocks overlap")
	return selection
}

// clip ends an unlimited selection after n positions along its open axis, which may be within a block.
func (s storedSelection) clip(n int) *Selection {
	open := s.axes[s.open]
	blocks, rest := open, open
	blocks.Count = n / open.Block
	rest.Start, rest.Count, rest.Block = open.Start+product(blocks.Count, open.Stride), 1, n%open.Block
	if open.Stride == open.Block {
		return s.with(Span{Start: open.Start, Count: 1, Block: n})
	}
	return s.with(blocks, rest)
}

// block is one block of an unlimited selection.
func (s storedSelection) block(i int) *Selection {
	open := s.axes[s.open]
	return s.with(Span{Start: open.Start + product(i, open.Stride), Count: 1, Block: open.Block})
}

// with puts finite spans in place of the open axis.
func (s storedSelection) with(spans ...Span) *Selection {
	selection, inner := &Selection{}, regular(s.axes[s.open+1:])
	for _, span := range spans {
		span.Inner = inner
		selection.add(span)
	}
	for _, span := range slices.Backward(s.axes[:s.open]) {
		span.Inner, selection = selection, &Selection{}
		selection.add(span)
	}
	return selection
}
