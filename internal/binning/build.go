package binning

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/geometry"
	"jobrunner/internal/parallel"
)

const (
	// maxEntries is 2 GiB of them: 30 for each pixel of the largest detectors.
	maxEntries      = 1 << 29
	maxPatchEntries = 1 << 22
	// A matrix of up to anyBudget bytes is built whatever the budget, so that a refusal can say just what is needed.
	anyBudget, entryBytes = 256 << 20, 4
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
	bands, err := b.buildBands(m.Norm)
	if err != nil {
		return nil, err
	}
	m.join(bands)
	m.TotalRuns(b.threads())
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

func (b *builder) threads() int {
	if b.Threads < 1 {
		return min(int(parallel.Threads()), b.bands)
	}
	return min(b.Threads, b.bands)
}

// buildBands hands the bands out to threads, each of which keeps its buffers from one band to the next.
func (b *builder) buildBands(norm []float32) ([]runs, error) {
	bands := make([]runs, b.bands)
	var next atomic.Int64
	var group errgroup.Group
	for range b.threads() {
		group.Go(func() (err error) {
			s, scratch := b.newSplitter(), new(sorter)
			for band := int(next.Add(1)) - 1; band < b.bands && err == nil; band = int(next.Add(1)) - 1 {
				bands[band], err = s.buildBand(band, scratch, norm[band*b.across*patchPixels:])
			}
			return err
		})
	}
	return bands, group.Wait()
}

func (s *splitter) buildBand(band int, scratch *sorter, norm []float32) (runs, error) {
	r := &scratch.runs
	*r = runs{r.patchLengths[:0], r.bins[:0], r.lengths[:0], r.entries[:0]}
	for column := range s.across {
		if !s.splitPatch(band, column, norm[column*patchPixels:]) || s.entries.Add(int64(len(s.shares))) > maxEntries {
			return runs{}, s.tooLarge()
		}
		if s.Memory > 0 && s.entries.Load()*entryBytes > max(s.Memory, anyBudget) {
			return runs{}, fmt.Errorf("the weights of these bins alone need more than the budget of %d bytes; raise --memory, or use fewer bins", s.Memory)
		}
		scratch.addPatch(s.shares, uint32(s.Bins))
	}
	return runs{slices.Clone(r.patchLengths), slices.Clone(r.bins), slices.Clone(r.lengths), slices.Clone(r.entries)}, nil
}
