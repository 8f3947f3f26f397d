package binning

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"jobrunner/internal/geometry"
)

const (
	// maxEntries is 2 GiB of them: 30 for each pixel of the largest detectors.
	maxEntries      = 1 << 29
	maxPatchEntries = 1 << 22
	// sampleStep is the distance, down and across, between the patches that foretell the matrix's size.
	sampleStep = 16
)

// builder holds what the threads of Build share.
type builder struct {
	*pixels
	radial  axis
	azimuth circle
	// cake is set if there are azimuthal bins, and azimuthal if there are bins or a sector.
	cake, azimuthal bool
	entries         atomic.Int64
}

// Build computes the matrix. It is the same on every machine and for any number of threads.
func Build(g geometry.Geometry, o Options) (*Matrix, error) {
	p, err := newPixels(g, o)
	if err != nil {
		return nil, err
	}
	if err := o.checkBins(); err != nil {
		return nil, err
	}
	b := &builder{pixels: p, cake: o.AzimuthBins > 0, azimuthal: o.AzimuthBins > 0 || o.AzimuthRange != nil}
	m := &Matrix{Height: o.Height, Width: o.Width}
	if err := b.layOutAxes(m); err != nil {
		return nil, err
	}
	if b.foreseenEntries() > maxEntries {
		return nil, b.tooLarge()
	}
	m.Norm = make([]float32, p.bands*p.across*patchPixels)
	bands := make([]runs, p.bands)
	err = p.eachBand(func() func(int) error {
		s, scratch := b.newSplitter(), new(sorter)
		return func(band int) (err error) {
			bands[band], err = s.buildBand(band, scratch, m.Norm[band*p.across*patchPixels:])
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	m.join(bands)
	return m, nil
}

func (b *builder) layOutAxes(m *Matrix) (err error) {
	if b.azimuth, m.Azimuth, err = azimuthAxis(b.AzimuthRange, b.AzimuthBins); err != nil {
		return err
	}
	var limits [2]float64
	if b.Range != nil {
		limits = *b.Range
	} else if limits, err = b.defaultRange(); err != nil {
		return err
	}
	b.radial, m.Radial, err = radialAxis(limits, b.Bins, b.Log)
	return err
}

func (b *builder) newSplitter() *splitter {
	return &splitter{builder: b, window: b.grid.NewWindow()}
}

// foreseenEntries splits a few patches and keeps nothing, so that an absurd request is refused before it takes memory.
func (b *builder) foreseenEntries() int {
	s, norm := b.newSplitter(), make([]float32, patchPixels)
	entries, patches := 0, 0
	for band := 0; band < b.bands; band += sampleStep {
		for column := band / sampleStep % min(sampleStep, b.across); column < b.across; column += sampleStep {
			if !s.splitPatch(band, column, norm) {
				return math.MaxInt
			}
			entries, patches = entries+len(s.shares), patches+1
		}
	}
	return entries / patches * b.bands * b.across
}

func (b *builder) tooLarge() error {
	return fmt.Errorf("%d × %d bins are so much finer than the pixels that splitting them would take too much memory: "+
		"ask for fewer bins, a wider range, or split %q", b.Bins, max(b.AzimuthBins, 1), SplitNone)
}

// runs is the part of a matrix for some patches, with lengths in place of offsets.
type runs struct {
	patchLengths, bins, lengths, entries []uint32
}

func (s *splitter) buildBand(band int, scratch *sorter, norm []float32) (runs, error) {
	r := &scratch.runs
	*r = runs{r.patchLengths[:0], r.bins[:0], r.lengths[:0], r.entries[:0]}
	for column := range s.across {
		if !s.splitPatch(band, column, norm[column*patchPixels:]) || s.entries.Add(int64(len(s.shares))) > maxEntries {
			return runs{}, s.tooLarge()
		}
		scratch.addPatch(s.shares, uint32(s.Bins))
	}
	return runs{slices.Clone(r.patchLengths), slices.Clone(r.bins), slices.Clone(r.lengths), slices.Clone(r.entries)}, nil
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
