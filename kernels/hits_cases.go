package kernels

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// search runs a search in each mapping, and makes the count and, if they fit, the sorted hits an output.
func (t *trial) search(s operand.Search) {
	pinned, err := t.dev.AllocPinned(8 * (1 + s.Capacity))
	t.must(err)
	t.pinned = append(t.pinned, pinned)
	words, numbers := dtype.View[int64](pinned), input(t, randomValues(s.Frames.N, t.Int64))
	for _, mapping := range []HitMapping{ByPosition, ByFrame, ByTile} {
		both := input(t, make([]int64, 1+s.Capacity))
		s.Count, s.Keys = both.Slice(0, 8), both.From(8)
		FindHits(t.q, s, mapping)
		expect[int64](t, s.Count)
		t.q.Download(pinned[:both.Size], both)
		_, err := t.q.Sync()
		t.must(err)
		n := words[0]
		if n > s.Capacity {
			continue
		}
		SortKeys(words[1:][:n], make([]int64, n), s.Frames.N*s.Frames.Pixels())
		s.Keys = input(t, words[1:][:n])
		hits := operand.Hits{Frame: t.alloc(8 * n), Y: t.alloc(4 * n), X: t.alloc(4 * n), Sum: t.alloc(8 * n), N: n}
		DescribeHits(t.q, s, numbers, hits)
		expect[int64](t, hits.Frame, hits.Sum)
		expect[int32](t, hits.Y, hits.X)
	}
}

func init() {
	eachScene("hits", func(t *trial, s scene) {
		s.n, s.width = min(s.n, 9)/3+1, 37
		f := s.frames(t)
		whole := operand.Search{Frames: f, Window: 2, EndFrame: f.N, End: f.Pixels(), Capacity: f.N * f.Pixels()}
		all, sums := whole, whole
		all.Thresholds = input(t, randomValues(f.Pixels(), func() float64 { return 1 + float64(t.IntN(3)) }))
		all.Threshold, all.First, all.End = 1, 40, f.Pixels()-50
		inBands(f, func(band operand.Frames) {
			all.Frames = band
			t.search(all)
		})
		sums.Summed, sums.Peaks, sums.Threshold, sums.FirstFrame = 1, 1, 150, f.N-1
		t.search(sums)
	})
	all := operand.Range{Hi: math.MaxFloat64, Blank: math.NaN()}
	cases["hits/every window, and more than fit"] = func(t *trial) {
		f := scene{element: dtype.Uint8, n: 10, valid: all, height: 9, width: 10}.frames(t)
		for window := int64(1); window <= MaxWindow; window++ {
			total := f.N * (f.Y1 - window + 1) * (f.Width - window + 1)
			t.search(operand.Search{Frames: f, Threshold: -1, Window: window, Summed: window % 2, EndFrame: f.N, End: f.Pixels(), Capacity: total - window/MaxWindow})
		}
	}
	cases["hits/a few spots in the dark"] = func(t *trial) {
		const height, width = 12, 700
		pixels := make([]uint16, height*width)
		for _, i := range []int{0, 255, 257, width - 1, 5*width + 340, 8*width + 33, height*width - 1} {
			pixels[i] = 90
		}
		f := operand.Frames{Data: input(t, pixels), Type: int64(dtype.Uint16), N: 1, Width: width, Y1: height, Valid: all}
		for summed := range int64(2) {
			t.search(operand.Search{Frames: f, Threshold: 89, Window: 1 + 2*summed, Summed: summed, EndFrame: 1, End: f.Pixels(), Capacity: 99})
		}
	}
	cases["hits/frames smaller than the window"] = func(t *trial) {
		for _, shape := range [][2]int64{{2, 30}, {30, 2}} {
			f := scene{element: dtype.Uint8, n: 1, valid: all, height: shape[0], width: shape[1]}.frames(t)
			t.search(operand.Search{Frames: f, Threshold: -1, Window: 3, Summed: 1, EndFrame: 1, End: f.Pixels(), Capacity: 1})
		}
	}
}
