package kernels

import (
	"math"
	"sync"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// levelPieceBytes is how much of a frame one block counts.
const levelPieceBytes = 128 << 10

// levelScale places values in a frame's histogram. They are halved, so that the span of any two is finite.
type levelScale struct {
	lo, hi, perHalf float64
	count, shift    int
}

func (s *levelScale) level(v float64) int {
	switch place := (float64(v/2) - float64(s.lo/2)) * s.perHalf; {
	case place >= float64(s.count):
		return s.count - 1
	case place >= 0:
		return int(place)
	}
	return 0
}

type levelsArgs struct {
	frames operand.Frames
	levels operand.Levels
}

func (a *levelsArgs) scale(frame int64) levelScale {
	l, whole := &a.levels, a.frames.Whole()
	s := levelScale{lo: l.Lo, hi: l.Hi, perHalf: 2, count: int(l.Bins)}
	if l.Min.Size > 0 && whole {
		s.lo, s.hi = float64(int64s(l.Min)[frame]), float64(int64s(l.Max)[frame])
	} else if l.Min.Size > 0 {
		s.lo, s.hi = float64s(l.Min)[frame], float64s(l.Max)[frame]
	}
	if !whole {
		s.perHalf = float64(l.Bins) / (float64(s.hi/2) - float64(s.lo/2))
		return s
	}
	span := s.hi - s.lo
	for ; span >= float64(l.Bins); span /= 2 {
		s.perHalf, s.shift = s.perHalf/2, s.shift+1
	}
	s.count = int(span) + 1
	return s
}

func (a *levelsArgs) histogram(frame int64) (levelScale, []int64) {
	s := a.scale(frame)
	if a.levels.Pooled != 0 {
		frame = 0
	}
	return s, int64s(a.levels.Counts)[frame*a.levels.Bins:][:s.count]
}

// CountLevels counts the valid pixels of each frame, from row 0 to the end of this band. They must lie within the levels' span.
func CountLevels(q device.Queue, frames operand.Frames, levels operand.Levels) {
	a, afresh := levelsArgs{frames, levels}, frames.Y0 == 0 && levels.Pooled == 0
	if !q.Host() {
		if afresh {
			launch(q, "levels_clear", blockPer(frames.N, 1), a)
		}
		kernel, size := "levels_count_values", 4
		if isNarrow(&frames) {
			size = frames.Element().Size()
			kernel = [...]string{1: "levels_count_bytes", 2: "levels_count_shorts", 4: "levels_count_words"}[size]
		}
		launch(q, kernel, blockPer(ceilDiv(frames.Pixels()*int64(size), levelPieceBytes), frames.N), a)
		return
	}
	for frame := range frames.N {
		scale, counts := a.histogram(frame)
		if afresh {
			clear(counts)
		}
		// Each thread has counts of its own, which must be cheap to add up.
		threads := min(threadsFor(q, &frames), frames.Pixels()/int64(16*len(counts)+1))
		if threads <= 1 {
			countPart(q, &frames, frame, &scale, counts)
			continue
		}
		var adding sync.Mutex
		inRows(threads, &frames, func(part *operand.Frames, _ int64) {
			own := make([]int64, len(counts))
			countPart(q, part, frame, &scale, own)
			adding.Lock()
			defer adding.Unlock()
			for level, count := range own {
				counts[level] += count
			}
		})
	}
}

func countPart(q device.Queue, f *operand.Frames, frame int64, scale *levelScale, counts []int64) {
	if mayVectorize(q) && isNarrow(f) {
		narrowLoopsOf(f).count(f, frame, scale, counts)
		return
	}
	eachRun(f, frame, func(_ int64, values []float64) {
		for _, v := range values {
			if !math.IsNaN(v) {
				counts[scale.level(v)]++
			}
		}
	})
}

// Otsu finds the level that best parts each frame's pixels in two, the lowest if several tie. above gets the top of
// that level as float64, or NaN if no two pixels differ, and thresholds gets it in the type of Stats.Min.
func Otsu(q device.Queue, frames operand.Frames, levels operand.Levels, above, thresholds device.Buffer) {
	a := struct {
		levelsArgs
		above, thresholds device.Buffer
	}{levelsArgs{frames, levels}, above, thresholds}
	if !q.Host() {
		launch(q, "levels_otsu", blockPer(frames.N, 1), a)
		return
	}
	for frame := range frames.N {
		scale, counts := a.histogram(frame)
		level := bestSplit(counts)
		top := float64((float64(scale.lo/2) + float64(level+1)/scale.perHalf) * 2)
		if frames.Whole() {
			top--
		}
		if !(top < scale.hi) { // the bins are finer than the values
			top = scale.lo
		}
		if float64s(above)[frame], float64s(thresholds)[frame] = top, top; frames.Whole() {
			int64s(thresholds)[frame] = int64(top)
		}
		if level < 0 {
			float64s(above)[frame] = math.NaN()
		}
	}
}

func massOf(counts []int64) (pixels, levels int64) {
	for level, count := range counts {
		pixels, levels = pixels+count, levels+count*int64(level)
	}
	return pixels, levels
}

// bestSplit maximises n₀·n₁·(μ₀ − μ₁)², or gives -1.
func bestSplit(counts []int64) int {
	pixels, levels := massOf(counts)
	best, bestScore := -1, 0.0
	var lowPixels, lowLevels int64
	for level, count := range counts {
		if lowPixels, lowLevels = lowPixels+count, lowLevels+count*int64(level); count == 0 || lowPixels == pixels {
			continue
		}
		n0, n1 := float64(lowPixels), float64(pixels-lowPixels)
		if score := n0 * n1 * square(float64(lowLevels)/n0-float64(levels-lowLevels)/n1); score > bestScore {
			best, bestScore = level, score
		}
	}
	return best
}

// EqualizingTables gives each level of each frame the uint16 ⌊white·C/N⌋, where C of the frame's N pixels are at or below it.
func EqualizingTables(q device.Queue, frames operand.Frames, levels operand.Levels, white int64, tables device.Buffer) {
	a := struct {
		levelsArgs
		white  int64
		tables device.Buffer
	}{levelsArgs{frames, levels}, white, tables}
	if !q.Host() {
		launch(q, "levels_table", blockPer(frames.N, 1), a)
		return
	}
	for frame := range frames.N {
		_, counts := a.histogram(frame)
		table := dtype.View[uint16](tables.Bytes())[frame*levels.Bins:]
		pixels, _ := massOf(counts)
		var sum int64
		var grey uint16
		for level, count := range counts {
			if sum += count; count > 0 {
				grey = uint16(white * sum / pixels)
			}
			table[level] = grey
		}
	}
}
