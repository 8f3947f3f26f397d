package hdf5

import (
	"cmp"
	"slices"
	"sort"

	"jobrunner/internal/dtype"
)

// virtual is a dataset's mappings, indexed along the first axis so that finding one frame's takes no scan of them all.
type virtual struct {
	mappings []Mapping
	byStart  []extent
}

// extent is where a mapping lies along the first axis.
type extent struct {
	mapping, start, end int
	furthest            int // the greatest end of this and all earlier extents
}

func (d *Dataset) useMappings(c *cursor) {
	list := &cursor{source: d.source, what: "virtual dataset mappings", offset: c.offset}
	var stored []storedMapping
	if pointer := *c; pointer.address() != undefined || pointer.err != nil {
		list.data = []byte(globalHeap{}.object(c))
		stored = decodeMappings(list, len(d.shape))
	}
	if c.adopt(cmp.Or(list.err, d.checkNesting())); c.err != nil {
		return
	}
	mappings, err := resolveMappings(d, stored)
	c.adopt(err)
	d.storage = newVirtual(mappings)
}

func newVirtual(mappings []Mapping) *virtual {
	v := &virtual{mappings, make([]extent, len(mappings))}
	for i, m := range mappings {
		v.byStart[i] = extent{mapping: i, end: 1}
		if m.Target != nil {
			spans := m.Target.Spans
			v.byStart[i].start, v.byStart[i].end = spans[0].Start, spans[len(spans)-1].end()
		}
	}
	slices.SortFunc(v.byStart, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	furthest := 0
	for i := range v.byStart {
		furthest = max(furthest, v.byStart[i].end)
		v.byStart[i].furthest = furthest
	}
	return v
}

// near lists, in their stored order, the mappings that overlap a box along the first axis.
func (v *virtual) near(box Box) []int {
	start, end := 0, 1
	if len(box.Start) > 0 {
		start, end = box.Start[0], box.end(0)
	}
	var found []int
	i := sort.Search(len(v.byStart), func(i int) bool { return v.byStart[i].furthest > start })
	for ; i < len(v.byStart) && v.byStart[i].start < end; i++ {
		if v.byStart[i].end > start {
			found = append(found, v.byStart[i].mapping)
		}
	}
	slices.Sort(found)
	return found
}

// Mappings lists a virtual dataset's mappings, the unlimited ones made finite by the sources that existed
// when it was opened. Pieces applies them.
func (d *Dataset) Mappings() []Mapping {
	if v, ok := d.storage.(*virtual); ok {
		return v.mappings
	}
	return nil
}

func (v *virtual) read(d *Dataset, dst grid) error {
	pieces, err := d.Pieces(dst.Start, dst.Count)
	if err != nil {
		return err
	}
	fillValue := d.FillValue()
	if fillValue == nil {
		fillValue = d.fillValue
	}
	for _, piece := range pieces {
		switch {
		case piece.Err == nil:
			err = d.readPiece(piece, dst)
		case !d.filling.covers(piece.Err):
			err = piece.Err
		case dst.data != nil:
			dst.fill(piece.Box, fillValue)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f Fill) covers(err error) bool {
	return f&FillUnwritten != 0 && is[*UnwrittenError](err) ||
		f&FillUnmapped != 0 && is[*UnmappedError](err) ||
		f&FillMissing != 0 && isAbsent(err)
}

func (d *Dataset) readPiece(piece Piece, dst grid) error {
	source := piece.Source.Filling(d.filling)
	from, to := source.datatype, d.datatype
	bothNumbers := from.element != dtype.Invalid && to.element != dtype.Invalid
	if !bothNumbers && (from != to || to.variable) {
		return d.source.unsupported("%s: it is of type %s and takes %s elements from %s", d.path, to, from, source)
	}
	if dst.data == nil {
		return source.read(piece.SourceBox, nil)
	}
	if direct := dst.slice(piece.Box); direct != nil && from.element == to.element {
		return source.read(piece.SourceBox, direct)
	}
	values := make([]byte, piece.Len()*from.width())
	if err := source.read(piece.SourceBox, values); err != nil {
		return err
	}
	if from.element != to.element {
		converted := make([]byte, piece.Len()*to.width())
		convertNumbers(converted, to.element, values, from.element)
		values = converted
	}
	dst.copyFrom(grid{piece.Box, values, dst.width}, piece.Box)
	return nil
}
