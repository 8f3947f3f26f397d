//go:build !purego

package vector

import (
	"math"

	"jobrunner/internal/binning"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

const (
	patchWidth  = binning.PatchWidth
	patchPixels = patchWidth * binning.PatchHeight
	lanes       = 8 // frames summed at once
	vectorLanes = 4 // frames in a register
)

// plane has a value for each pixel of a patch, with the frames side by side.
type plane [patchPixels][lanes]float64

// patch is the pixels of one patch of some frames. A value that is not valid is NaN.
type patch struct {
	values, variances plane
	dark              [patchPixels]float32
	edge              [vectorLanes][patchPixels * 8]byte // stored pixels, for a patch that overhangs their memory
}

// loader fills patches from one band of frames.
type loader struct {
	*operand.Frames
	rule  wordRule
	floor float64
	// fetchNext brings the next patch into the cache, which sweeps with windows do as they sum.
	fetchNext bool
	// screened is set if values must be compared with finite, the valid range without the infinities.
	screened bool
	finite   operand.Range
}

func loaderOf(b *operand.Binning) loader {
	f := &b.Frames
	l := loader{Frames: f, rule: wordRuleOf(f.Valid, f.Element()), floor: b.Floor, fetchNext: b.Windows.Size == 0}
	l.screened = f.Element().IsFloat() || l.rule.hasBlank != 0
	l.finite = operand.Range{Lo: max(f.Valid.Lo, -math.MaxFloat64), Hi: min(f.Valid.Hi, math.MaxFloat64), Blank: f.Valid.Blank}
	return l
}

// load fills p with n frames from frame on, and returns their variances: for most counts, the values themselves.
func (l *loader) load(p *patch, frame, n, y, x int64) (variances *plane) {
	l.transpose(p, &p.values, l.Data.Bytes(), frame, n, y, x)
	if l.screened {
		screen(&p.values, &l.finite)
	}
	variances = &p.variances
	switch {
	case l.Variance.Size > 0:
		l.transpose(p, variances, l.Variance.Bytes(), frame, n, y, x)
	case l.Whole() && float64(l.rule.lo) >= l.floor:
		variances = &p.values
	default:
		raise(variances, &p.values, l.floor)
	}
	if l.Dark.Size > 0 {
		copyRows(dtype.Bytes(p.dark[:]), l.Dark.Bytes()[4*(y*l.Width+x):], 4*patchWidth, 4*l.Width)
		subtract(&p.values, &p.dark)
	}
	return variances
}

// transpose takes whole rows of a patch even at the right edge, where the matrix has no entries for the excess.
func (l *loader) transpose(p *patch, to *plane, stored []byte, frame, n, y, x int64) {
	element, size := l.Element(), int64(l.Element().Size())
	rows, start := min(binning.PatchHeight, l.Y1-y), ((y-l.Y0)*l.Width+x)*size
	for lane := int64(0); lane < n; lane += vectorLanes {
		from := source{rows: rows, rowBytes: l.Width * size, fetchNext: l.fetchNext}
		overhangs := (frame+min(lane+vectorLanes, n)-1)*l.Stride+start+(rows-1)*from.rowBytes+patchWidth*size > int64(len(stored))
		for i := range from.frames {
			pixels := stored[(frame+min(lane+int64(i), n-1))*l.Stride+start:] // spare lanes repeat the last frame
			if overhangs {
				copyRows(p.edge[i][:rows*patchWidth*size], pixels, patchWidth*size, l.Width*size)
				pixels, from.rowBytes = p.edge[i][:], patchWidth*size
			}
			from.frames[i] = &pixels[0]
		}
		if element.IsFloat() {
			transposeReals(&to[0][lane], &from, element)
		} else {
			transposeWords(&to[0][lane], &from, element, &l.rule)
		}
	}
}

// copyRows packs the starts of src's rows together, until dst is full or src ends.
func copyRows(dst, src []byte, dstRow, srcRow int64) {
	for to, from := int64(0), int64(0); to < int64(len(dst)) && from < int64(len(src)); to, from = to+dstRow, from+srcRow {
		copy(dst[to:to+dstRow], src[from:])
	}
}

// source is where a patch starts in each frame of a register.
type source struct {
	frames         [vectorLanes]*byte
	rows, rowBytes int64
	fetchNext      bool
}

// transposeWords gives NaN for a rank beyond the rule's span. It does not look for a blank.
//
//go:noescape
func transposeWords(to *float64, from *source, element dtype.Type, rule *wordRule)

//go:noescape
func transposeReals(to *float64, from *source, element dtype.Type)

// screen replaces the values outside a range with NaN.
//
//go:noescape
func screen(values *plane, valid *operand.Range)

// raise sets each variance to its value, or to floor if that is not less.
//
//go:noescape
func raise(variances, values *plane, floor float64)

// subtract gives NaN where the dark is not finite.
//
//go:noescape
func subtract(values *plane, dark *[patchPixels]float32)
