package raster

import (
	"errors"
	"sort"
)

// Part is an array of frames with a header of its own, one of several that a file may hold in a row.
type Part struct {
	Array
	HeaderOffset, HeaderSize int64
	Data                     Block
	BigEndian                bool
	// Unpack, if set, stands in for Source.Unpack of Data.
	Unpack func(dst []byte, from int64) error

	first int // the number of its first frame in the file
}

// Stack gives most of Image for a file that is a row of parts.
type Stack struct {
	Source   *Source
	parts    []Part
	contents Contents
}

// ReadStack reads parts until the file ends. next gives the part whose header starts at offset,
// or nil if only a trailer is left.
func ReadStack(src *Source, offset int64, next func(offset int64) (*Part, error)) (*Stack, error) {
	stack := &Stack{Source: src}
	var cut error
	frames := 0
	for offset < src.Size() {
		part, err := next(offset)
		if err == nil && part != nil {
			err = src.Need(part.Data.Offset, part.Data.Stored)
		}
		if errors.Is(err, ErrCutShort) && frames > 0 {
			cut = err
			break
		}
		if err != nil {
			return nil, err
		}
		if part == nil {
			break
		}
		part.first = frames
		frames += part.Frames
		stack.parts = append(stack.parts, *part)
		offset = part.Data.Offset + part.Data.Stored
	}
	if frames == 0 {
		return nil, src.Need(src.Size(), 1)
	}
	stack.contents = Sequence(frames, cut)
	return stack, nil
}

// Contents counts the frames of all parts.
func (s *Stack) Contents() Contents { return s.contents }

func (s *Stack) part(frame int) *Part {
	return &s.parts[sort.Search(len(s.parts), func(i int) bool { return s.parts[i].first > frame })-1]
}

// Layout is that of the frame's part.
func (s *Stack) Layout(frame int) Layout { return s.part(frame).Frame }

// HeaderText is the header of the frame's part as stored.
func (s *Stack) HeaderText(frame int) (string, error) {
	part := s.part(frame)
	text, err := s.Source.Bytes(part.HeaderOffset, part.HeaderSize)
	return string(text), err
}

// ReadRows is as in Image.
func (s *Stack) ReadRows(frame, y0, _ int, dst []byte) error {
	part := s.part(frame)
	size := part.Frame.Type.Size()
	from := part.Index(frame-part.first, y0) * int64(size)
	if part.Unpack != nil {
		return part.Unpack(dst, from)
	}
	if err := s.Source.Unpack(dst, part.Data, from); err != nil {
		return err
	}
	if part.BigEndian {
		Swap(dst, size)
	}
	return nil
}

// Store says how the part's pixels lie in the file, and checks that they can fit there.
func (p *Part) Store(offset, stored int64, codec *Codec) error {
	p.Data = Block{Offset: offset, Stored: stored, Size: p.Bytes(), Codec: codec}
	if codec != nil {
		p.Frame.Compression, p.Frame.BandRows = codec.Name, p.Frame.Height
		return CheckExpansion(p.Bytes(), stored)
	}
	if stored < p.Bytes() {
		return Damaged(p.HeaderOffset, "the header gives %d bytes to pixels that take %d", stored, p.Bytes())
	}
	return nil
}
