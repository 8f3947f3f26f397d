package binning

import "slices"

// runs is the part of a matrix for some patches, with lengths in place of offsets.
type runs struct {
	patchLengths, bins, lengths, entries []uint32
}

// sorter gathers shares into runs.
type sorter struct {
	runs
	// places has a value for each bin in the least rectangle of bins that holds a patch.
	places []uint32
}

// addPatch is a counting sort, which keeps the pixels of each bin in order.
func (s *sorter) addPatch(shares []share, radialBins uint32) {
	if len(shares) == 0 {
		s.patchLengths = append(s.patchLengths, 0)
		return
	}
	left, right, bottom, top := shares[0].radial, shares[0].radial, shares[0].azimuth, shares[0].azimuth
	for _, sh := range shares {
		left, right, bottom, top = min(left, sh.radial), max(right, sh.radial), min(bottom, sh.azimuth), max(top, sh.azimuth)
	}
	width := right - left + 1
	s.places = append(s.places[:0], make([]uint32, width*(top-bottom+1))...)
	places := s.places
	for _, sh := range shares {
		places[(sh.azimuth-bottom)*width+sh.radial-left]++
	}
	earlierRuns, end := len(s.bins), uint32(len(s.entries))
	for i, count := range places {
		if count > 0 {
			s.bins = append(s.bins, (bottom+uint32(i)/width)*radialBins+left+uint32(i)%width)
			s.lengths = append(s.lengths, count)
			places[i], end = end, end+count
		}
	}
	s.patchLengths = append(s.patchLengths, uint32(len(s.bins)-earlierRuns))
	entries := slices.Grow(s.entries, len(shares))[:end]
	for _, sh := range shares {
		place := &places[(sh.azimuth-bottom)*width+sh.radial-left]
		entries[*place] = sh.entry
		*place++
	}
	s.entries = entries
}

// join puts the bands together in order.
func (m *Matrix) join(bands []runs) {
	gather := func(start []uint32, part func(runs) []uint32) []uint32 {
		parts := [][]uint32{start}
		for _, band := range bands {
			parts = append(parts, part(band))
		}
		return slices.Concat(parts...)
	}
	m.PatchRuns = accumulate(gather([]uint32{0}, func(r runs) []uint32 { return r.patchLengths }))
	m.RunEntries = accumulate(gather([]uint32{0}, func(r runs) []uint32 { return r.lengths }))
	m.RunBin = gather(nil, func(r runs) []uint32 { return r.bins })
	m.Entries = gather(nil, func(r runs) []uint32 { return r.entries })
}

// accumulate turns lengths into offsets, in place.
func accumulate(values []uint32) []uint32 {
	for i := 1; i < len(values); i++ {
		values[i] += values[i-1]
	}
	return values
}
