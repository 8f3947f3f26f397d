package scan

import (
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5"
)

// A rectangle is part of a frame.
type rectangle struct{ y, x, height, width int }

func rectangleOf(piece hdf5.Piece) rectangle {
	y := len(piece.Start) - 2
	return rectangle{piece.Start[y], piece.Start[y+1], piece.Count[y], piece.Count[y+1]}
}

func area(rectangles []rectangle) (pixels int) {
	for _, r := range rectangles {
		pixels += r.height * r.width
	}
	return pixels
}

// surveyor looks up every frame of a scan without reading any.
type surveyor struct {
	*nexusScan
	table   *frameTable
	stackOf map[hdf5.ID]uint32
	// A frame whose gaps are not the table's lacks a module. The table has the smallest gaps met.
	gapsKnown, gapsShrank bool
}

// tabulate takes the census afresh. It gives no table if some frames cannot be read as this type.
func (s *nexusScan) tabulate(extents []extent, element dtype.Type) (*frameTable, error) {
	v := surveyor{nexusScan: s, stackOf: map[hdf5.ID]uint32{}}
	v.table = &frameTable{scan: s.Scan, shape: frameShape{s.shape.height, s.shape.width, element}}
	for again := true; again; again = v.gapsShrank {
		s.census, v.table.frames, v.gapsShrank = census{}, nil, false
		for i, e := range extents {
			s.census.lose(e.first-s.census.expected, fmt.Sprintf("no data file holds the images before %s", s.parts[i].name()))
			if e.absent != "" {
				s.census.lose(e.frames, e.absent)
			} else if err := v.addPart(s.parts[i].dataset(), int(e.frames)); err != nil {
				return nil, err
			}
		}
	}
	if slices.ContainsFunc(v.table.stacks, func(k *stack) bool { return k.Type() != element }) {
		return nil, nil
	}
	return v.table, v.table.prepare()
}

// narrowType is the type of a virtual dataset's sources, if it only widens their integers. Read as they are
// stored, they keep their type's maximum as the mark of a bad pixel, and can be decoded on a device.
func (s *nexusScan) narrowType() dtype.Type {
	wide := s.shape.element
	if sample := s.sample(); sample != nil && !wide.IsFloat() {
		mappings := sample.dataset().Mappings()
		for i := range mappings {
			source, err := mappings[i].Open()
			if err != nil {
				continue
			}
			if t := source.Type(); t != dtype.Invalid && !t.IsFloat() && t.Size() < wide.Size() && (t.IsUnsigned() || !wide.IsUnsigned()) {
				return t
			}
			break
		}
	}
	return wide
}

func (v *surveyor) addPart(d *hdf5.Dataset, frames int) error {
	for i := 0; i < frames; i++ {
		index := i
		if v.channel >= 0 {
			index = i*leading(d)[len(leading(d))-1] + v.channel
		}
		place, err := v.find(d, frameBox(d, index))
		if err == nil {
			v.table.frames = append(v.table.frames, place)
			v.census.add(1)
			continue
		}
		cause, err := v.explain(err)
		if err != nil {
			return fmt.Errorf("frame %d: %w", v.census.expected, err)
		}
		run := v.absentRun(d, i, frameBox(d, index))
		v.census.lose(int64(run), cause)
		i += run - 1
	}
	return nil
}

// frameBox is the frame with this row-major place on the leading axes.
func frameBox(d *hdf5.Dataset, index int) hdf5.Box {
	shape := d.Shape()
	both := make([]int, 2*len(shape))
	box := hdf5.Box{Start: both[:len(shape)], Count: both[len(shape):]}
	copy(box.Count, shape)
	for axis, length := range slices.Backward(leading(d)) {
		box.Start[axis], box.Count[axis], index = index%length, 1, index/length
	}
	return box
}

// find follows a frame to the dataset that stores it whole, and checks that all of it is there.
func (v *surveyor) find(d *hdf5.Dataset, box hdf5.Box) (framePlace, error) {
	var gaps []rectangle
	if d.Layout() == hdf5.Virtual {
		pieces, err := d.Pieces(box.Start, box.Count)
		if err != nil {
			return framePlace{}, err
		}
		if len(pieces) == 1 && v.isWholeFrame(pieces[0], d) {
			return v.find(pieces[0].Source, pieces[0].SourceBox)
		}
		if gaps, err = checkPieces(pieces); err != nil {
			return framePlace{}, err
		}
	}
	place, err := v.place(d, box)
	if err == nil && !v.hasUsualGaps(gaps) {
		err = &hdf5.UnmappedError{File: d.Source().Path(), Dataset: d.Path(), Box: box}
	}
	return place, err
}

func (v *surveyor) isWholeFrame(piece hdf5.Piece, of *hdf5.Dataset) bool {
	if piece.Err != nil || piece.Source.Type() != of.Type() && piece.Source.Type() != v.table.shape.element {
		return false
	}
	shape, frame := piece.Source.Shape(), []int{v.shape.height, v.shape.width}
	return len(shape) >= 2 && product(shape[:len(shape)-2]) <= maxFrames &&
		slices.Equal(shape[len(shape)-2:], frame) && slices.Equal(piece.SourceBox.Count[len(shape)-2:], frame)
}

// checkPieces checks the modules of one frame, and gives the gaps between them.
func checkPieces(pieces []hdf5.Piece) (gaps []rectangle, err error) {
	for _, piece := range pieces {
		switch {
		case piece.Err == nil:
			err = piece.Source.Check(piece.SourceBox.Start, piece.SourceBox.Count)
		case len(pieces) > 1 && is[*hdf5.UnmappedError](piece.Err):
			gaps = append(gaps, rectangleOf(piece))
		default:
			err = piece.Err
		}
		if err != nil {
			return nil, err
		}
	}
	return gaps, nil
}

func (v *surveyor) hasUsualGaps(gaps []rectangle) bool {
	if !v.gapsKnown || area(gaps) < area(v.table.gaps) {
		v.table.gaps, v.gapsShrank, v.gapsKnown = gaps, v.gapsKnown, true
	}
	return slices.Equal(gaps, v.table.gaps)
}

func (v *surveyor) place(d *hdf5.Dataset, box hdf5.Box) (framePlace, error) {
	number, known := v.stackOf[d.ID()]
	if !known {
		number, v.stackOf[d.ID()] = uint32(len(v.table.stacks)), uint32(len(v.table.stacks))
		v.table.stacks = append(v.table.stacks, newStack(d, v.slabRoom()/2))
	}
	place := framePlace{stack: number}
	for axis, length := range leading(d) {
		place.index = place.index*uint32(length) + uint32(box.Start[axis])
	}
	switch {
	case d.Layout() == hdf5.Virtual:
		return place, nil
	case !v.table.stacks[number].packed:
		return place, d.Check(box.Start, box.Count)
	}
	chunk, err := d.ChunkAt(box.Start)
	if chunk.FilterMask == 0 {
		place.offset, place.size = chunk.Offset, chunk.Size
	}
	return place, err
}
