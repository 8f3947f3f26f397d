package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
	"jobrunner/internal/testscan"
)

type hit struct{ frame, y, x, sum float64 }

func hitsIn(rows []row) (hits []hit) {
	for _, r := range rows {
		hits = append(hits, hit{r.number("frame"), r.number("y"), r.number("x"), r.number("sum")})
	}
	return hits
}

func sameHits(t *testing.T, got, want []hit) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("there are %d hits, want %d:\n%v\n%v", len(got), len(want), got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

// speckle has counts from 0 to 9, and a gap in row 33.
func speckle(frame, y, x int) float64 {
	if y == 33 && x > 40 {
		return math.Inf(1)
	}
	return float64(rand.New(rand.NewPCG(uint64(frame), uint64(y*width+x))).IntN(10))
}

// windows lists the windows of speckle without a gap that pass a test.
func windows(frames, side int, passes func(pixels []float64) bool) (hits []hit) {
	for frame := range frames {
		image := frameOf(frame, speckle)
		for y := range height - side + 1 {
			for x := range width - side + 1 {
				var pixels []float64
				for dy := range side {
					pixels = append(pixels, image[(y+dy)*width+x:][:side]...)
				}
				if sum := total(pixels); !math.IsInf(sum, 0) && passes(pixels) {
					hits = append(hits, hit{float64(frame), float64(y), float64(x), sum})
				}
			}
		}
	}
	return hits
}

// peaks keeps the hits that come first among those they overlap, when ranked by sum and then by place.
func peaks(hits []hit, side float64) (kept []hit) {
	for i, h := range hits {
		beaten := false
		for k, other := range hits {
			overlaps := other.frame == h.frame && math.Abs(other.y-h.y) < side && math.Abs(other.x-h.x) < side
			beaten = beaten || overlaps && (other.sum > h.sum || other.sum == h.sum && k < i)
		}
		if !beaten {
			kept = append(kept, h)
		}
	}
	return kept
}

func TestHitsAreAllTheWindowsThatPassWhateverTheCapacityAndTheBands(t *testing.T) {
	all := func(side int, above float64) []hit {
		return windows(2, side, func(pixels []float64) bool { return slices.Min(pixels) > above })
	}
	sums := func(side int, above float64) []hit {
		return windows(2, side, func(pixels []float64) bool { return total(pixels) > above })
	}
	for fields, want := range map[string][]hit{
		"threshold: 8":                                             all(1, 8),
		"threshold: 9":                                             nil,
		"threshold: -1, window: 8":                                 all(8, -1),
		"threshold: 2.5, window: 3":                                all(3, 2.5),
		"threshold: 29, window: 2, rule: sum":                      sums(2, 29),
		"threshold: 5, window: 2, local_maxima: true":              peaks(all(2, 5), 2),
		"threshold: 320, window: 8, rule: sum, local_maxima: true": peaks(sums(8, 320), 8),
	} {
		t.Run(fields, func(t *testing.T) {
			l := newLab(t)
			l.scan("scan", testscan.Scan{Frames: 2, Pixels: paint(speckle)})
			for _, capacity := range []int{len(want), len(want) - 1} {
				sameHits(t, hitsIn(l.rows(fmt.Sprintf("use: find_hits, %s, capacity: %d", fields, max(capacity, 1)))), want)
			}
			l.scan("scan", testscan.Scan{Frames: 2, Type: dtype.Float32, Pixels: paint(speckle)})
			sameHits(t, hitsIn(l.inBands("use: load_frames", "use: find_hits, capacity: 20, "+fields, "use: write, table: t").table("t")), want)
		})
	}
}

func TestEachPixelMayHaveAThresholdOfItsOwn(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: paint(func(_, _, _ int) float64 { return 5 })})
	l.image("limits.npy", func(y, x int) float64 {
		return map[[2]int]float64{{0, 0}: -0.5, {59, 99}: -4, {7, 7}: math.NaN(), {30, 30}: -1}[[2]int{y, x}] + 5
	})
	rows := l.rows("use: mask, circles: {x: 30, y: 30, radius: 1}", "use: find_hits, threshold: limits.npy")
	sameHits(t, hitsIn(rows), []hit{{0, 0, 0, 5}, {0, 59, 99, 5}})
	l.refuses([]string{"sum takes a number"}, "use: load_frames", "use: find_hits, threshold: limits.npy, rule: sum", "use: write, table: t")
	l.refuses([]string{"never overlap"}, "use: load_frames", "use: find_hits, threshold: 1, local_maxima: true", "use: write, table: t")
	l.refuses([]string{"file of events"}, "use: load_frames", "use: find_hits, threshold: 1", "use: filter, bad_pulses: 0.9", "use: write, table: t")
	l.refuses([]string{"file of events"}, "use: load_frames", "use: find_hits, threshold: 1", "use: convert, to: q", "use: write, table: t")
}

func TestHitsOfASeriesNameTheirOwnFiles(t *testing.T) {
	l := newLab(t)
	l.inputs = "*.tif"
	for frame := range 3 {
		pixels := make([]byte, 6)
		pixels[frame] = byte(frame)
		l.file(fmt.Sprintf("shot_%d.tif", frame+1), append(tiff.Preamble(raster.Layout{Height: 2, Width: 3, Type: dtype.Uint8}, ""), pixels...))
	}
	rows := l.rows("use: find_hits, threshold: 0")
	if sameHits(t, hitsIn(rows), []hit{{1, 0, 1, 1}, {2, 0, 2, 2}}); rows[0]["source"] != "shot_2.tif" || rows[1]["source"] != "shot_3.tif" {
		t.Errorf("the rows are %v", rows)
	}
}

func TestHitsAreEventsButTheAccountIsOfFrames(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 3, Pixels: paint(speckle)})
	stages := []string{
		"use: load_frames", "use: find_hits, threshold: 30, window: 2, rule: sum, local_maxima: true, capacity: 60",
		"use: filter, where: {x: [0, 50]}", "use: write, table: hits", "use: histogram, axes: {column: frame, range: [0, 3], bins: 3}", "use: write, table: counts",
	}
	want := slices.DeleteFunc(peaks(windows(3, 2, func(pixels []float64) bool { return total(pixels) > 30 }), 2), func(h hit) bool { return h.x >= 50 })
	o := l.run(stages...)
	sameHits(t, hitsIn(o.table("hits")), want)
	for frame, r := range o.table("counts") {
		near(t, "count", r.number("count"), float64(len(slices.DeleteFunc(slices.Clone(want), func(h hit) bool { return h.frame != float64(frame) }))), 0)
	}
	if job := o.Jobs[0]; job.Used != 3 || job.Rejected != 0 {
		t.Errorf("%d frames are used and %d rejected", job.Used, job.Rejected)
	}
	l.sameEverywhere(stages...)
}
