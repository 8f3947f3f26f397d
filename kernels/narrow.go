package kernels

import (
	"encoding/binary"
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

// isNarrow reports whether the frames are integers of up to 32 bits that no correction changes.
func isNarrow(f *operand.Frames) bool { return f.Whole() && f.Element().Size() <= 4 }

// narrowLoops is the CPU's fast code for such frames, which takes the pixels as they are stored.
type narrowLoops interface {
	count(f *operand.Frames, frame int64, scale *levelScale, counts []int64)
	// screenSums calls judge for the windows whose stored values add up to more than the threshold.
	screenSums(s *operand.Search, frame int64, judge func(corner int64))
	// These two are for frames in which every pixel is valid.
	equalize(f *operand.Frames, frame int64, scale *levelScale, table []uint16, to []byte)
	meanBoxes(f *operand.Frames, frame int64, strip area, factor int64, means []float64)
}

func narrowLoopsOf(f *operand.Frames) narrowLoops {
	return [...]narrowLoops{
		dtype.Uint8: byteLoops{}, dtype.Uint16: wordLoops[uint16]{}, dtype.Uint32: wordLoops[uint32]{},
		dtype.Int8: wordLoops[int8]{}, dtype.Int16: wordLoops[int16]{}, dtype.Int32: wordLoops[int32]{},
	}[f.Element()]
}

func bandOf[T dtype.Number](f *operand.Frames, frame int64) []T {
	return dtype.View[T](f.Data.Bytes()[frame*f.Stride:])[:f.Pixels()]
}

type wordLoops[T uint8 | uint16 | uint32 | int8 | int16 | int32] struct{}

func (wordLoops[T]) count(f *operand.Frames, frame int64, scale *levelScale, counts []int64) {
	lo, hi := math.Ceil(max(f.Valid.Lo, scale.lo)), math.Floor(min(f.Valid.Hi, scale.hi))
	if !(lo <= hi) {
		return
	}
	first, span, blank, least, shift := int64(lo), uint64(hi-lo), int64(math.MinInt64), int64(scale.lo), uint(scale.shift)&63
	if b := f.Valid.Blank; b >= lo && b <= hi && b == math.Floor(b) {
		blank = int64(b)
	}
	var mask []byte
	if f.Mask.Size > 0 {
		mask = f.Mask.Bytes()[f.Y0*f.Width:]
	}
	for i, stored := range bandOf[T](f, frame) {
		if v := int64(stored); uint64(v-first) <= span && v != blank && (i >= len(mask) || mask[i] == 0) {
			counts[(v-least)>>shift]++
		}
	}
}

func (wordLoops[T]) screenSums(s *operand.Search, frame int64, judge func(corner int64)) {
	// A value above the valid ones spoils a sum, or every window that touches a detector's gaps would pass.
	const run, spoilt = 256, -1 << 48
	top := int64(min(max(s.Frames.Valid.Hi, 0), math.MaxUint32))
	pixels, n, width := bandOf[T](&s.Frames, frame), s.Window, s.Frames.Width
	threshold := int64(math.Floor(min(max(s.Threshold, -0x1p62), 0x1p62)))
	var room [run + MaxWindow]int64
	for first := s.First; first < s.End; first += run {
		columns := room[:min(run, s.End-first)+n-1]
		if isDim(s, frame, first, int64(len(columns))) {
			continue
		}
		clear(columns)
		for dy := range n {
			for i, v := range pixels[first+dy*width:][:len(columns)] {
				if int64(v) > top {
					columns[i] += spoilt
				}
				columns[i] += int64(v)
			}
		}
		sum, entering := sumWords(columns[:n-1]), columns[n-1:]
		for i, leaving := range columns[:len(entering)] {
			if sum += entering[i]; sum > threshold {
				judge(first + int64(i))
			}
			sum -= leaving
		}
	}
}

// isDim reports whether some columns of a window's height surely hold no pixel above its share of the threshold, as every hit does.
func isDim(s *operand.Search, frame, first, columns int64) bool {
	f, bright := &s.Frames, s.Frames.Valid
	bright.Lo = max(bright.Lo, math.Floor(s.Threshold/float64(s.Window*s.Window)))
	for dy := range s.Window {
		from := first + dy*f.Width
		if skipped, _ := vector.Skip(f, frame, from, min(from+columns+vector.SkipStep, f.Pixels()), bright); skipped < columns {
			return false
		}
	}
	return true
}

func (wordLoops[T]) equalize(f *operand.Frames, frame int64, scale *levelScale, table []uint16, to []byte) {
	if f.Element().Size() == 1 {
		toGreys(to, bandOf[T](f, frame), scale, table)
	} else {
		toGreys(dtype.View[uint16](to), bandOf[T](f, frame), scale, table)
	}
}

func toGreys[Grey uint8 | uint16, T dtype.Number](to []Grey, from []T, scale *levelScale, table []uint16) {
	least, shift := int64(scale.lo), uint(scale.shift)&63
	for i, v := range from {
		to[i] = Grey(table[(int64(v)-least)>>shift])
	}
}

func (wordLoops[T]) meanBoxes(f *operand.Frames, frame int64, strip area, factor int64, means []float64) {
	meanRuns(bandOf[T](f, frame), f.Width, strip, factor, means, sumWords)
}

func sumWords[T dtype.Number](run []T) (sum int64) {
	for _, v := range run {
		sum += int64(v)
	}
	return sum
}

func meanRuns[T any](band []T, stride int64, strip area, factor int64, means []float64, sum func([]T) int64) {
	clear(means)
	width := strip.right - strip.left
	for y := strip.top; y < strip.bottom; y++ {
		for box := range int64(len(means)) {
			means[box] += float64(sum(band[y*stride+strip.left:][box*factor : min((box+1)*factor, width)]))
		}
	}
	for box, total := range means {
		means[box] = math.Floor(total / float64((strip.bottom-strip.top)*min(factor, width-int64(box)*factor)))
	}
}

// byteLoops takes unsigned bytes several at a time.
type byteLoops struct{ wordLoops[uint8] }

func (l byteLoops) count(f *operand.Frames, frame int64, scale *levelScale, counts []int64) {
	if f.Mask.Size > 0 {
		l.wordLoops.count(f, frame, scale, counts)
		return
	}
	// Neighbours are often equal, and each would wait for the last if they shared their counts.
	var apart [4][256]int64
	pixels := bandOf[uint8](f, frame)
	for ; len(pixels) >= 4; pixels = pixels[4:] {
		apart[0][pixels[0]]++
		apart[1][pixels[1]]++
		apart[2][pixels[2]]++
		apart[3][pixels[3]]++
	}
	for _, v := range pixels {
		apart[0][v]++
	}
	for v := range 256 {
		if f.Valid.Holds(float64(v)) {
			counts[scale.level(float64(v))] += apart[0][v] + apart[1][v] + apart[2][v] + apart[3][v]
		}
	}
}

func (byteLoops) equalize(f *operand.Frames, frame int64, scale *levelScale, table []uint16, to []byte) {
	var greys [256]uint8
	for v := range greys {
		greys[v] = uint8(table[scale.level(float64(v))])
	}
	from := bandOf[uint8](f, frame)
	for ; len(from) >= 4 && len(to) >= 4; from, to = from[4:], to[4:] {
		to[0], to[1], to[2], to[3] = greys[from[0]], greys[from[1]], greys[from[2]], greys[from[3]]
	}
	for i, v := range from {
		to[i] = greys[v]
	}
}

func (byteLoops) meanBoxes(f *operand.Frames, frame int64, strip area, factor int64, means []float64) {
	meanRuns(bandOf[uint8](f, frame), f.Width, strip, factor, means, sumBytes)
}

// sumBytes adds in four lanes of 16 bits, which MaxShrink bytes cannot fill.
func sumBytes(run []byte) int64 {
	const even = 0x00ff00ff00ff00ff
	var lanes uint64
	for ; len(run) >= 8; run = run[8:] {
		w := binary.LittleEndian.Uint64(run)
		lanes += w&even + w>>8&even
	}
	return int64(lanes*0x0001000100010001>>48) + sumWords(run)
}
