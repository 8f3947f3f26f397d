package h5write

import "jobrunner/internal/dtype"

// Virtual describes a dataset that is pieced together from others.
type Virtual struct {
	Type    dtype.Type
	Shape   []int
	Fill    []byte // the element that stands where no source does; nil for zero
	Sources []Source
}

// Source places a whole dataset in a box of a virtual dataset.
type Source struct {
	File         string // "." for the same file
	Dataset      string
	Start, Shape []int // of the box
}

// Virtual adds a virtual dataset.
func (g *Group) Virtual(at string, spec Virtual) *Object {
	const mappingVersion, layoutVersion, virtual = uint8(0), 4, 3
	dataset := g.newDataset(at)
	if spec.Fill != nil && len(spec.Fill) != spec.Type.Size() {
		g.out.failf("%s: a fill value of %d bytes is no %v", at, len(spec.Fill), spec.Type)
	}
	mappings := pack(mappingVersion, uint64(len(spec.Sources)))
	for _, source := range spec.Sources {
		if !source.fits(spec.Shape) {
			g.out.failf("%s: a box of shape %v at %v does not fit the shape %v", at, source.Shape, source.Start, spec.Shape)
			return dataset
		}
		mappings = append(mappings, source.encode()...)
	}
	dataset.describe(numberType(spec.Type), dataspace(spec.Shape, false), spec.Fill)
	dataset.add(layoutMessage, []byte{layoutVersion, virtual}, g.out.heap.put(g.out, withChecksum(mappings)))
	return dataset
}

func (s Source) fits(shape []int) bool {
	if len(s.Start) != len(shape) || len(s.Shape) != len(shape) {
		return false
	}
	for axis, n := range shape {
		if s.Start[axis] < 0 || s.Shape[axis] < 1 || s.Start[axis]+s.Shape[axis] > n {
			return false
		}
	}
	return true
}

// encode gives the names, then two selections: each a kind, a version, a reserved word and the length of the rest.
func (s Source) encode() []byte {
	const hyperslab, everything, version, blocks = 2, 3, 1, uint32(1)
	first, last := sized[uint32](s.Start), sized[uint32](s.Shape)
	for axis := range last {
		last[axis] += first[axis] - 1
	}
	box := pack(uint32(len(first)), blocks, first, last)
	return pack(s.File+"\x00", s.Dataset+"\x00",
		[]uint32{everything, version, 0, 0}, []uint32{hyperslab, version, 0, uint32(len(box))}, box)
}
