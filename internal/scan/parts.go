package scan

import (
	"fmt"
	"slices"

	"jobrunner/internal/flow"
)

// An extent is the frames of one part. Where the part is absent, both numbers are inferred.
type extent struct {
	first, frames int64
	absent        string // why, if it is
}

// listFrames takes the census, and makes the table by which frames are read.
func (s *nexusScan) listFrames(promised promise) error {
	extents, numbered, err := s.extents(promised.frames)
	if err != nil {
		return err
	}
	if s.sample() == nil && promised.frames == 0 { // nothing says how many frames there are
		causes := slices.CompactFunc(extents, func(a, b extent) bool { return a.absent == b.absent })
		return flow.Incomplete{Cause: fmt.Errorf("no frame can be read: %s", listOf(causes, func(e extent) string { return e.absent }))}
	}
	table, err := s.tabulate(extents, s.narrowType())
	if err == nil && table == nil {
		table, err = s.tabulate(extents, s.shape.element)
	}
	if err != nil {
		return err
	}
	held := s.census.expected
	s.census.lose(promised.frames-held, fmt.Sprintf("%s and its data hold %d", promised.words, held))
	if !numbered && s.census.present > 0 {
		return flow.Incomplete{Cause: fmt.Errorf("%s; the frames that follow cannot be numbered without it", extents[0].absent)}
	}
	s.Frames, s.shape, s.gaps = table, table.shape, table.gaps
	if sample := s.sample(); sample != nil && len(s.parts) == 1 {
		s.axes = s.frameAxes(sample.dataset())
	}
	return nil
}

// extents places the parts one after another. It reports whether the files say enough to be sure of the numbers.
func (s *nexusScan) extents(promised int64) (extents []extent, numbered bool, err error) {
	extents = make([]extent, len(s.parts))
	var perFile, held int64 // all files but the last hold equally many
	for i, part := range s.parts {
		if part.err != nil {
			if extents[i].absent, err = s.explain(part.err); err != nil {
				return nil, false, err
			}
			continue
		}
		extents[i].frames = int64(product(s.frameAxes(part.dataset())))
		if held += extents[i].frames; i < len(extents)-1 {
			perFile = max(perFile, extents[i].frames)
		}
	}
	numbered = held != promised && s.placeByImageNumbers(extents, perFile)
	if !numbered {
		numbered = placeInTurn(extents, perFile, promised)
	}
	sizeAbsent(extents, perFile, promised)
	return extents, numbered, nil
}

// placeByImageNumbers uses the number of its first image, which a Dectris detector puts in each data file.
func (s *nexusScan) placeByImageNumbers(extents []extent, perFile int64) bool {
	var base, end int64
	started := false
	for i, part := range s.parts {
		if part.err != nil {
			end++
			continue
		}
		low, ok := part.numericAttribute("image_nr_low")
		if !started {
			if base, started = int64(low)-int64(i)*perFile, true; i > 0 && perFile == 0 {
				base = 1
			}
		}
		if extents[i].first = int64(low) - base; !ok || extents[i].first < end {
			return false
		}
		end = extents[i].first + extents[i].frames
	}
	return started
}

// placeInTurn takes each absent part to be a full file.
func placeInTurn(extents []extent, perFile, promised int64) (numbered bool) {
	if last := len(extents) - 1; perFile == 0 && last > 0 && extents[last].absent == "" {
		perFile = max(promised-extents[last].frames, 0) / int64(last)
	}
	var next int64
	for i := range extents {
		e := &extents[i]
		e.first = next
		if next += e.frames; e.absent != "" {
			next += max(perFile, 1)
		}
	}
	return perFile > 0 || extents[0].absent == ""
}

// sizeAbsent shares the frames before the next part that is present, or up to the end, among the absent parts.
func sizeAbsent(extents []extent, perFile, promised int64) {
	var next int64
	present := 0 // the next part that is
	for i := range extents {
		e := &extents[i]
		for present < len(extents) && (present < i || extents[present].absent != "") {
			present++
		}
		if e.absent != "" {
			end, sharing := promised, present-i
			if present < len(extents) {
				end = extents[present].first
			} else if promised <= next {
				end = next + int64(sharing)*max(perFile, 1)
			}
			e.first, e.frames = next, max((end-next+int64(sharing)-1)/int64(sharing), 1)
			if perFile > 0 {
				e.frames = max(min(perFile, end-next-int64(sharing-1)), 1)
			}
		}
		next = e.first + e.frames
	}
}
