package hdf5

import (
	"fmt"
	"slices"
)

// Piece is a box of a virtual dataset and where its elements come from.
type Piece struct {
	Box
	Source    *Dataset // which may be virtual too, and of another type
	SourceBox Box      // the same elements in the same order; its shape differs only by axes of length 1

	// Err tells why there is no Source: an UnmappedError for a gap, an UnwrittenError for a source that is
	// shorter than its mapping, or the error of opening it, such as a MissingFileError.
	Err error
}

// Pieces cuts a box into pieces that cover it, in the order of their mappings and then the gaps.
// Where two overlap, the later counts. A dataset that is not virtual is its own one piece.
func (d *Dataset) Pieces(start, count []int) ([]Piece, error) {
	box := Box{start, count}
	if err := d.contains(box); err != nil || box.Len() == 0 {
		return nil, err
	}
	v, ok := d.storage.(*virtual)
	if !ok {
		return []Piece{{Box: box.clone(), Source: d, SourceBox: box.clone()}}, nil
	}
	c := cutter{request: box}
	for _, i := range v.near(box) {
		c.cut(d, &v.mappings[i])
	}
	if c.exhausted() {
		return nil, d.source.unsupported("%v elements of %s at once: they fall into more than %d pieces", count, d.path, maxPieces)
	}
	covered := make([]Box, len(c.pieces))
	for i, piece := range c.pieces {
		covered[i] = piece.Box
	}
	for _, gap := range uncovered(box, covered) {
		c.pieces = append(c.pieces, Piece{Box: gap, Err: &UnmappedError{d.source.path, d.path, gap}})
	}
	return c.pieces, nil
}

// cutter walks the two selections of a mapping in step, to find the largest boxes that correspond.
type cutter struct {
	request Box
	pieces  []Piece
	steps   int
	piece   Piece // under construction
}

// side is a place in one of the two selections.
type side struct {
	*Selection
	axis, element int
}

func (c *cutter) exhausted() bool { return len(c.pieces) > maxPieces || c.steps > 8*maxPieces }

func (c *cutter) cut(d *Dataset, m *Mapping) {
	source, err := m.Open()
	var selection *Selection
	if err == nil {
		selection, err = m.selectionIn(source, d)
	}
	if err == nil {
		c.piece = Piece{Box: c.request.clone(), Source: source, SourceBox: whole(source.shape).clone()}
	} else { // pairing the target with itself gives its boxes
		c.piece, selection = Piece{Box: c.request.clone(), SourceBox: c.request.clone(), Err: err}, m.Target
	}
	c.pair(side{Selection: m.Target}, side{Selection: selection}, m.Target.Len())
}

// selectionIn gives the source selection, checked against the dataset that was found.
func (m *Mapping) selectionIn(source, d *Dataset) (*Selection, error) {
	selection := m.Source
	if selection == nil {
		selection = selectAll(lengthened(source.shape, m.Target))
	} else if m.sourceRank != len(source.shape) {
		return nil, fmt.Errorf("%s expects %d axes in %s, which has shape %v", d, m.sourceRank, source, source.shape)
	}
	if selection.Len() != m.Target.Len() {
		return nil, fmt.Errorf("%s expects %d elements from %s (shape %v), but gets %d", d, m.Target.Len(), source, source.shape, selection.Len())
	}
	return selection, nil
}

// lengthened is the shape that a source would have had if its scan had run to the end. The file does not record that,
// so it is inferred only if the target is made of slices of the source's size.
func lengthened(shape []int, target *Selection) []int {
	if len(shape) == 0 || product(shape...) >= target.Len() {
		return shape
	}
	slice := product(shape[1:]...)
	for level := target; level != nil; level = level.Spans[0].Inner {
		if level.Spans[0].Inner.Len() == slice {
			return slices.Concat([]int{target.Len() / slice}, shape[1:])
		}
	}
	return shape
}

// pair emits the requested parts of the next n elements of both sides.
func (c *cutter) pair(target, source side, n int) {
	if target.Selection == nil && source.Selection == nil {
		c.emit()
		return
	}
	if target.Selection != nil {
		first := max(target.element, target.before(c.request.Start[target.axis]))
		n = min(target.element+n, target.before(c.request.end(target.axis))) - first
		source.element += first - target.element
		target.element = first
	}
	for n > 0 && !c.exhausted() {
		c.steps++
		done := c.step(target, source, n)
		target.element, source.element, n = target.element+done, source.element+done, n-done
	}
}

// step pairs the two leading axes if their positions hold equally many elements. Otherwise it fixes
// one position on the side where they hold more. It returns the number of elements dealt with.
func (c *cutter) step(target, source side, n int) int {
	t, s := target.locate(target.element), source.locate(source.element)
	switch {
	case t.weight == s.weight && t.within == 0 && s.within == 0 && n >= t.weight:
		count := min(t.adjacent, s.adjacent, n/t.weight)
		if c.piece.Source != nil && s.position < c.piece.Source.shape[source.axis] {
			count = min(count, c.piece.Source.shape[source.axis]-s.position)
		}
		c.pair(target.enter(c.piece.Box, t, count), source.enter(c.piece.SourceBox, s, count), t.weight)
		return count * t.weight
	case t.weight >= s.weight:
		n = min(n, t.weight-t.within)
		c.pair(target.enter(c.piece.Box, t, 1), source, n)
	default:
		n = min(n, s.weight-s.within)
		c.pair(target, source.enter(c.piece.SourceBox, s, 1), n)
	}
	return n
}

// enter sets the box along this side's axis, and moves on to the next axis.
func (s side) enter(box Box, at spot, count int) side {
	box.Start[s.axis], box.Count[s.axis] = at.position, count
	return side{at.inner, s.axis + 1, at.within}
}

func (c *cutter) emit() {
	piece := Piece{Box: c.piece.clone(), Err: c.piece.Err}
	if source := c.piece.Source; source != nil {
		if c.piece.SourceBox.fits(source.shape) {
			piece.Source, piece.SourceBox = source, c.piece.SourceBox.clone()
		} else {
			piece.Err = source.unwrittenAt(c.piece.SourceBox.Start)
		}
	}
	c.pieces = append(c.pieces, piece)
}
