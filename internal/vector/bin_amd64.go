//go:build !purego

package vector

import (
	"sync"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

// patchLines is the number of cache lines in a patch of words of 8 frames.
const patchLines = 2 * binning.PatchHeight * lanes

// sweep is what the assembler needs to add the runs of one patch to the totals of up to 8 frames.
// Frames are the vector lanes, so each frame's sums are formed in the twin's order.
//
//nolint:unused // only the assembler touches some fields
type sweep struct {
	patch
	norms  [patchPixels]float64
	window [operand.WindowTerms][lanes]float64 // of the run at hand
	sums   [operand.SumTerms][lanes]float64    // of that run, on their way to fewer than 8 frames
	used   [lanes]int64                        // all ones for each frame
	lines  [patchLines]int64                   // offsets from a patch's first pixel into the next patch

	pixels          *byte
	variances       *plane
	runBins         []uint32
	runEntries      *uint32
	entries         *uint32
	totals, windows *float64 // of the first frame, in bin 0
	frames          int64
	termBytes       int64 // from one term to the next, in totals and windows
}

var sweeps = sync.Pool{New: func() any { return new(sweep) }}

// Bin adds a band to totals of this many terms, as kernels.BinSums and kernels.BinSpread do.
func Bin(b *operand.Binning, terms int64) (done bool) {
	f, m := &b.Frames, &b.Matrix
	if !canRead(f.Element()) || f.Mask.Size > 0 || f.Flat.Size > 0 || m.Entries.Size == 0 {
		return false
	}
	add := addSums
	if terms == operand.SpreadTerms {
		add = addSpread
	} else if b.Windows.Size > 0 {
		add = addWindowed
	}
	s := sweeps.Get().(*sweep)
	defer sweeps.Put(s)
	s.entries, s.termBytes = &device.Elements[uint32](m.Entries)[0], 8*f.N

	load, norms := loaderOf(b), device.Elements[[patchPixels]float32](m.Norm)
	patchRuns, runBins, runEntries := device.Elements[uint32](m.PatchRuns), device.Elements[uint32](m.RunBin), device.Elements[uint32](m.RunEntries)
	for y := f.Y0; y < f.Y1; y += binning.PatchHeight {
		for frame := int64(0); frame < f.N; frame += lanes {
			s.aim(b, frame)
			index := y / binning.PatchHeight * ((f.Width + patchWidth - 1) / patchWidth)
			for x := int64(0); x < f.Width; x, index = x+patchWidth, index+1 {
				first, end := patchRuns[index], patchRuns[index+1]
				if first == end {
					continue
				}
				s.variances = load.load(&s.patch, frame, s.frames, y, x)
				s.runBins, s.runEntries = runBins[first:end], &runEntries[first]
				s.pixels = &f.Data.Bytes()[frame*f.Stride+((y-f.Y0)*f.Width+x)*int64(f.Element().Size())]
				widenNorms(&s.norms, &norms[index])
				add(s)
			}
		}
	}
	return true
}

// aim gives the lanes to the frames from first on.
func (s *sweep) aim(b *operand.Binning, first int64) {
	s.frames, s.used = min(lanes, b.Frames.N-first), [lanes]int64{}
	for lane := range s.frames {
		s.used[lane] = -1
	}
	f, size := &b.Frames, int64(b.Frames.Element().Size())
	for i := range int64(patchLines) {
		frame, row, half := min(i/(patchLines/lanes), s.frames-1), i/2%binning.PatchHeight, i%2
		s.lines[i] = frame*f.Stride + (row*f.Width+patchWidth+(half+1)*patchWidth/2)*size - 1
	}
	s.totals = &device.Elements[float64](b.Totals)[first]
	if b.Windows.Size > 0 {
		s.windows = &device.Elements[float64](b.Windows)[first]
	}
}

//go:noescape
func widenNorms(to *[patchPixels]float64, from *[patchPixels]float32)

//go:noescape
func addSums(s *sweep)

//go:noescape
func addWindowed(s *sweep)

//go:noescape
func addSpread(s *sweep)
