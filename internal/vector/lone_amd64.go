//go:build !purego

package vector

import (
	"jobrunner/internal/binning"
	"jobrunner/internal/dtype"
)

// loneFrames is the most that are faster one by one than side by side.
const loneFrames = 2

// lonePatch is the pixels of one patch of one frame. A value that is not valid is NaN.
type lonePatch struct {
	values, variances, given [patchPixels]float64
	floor                    float64
	floored                  bool // each variance is its value, or floor if that is more
}

// addLone adds the patch of a frame that has the lanes to itself, four runs at a time. It leaves to addSums the runs from the first
// group that meets an invalid pixel, and the matrix's last patches, where reading on beyond a run would leave the entries.
func (s *sweep) addLone(l *loader, frame, y, x int64) {
	if last := s.endRun + vectorLanes; last >= int64(len(s.runEntries)) || int(s.runEntries[last])+patchPixels > len(s.entries) {
		return
	}
	s.loadLone(l, frame, y, x)
	addFourRuns(s)
}

func (s *sweep) loadLone(l *loader, frame, y, x int64) {
	p, first := &s.lone, (y-l.Y0)*l.Width+x
	p.floor, p.floored = l.floor, l.Variance.Size == 0 && l.Dark.Size == 0
	stored, rowBytes := l.stored[frame*l.Stride+first*l.size:], l.Width*l.size
	if p.floored && !l.screened && (binning.PatchHeight-1)*rowBytes+patchWidth*l.size <= int64(len(stored)) {
		loadWords(&p.values, &stored[0], rowBytes, l.Element(), &l.rule)
		return
	}
	c := corrections{valid: l.Valid, floor: l.floor}
	if l.Variance.Size > 0 {
		copyRows(dtype.Bytes(p.given[:]), l.Variance.Bytes()[frame*l.Stride+8*first:], 8*patchWidth, 8*l.Width)
		c.variances = &p.given[0]
	}
	if l.Dark.Size > 0 {
		l.loadDark(&s.patch, y, x)
		c.dark = &s.dark[0]
	}
	copyRows(s.edge[0][:patchPixels*l.size], stored, patchWidth*l.size, rowBytes)
	widen(p.values[:], l.Element(), &s.edge[0][0])
	correct(p.values[:], &p.variances[0], &c)
}

// loadWords is transposeWords for a whole patch of one frame.
//
//go:noescape
func loadWords(to *[patchPixels]float64, stored *byte, rowBytes int64, element dtype.Type, rule *wordRule)

// addFourRuns moves s.run on, past the runs that it has added.
//
//go:noescape
func addFourRuns(s *sweep)
