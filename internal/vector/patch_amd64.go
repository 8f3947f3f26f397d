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
	edge              [lanes][patchPixels * 8]byte // stored pixels, for a patch that overhangs their memory
}

// loader fills patches from one band of frames.
type loader struct {
	*operand.Frames
	stored []byte
	size   int64 // of an element
	rule   wordRule
	floor  float64
	// fetchNext brings the next patch into the cache, which sweeps with windows do as they sum.
	fetchNext bool
	// screened is set if values must be compared with finite, the valid range without the infinities.
	screened bool
	finite   operand.Range
}

func loaderOf(b *operand.Binning) loader {
	f := &b.Frames
	l := loader{Frames: f, stored: f.Data.Bytes(), size: int64(f.Element().Size()), rule: wordRuleOf(f.Valid, f.Element()), floor: b.Floor, fetchNext: b.Windows.Size == 0}
	l.screened = f.Element().IsFloat() || l.rule.Blank != operand.NoBlank
	l.finite = operand.Range{Lo: max(f.Valid.Lo, -math.MaxFloat64), Hi: min(f.Valid.Hi, math.MaxFloat64), Blank: f.Valid.Blank}
	return l
}

// load fills p with n frames from frame on, and returns their variances: for most counts, the values themselves.
func (l *loader) load(p *patch, frame, n, y, x int64) (variances *plane) {
	l.transpose(p, &p.values, l.stored, frame, n, y, x)
	if l.screened {
		screen(&p.values, &l.finite)
	}
	variances = &p.variances
	switch {
	case l.Variance.Size > 0:
		l.transpose(p, variances, l.Variance.Bytes(), frame, n, y, x)
	case l.Whole() && float64(l.rule.Lo) >= l.floor:
		variances = &p.values
	default:
		raise(variances, &p.values, l.floor)
	}
	if l.Dark.Size > 0 {
		l.loadDark(p, y, x)
		subtract(&p.values, &p.dark)
	}
	return variances
}

func (l *loader) loadDark(p *patch, y, x int64) {
	copyRows(dtype.Bytes(p.dark[:]), l.Dark.Bytes()[4*(y*l.Width+x):], 4*patchWidth, 4*l.Width)
}

// transpose takes whole rows of a patch even at the right edge, where the matrix has no entries for the excess.
func (l *loader) transpose(p *patch, to *plane, stored []byte, frame, n, y, x int64) {
	rows, start := min(binning.PatchHeight, l.Y1-y), frame*l.Stride+((y-l.Y0)*l.Width+x)*l.size
	from := source{rows: rows, rowBytes: l.Width * l.size, fetchNext: l.fetchNext}
	var frames [lanes]*byte
	for i := range int64(lanes) {
		frames[i] = &stored[start+min(i, n-1)*l.Stride] // spare lanes repeat the last frame
	}
	if width := patchWidth * l.size; start+(n-1)*l.Stride+(rows-1)*from.rowBytes+width > int64(len(stored)) {
		for i := range int64(lanes) {
			copyRows(p.edge[i][:rows*width], stored[start+min(i, n-1)*l.Stride:], width, from.rowBytes)
			frames[i] = &p.edge[i][0]
		}
		from.rowBytes = width
	}
	element := l.Element()
	if !element.IsFloat() && l.rule.Lo == 0 && n > vectorLanes && hasAVX512() {
		transposeCounts512(to, &frames, &from, element, uint32(l.rule.Span))
		return
	}
	for lane := int64(0); lane < n; lane += vectorLanes {
		if element.IsFloat() {
			transposeReals(&to[0][lane], &frames[lane], &from, element)
		} else {
			transposeWords(&to[0][lane], &frames[lane], &from, element, &l.rule)
		}
	}
}

// copyRows packs the starts of src's rows together, until dst is full or src ends.
func copyRows(dst, src []byte, dstRow, srcRow int64) {
	for to, from := int64(0), int64(0); to < int64(len(dst)) && from < int64(len(src)); to, from = to+dstRow, from+srcRow {
		copy(dst[to:to+dstRow], src[from:])
	}
}

// source is how a patch lies in each frame.
type source struct {
	rows, rowBytes int64
	fetchNext      bool
}

// transposeWords gives NaN for a rank beyond the rule's span. It does not look for a blank.
//
//go:noescape
func transposeWords(to *float64, frames **byte, from *source, element dtype.Type, rule *wordRule)

//go:noescape
func transposeReals(to *float64, frames **byte, from *source, element dtype.Type)

// transposeCounts512 is transposeWords for all lanes at once, and a rule that starts at 0.
//
//go:noescape
func transposeCounts512(to *plane, frames *[lanes]*byte, from *source, element dtype.Type, span uint32)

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
