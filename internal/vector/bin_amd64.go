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

// batchEntries is the most that are decoded at once. It is more than any run has, and than most patches.
const batchEntries = 1024

// batch is entries of the matrix in the form that the sums take, with room for the excess of a last vector.
//
//nolint:unused // only the assembler touches it
type batch struct {
	weights, squares [batchEntries + 16]float64
	offsets          [batchEntries + 16]uint32 // of each pixel in a plane
}

// sweep is what the assembler needs to add the runs of one patch to the totals of up to 8 frames.
// Frames are the vector lanes, so each frame's sums are formed in the twin's order.
//
//nolint:unused // only the assembler touches some fields
type sweep struct {
	patch
	lone   lonePatch
	batch  batch
	window [operand.WindowTerms][lanes]float64 // of the run at hand
	sums   [operand.SumTerms][lanes]float64    // of that run, on their way to fewer than 8 frames
	used   [lanes]int64                        // all ones for each frame
	lines  [patchLines]int64                   // offsets from a patch's first pixel into the next patch

	runBins, runEntries, entries []uint32
	runTotals                    []binning.RunTotal
	run, endRun                  int64 // those that are still to be added
	norms                        *[patchPixels]float32
	pixels                       *byte
	variances                    *plane
	totals, windows              *float64 // of the first frame, in bin 0
	frames                       int64
	termBytes                    int64 // from one term to the next, in totals and windows
}

var sweeps = sync.Pool{New: func() any { return new(sweep) }}

// Bin adds a band to totals of this many terms, as kernels.BinSums and kernels.BinSpread do.
func Bin(b *operand.Binning, terms int64) (done bool) {
	f, m := &b.Frames, &b.Matrix
	if !canRead(f.Element()) || f.Mask.Size > 0 || f.Flat.Size > 0 || m.Entries.Size == 0 {
		return false
	}
	add, plain := addSums, terms == operand.SumTerms && b.Windows.Size == 0
	if terms == operand.SpreadTerms {
		add = addSpread
	} else if b.Windows.Size > 0 {
		add = addWindowed
	}
	s := sweeps.Get().(*sweep)
	defer sweeps.Put(s)
	s.runBins, s.runEntries, s.entries = device.Elements[uint32](m.RunBin), device.Elements[uint32](m.RunEntries), device.Elements[uint32](m.Entries)
	s.runTotals, s.termBytes = device.Elements[binning.RunTotal](m.RunTotals), 8*f.N

	load, norms, patchRuns := loaderOf(b), device.Elements[[patchPixels]float32](m.Norm), device.Elements[uint32](m.PatchRuns)
	for y := f.Y0; y < f.Y1; y += binning.PatchHeight {
		for frame := int64(0); frame < f.N; frame += s.frames {
			lone := plain && f.N-frame <= loneFrames
			if s.frames = min(lanes, f.N-frame); lone {
				s.frames = 1
			}
			s.aim(b, frame)
			index := y / binning.PatchHeight * ((f.Width + patchWidth - 1) / patchWidth)
			for x := int64(0); x < f.Width; x, index = x+patchWidth, index+1 {
				if s.run, s.endRun = int64(patchRuns[index]), int64(patchRuns[index+1]); lone && s.run < s.endRun {
					s.addLone(&load, frame, y, x)
				}
				if s.run == s.endRun {
					continue
				}
				s.variances, s.norms = load.load(&s.patch, frame, s.frames, y, x), &norms[index]
				s.pixels = &load.stored[frame*f.Stride+((y-f.Y0)*f.Width+x)*load.size]
				add(s)
			}
		}
	}
	return true
}

// aim gives the lanes to s.frames frames from first on.
func (s *sweep) aim(b *operand.Binning, first int64) {
	s.used = [lanes]int64{}
	for lane := range s.frames {
		s.used[lane] = -1
	}
	const frameLines = patchLines / lanes
	f, size := &b.Frames, int64(b.Frames.Element().Size())
	for i := range s.frames * frameLines {
		frame, row, half := i/frameLines, i/2%binning.PatchHeight, i%2
		s.lines[i] = frame*f.Stride + (row*f.Width+patchWidth+(half+1)*patchWidth/2)*size - 1
	}
	for filled := s.frames * frameLines; filled < patchLines; filled *= 2 {
		copy(s.lines[filled:], s.lines[:filled])
	}
	s.totals = &device.Elements[float64](b.Totals)[first]
	if b.Windows.Size > 0 {
		s.windows = &device.Elements[float64](b.Windows)[first]
	}
}

// addSums first takes the pixels to be valid, so that the frames share the norm and count that the matrix has ready.
// If one is not, a signal comes out as NaN, and the rest of the batch is summed with care.
func addSums(s *sweep) {
	for end := s.endRun; s.run < end; {
		first := s.runEntries[s.run]
		for s.endRun = end; s.runEntries[s.endRun]-first > batchEntries; {
			s.endRun = (s.run + s.endRun + 1) / 2
		}
		if entries := s.entries[first:s.runEntries[s.endRun]]; hasAVX512() {
			decodeEntries512(&s.batch, entries)
			addHopefully512(s)
		} else {
			decodeEntries(&s.batch, entries)
			addHopefully(s)
		}
		if s.run < s.endRun {
			addCarefully(s)
			s.run = s.endRun
		}
	}
}

//go:noescape
func decodeEntries(to *batch, entries []uint32)

//go:noescape
func decodeEntries512(to *batch, entries []uint32)

// addHopefully moves s.run on, up to the first run that has a pixel which is not valid.
//
//go:noescape
func addHopefully(s *sweep)

//go:noescape
func addHopefully512(s *sweep)

//go:noescape
func addCarefully(s *sweep)

//go:noescape
func addWindowed(s *sweep)

//go:noescape
func addSpread(s *sweep)
