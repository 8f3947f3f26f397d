package kernels

import (
	"math"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

// MaxWindow is the side of the largest window.
const MaxWindow = 8

// HitMapping is how a GPU shares out a search. The CPU has only one way.
type HitMapping int

// The mappings, which all find the same hits.
const (
	// ByPosition has a thread for each corner, which keeps its threshold and mask while it goes through the frames.
	ByPosition HitMapping = iota
	// ByFrame has a thread for each frame.
	ByFrame
	// ByTile has a block for each 16 × 16 corners, with their pixels in shared memory.
	ByTile
)

// searchBlocks is about 32 for each multiprocessor of a large card. They stride over the rest.
const searchBlocks = 4096

// FindHits counts the hits, and notes the keys of as many as there is room for.
func FindHits(q device.Queue, s operand.Search, mapping HitMapping) {
	f := &s.Frames
	// No window beyond the last that fits may even be screened.
	if s.End = min(s.End, f.Pixels()-(s.Window-1)*(f.Width+1)); s.First >= s.End || f.Width < s.Window {
		return
	}
	if s.Window == 1 {
		s.Summed = 0 // which is the same, and faster
	}
	if q.Host() {
		search := hitSearch{Search: s}
		for search.frame = s.FirstFrame; search.frame < s.EndFrame; search.frame++ {
			search.run(mayVectorize(q))
		}
		return
	}
	frames := s.EndFrame - s.FirstFrame
	kernel, threads := "hits_by_position", s.End-s.First
	switch {
	case mapping == ByFrame:
		kernel, threads = "hits_by_frame", frames
	case mapping == ByTile:
		kernel, threads = "hits_by_tile", threads*frames
	case s.Summed != 0:
		kernel = "hits_by_position_summed"
	}
	launch(q, kernel, threadPer(min(threads, searchBlocks*blockThreads), 1), s)
}

// hitSearch is a search of one frame on the CPU.
type hitSearch struct {
	operand.Search
	frame int64
	// Room for one row of a window, which would otherwise be allocated for each.
	values, variances [MaxWindow]float64
	integers          [MaxWindow]int64
}

func (s *hitSearch) run(screened bool) {
	switch {
	case !screened:
		for corner := s.First; corner < s.End; corner++ {
			s.judge(corner)
		}
	case s.Summed == 0:
		s.screenCorners()
	case isNarrow(&s.Frames):
		narrowLoopsOf(&s.Frames).screenSums(&s.Search, s.frame, s.judge)
	default:
		s.screenRealSums()
	}
}

func (s *hitSearch) judge(corner int64) {
	y, x := corner/s.Frames.Width, corner%s.Frames.Width
	if sum := s.sumOfHit(y, x); math.IsNaN(sum) || s.Peaks != 0 && !s.isPeak(y, x, sum) {
		return
	}
	count := &int64s(s.Count)[0]
	if *count < s.Capacity {
		int64s(s.Keys)[*count] = s.frame*s.Frames.Pixels() + corner
	}
	*count++
}

func (s *hitSearch) thresholdAt(i int64) float64 {
	if s.Thresholds.Size == 0 {
		return s.Threshold
	}
	return float64s(s.Thresholds)[s.Frames.Y0*s.Frames.Width+i]
}

// sumOfHit adds a window's pixels in their order. It is NaN if the window is no hit.
func (s *hitSearch) sumOfHit(y, x int64) (sum float64) {
	f := &s.Frames
	if y < 0 || x < 0 || y+s.Window > f.Y1-f.Y0 || x+s.Window > f.Width {
		return math.NaN()
	}
	for dy := range s.Window {
		first := (y+dy)*f.Width + x
		loadPixels(f, s.frame, first, 0, s.values[:s.Window], s.variances[:])
		for dx, v := range s.values[:s.Window] {
			if sum += v; math.IsNaN(v) || s.Summed == 0 && !(v > s.thresholdAt(first+int64(dx))) {
				return math.NaN()
			}
		}
	}
	if s.Summed != 0 && !(sum > s.Threshold) {
		return math.NaN()
	}
	return sum
}

func (s *hitSearch) isPeak(y, x int64, sum float64) bool {
	for dy := 1 - s.Window; dy < s.Window; dy++ {
		for dx := 1 - s.Window; dx < s.Window; dx++ {
			if other := s.sumOfHit(y+dy, x+dx); other > sum || other == sum && (dy < 0 || dy == 0 && dx < 0) {
				return false
			}
		}
	}
	return true
}

// screenCorners judges only the windows whose first pixel is above its threshold.
func (s *hitSearch) screenCorners() {
	var values, variances [runPixels]float64
	f, wanted := &s.Frames, s.Frames.Valid
	wanted.Lo = max(wanted.Lo, math.Floor(s.Threshold)+1)
	for first := s.First; first < s.End; {
		n := int64(runPixels)
		if f.Whole() {
			if skipped, done := vector.Skip(f, s.frame, first, s.End, wanted); done {
				first, n = first+skipped, vector.SkipStep
			}
		}
		n = min(n, s.End-first)
		loadPixels(f, s.frame, first, 0, values[:n], variances[:])
		eachAbove(values[:n], s.Threshold, func(i int) {
			if corner := first + int64(i); values[i] > s.thresholdAt(corner) {
				s.judge(corner)
			}
		})
		first += n
	}
}

// screenRealSums forms the sums of many windows side by side, each in the order of its pixels.
func (s *hitSearch) screenRealSums() {
	var values, variances [runPixels + MaxWindow]float64
	for first := s.First; first < s.End; first += runPixels {
		var room [runPixels]float64
		n := min(runPixels, s.End-first)
		sums := room[:n]
		for dy := range s.Window {
			loadPixels(&s.Frames, s.frame, first+dy*s.Frames.Width, 0, values[:n+s.Window-1], variances[:])
			for dx := range s.Window {
				for i := vector.Add(sums, values[dx:][:n]); i < len(sums); i++ {
					sums[i] += values[dx:][i]
				}
			}
		}
		eachAbove(sums, s.Threshold, func(i int) { s.judge(first + int64(i)) })
	}
}

// DescribeHits fills in the hits whose keys the search holds. numbers has an int64 for each of its frames.
func DescribeHits(q device.Queue, s operand.Search, numbers device.Buffer, to operand.Hits) {
	perItem(q, "hits_describe", to.N, struct {
		search  operand.Search
		numbers device.Buffer
		to      operand.Hits
	}{s, numbers, to}, func() {
		f, search := &s.Frames, hitSearch{Search: s}
		for i, key := range int64s(s.Keys)[:to.N] {
			corner := key % f.Pixels()
			y, x := corner/f.Width, corner%f.Width
			search.frame = key / f.Pixels()
			int64s(to.Frame)[i], uint32s(to.Y)[i], uint32s(to.X)[i] = int64s(numbers)[search.frame], uint32(f.Y0+y), uint32(x)
			if f.Whole() {
				int64s(to.Sum)[i] = search.wholeSum(corner)
			} else {
				float64s(to.Sum)[i] = search.sumOfHit(y, x)
			}
		}
	})
}

func (s *hitSearch) wholeSum(corner int64) (sum int64) {
	for dy := range s.Window {
		storedPixels(&s.Frames, s.frame, corner+dy*s.Frames.Width, s.integers[:s.Window])
		sum += sumWords(s.integers[:s.Window])
	}
	return sum
}

// SortKeys sorts keys that are all below a bound, on the host. It overwrites as many spare words.
func SortKeys(keys, spare []int64, bound int64) {
	const digitBits, digits = 11, 1 << 11
	if slices.IsSorted(keys) {
		return
	}
	from, to := keys, spare[:len(keys)]
	for shift := 0; bound>>shift > 0; shift, from, to = shift+digitBits, to, from {
		var places [digits + 1]int
		for _, key := range from {
			places[key>>shift&(digits-1)+1]++
		}
		for digit := range digits {
			places[digit+1] += places[digit]
		}
		for _, key := range from {
			place := &places[key>>shift&(digits-1)]
			to[*place], *place = key, *place+1
		}
	}
	copy(keys, from)
}
