package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

// sky is a dim, noisy gradient with a glow, in levels of about 0 to 200. It depends on the pixel's place alone.
func sky(frame, y, x int) float64 {
	noise := rand.New(rand.NewPCG(uint64(frame), uint64(y*width+x))).IntN(9)
	return float64(10+x/10+noise) + math.Floor(float64(100+15*frame)*math.Exp(-float64((y-20)*(y-20)+(x-70)*(x-70))/150))
}

func frameOf(frame int, value func(frame, y, x int) float64) []float64 {
	pixels := make([]float64, height*width)
	paint(value)(frame, pixels)
	return pixels
}

// twoMeans cuts sorted values where the least squared distance to the two means is left, which is Otsu's threshold by another road.
func twoMeans(sorted []float64) (low, high []float64) {
	least := math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			continue
		}
		var distance float64
		for _, class := range [][]float64{sorted[:i], sorted[i:]} {
			mean := total(class) / float64(len(class))
			for _, v := range class {
				distance += (v - mean) * (v - mean)
			}
		}
		if distance < least {
			least, low, high = distance, sorted[:i], sorted[i:]
		}
	}
	return low, high
}

// Two frames are read once for each sweep, and five are held whole.
func TestThresholdIsTheBestCutInTwo(t *testing.T) {
	for element, scale := range map[dtype.Type][2]float64{
		dtype.Uint8: {1, 0}, dtype.Int16: {90, -9000}, dtype.Uint32: {4001, 3e9}, dtype.Int64: {3, -1e12}, dtype.Float32: {0.125, -7},
	} {
		for _, frames := range []int{2, 5} {
			t.Run(fmt.Sprint(element, frames), func(t *testing.T) {
				l, value := newLab(t), func(frame, y, x int) float64 { return scale[0]*sky(frame, y, x) + scale[1] }
				l.scan("scan", testscan.Scan{Frames: frames, Type: element, Pixels: paint(value)})
				rows := l.run("use: load_frames, invalid: none", "use: mask, rectangles: {x: [0, 100], y: [0, 10]}", "use: threshold", "use: write, table: t").table("t")
				for frame := range frames {
					low, high := twoMeans(slices.Sorted(slices.Values(frameOf(frame, value)[10*width:])))
					r, n := rows[frame], float64(len(high))
					if above := r.number("threshold") - slices.Max(low); above < 0 || above > 1e-3 {
						t.Errorf("the threshold is %v, want %v", r["threshold"], slices.Max(low))
					}
					for column, want := range map[string]float64{"count": n, "min": high[0], "max": slices.Max(high), "sum": total(high), "mean": total(high) / n} {
						near(t, column, r.number(column), want, 0)
					}
				}
			})
		}
	}
}

func TestThresholdOfTiesOfWideSpansAndOfNothingToPart(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 4, Pixels: paint(func(frame, y, _ int) float64 {
		return [...]float64{float64(y / 20 * 5), float64(y / 30 * 4e9), 7, math.MaxUint32}[frame]
	})})
	null := math.NaN()
	for frame, r := range l.rows("use: threshold") {
		near(t, "threshold", r.number("threshold"), [...]float64{0, 4095, null, null}[frame], 0)
		near(t, "count", r.number("count"), [...]float64{4000, 3000, 0, 0}[frame], 0)
		near(t, "mean", r.number("mean"), [...]float64{7.5, 4e9, null, null}[frame], 0)
		near(t, "min", r.number("min"), [...]float64{5, 4e9, null, null}[frame], 0)
	}
}

func TestEqualizeGivesEachPixelItsRank(t *testing.T) {
	for element, white := range map[dtype.Type]int{dtype.Uint8: 255, dtype.Int16: 65535, dtype.Uint32: 65535, dtype.Float64: 65535} {
		for hidden, mask := range map[int][]string{0: nil, 3 * width: {"use: mask, rectangles: {x: [0, 100], y: [0, 3]}"}} {
			t.Run(fmt.Sprint(element, hidden), func(t *testing.T) {
				l := newLab(t)
				l.scan("scan", testscan.Scan{Frames: 2, Type: element, Pixels: paint(sky)})
				o := l.run(slices.Concat([]string{"use: load_frames, invalid: none"}, mask, []string{"use: equalize", "use: write, table: t"})...)
				for frame := range 2 {
					pixels, got := frameOf(frame, sky), o.table("t")[frame].list("signal")
					sorted := slices.Sorted(slices.Values(pixels[hidden:]))
					for i, v := range pixels {
						rank, _ := slices.BinarySearch(sorted, v+0.5)
						if want := float64(white * rank / len(sorted)); i < hidden != math.IsNaN(got[i]) || i >= hidden && got[i] != want {
							t.Fatalf("pixel %d of frame %d is %v, want %v", i, frame, got[i], want)
						}
					}
				}
			})
		}
	}
}

func TestThresholdAndEqualizeAreTheSameEverywhere(t *testing.T) {
	l := newLab(t)
	l.scan("scan1", testscan.Scan{Frames: 2, Type: dtype.Uint16, Pixels: paint(sky)})
	l.scan("scan2", testscan.Scan{Frames: 5, Type: dtype.Uint16, Pixels: paint(sky)})
	l.image("flat.npy", func(y, x int) float64 { return 1 + float64(y+x)/700 })
	l.sameEverywhere("use: load_frames", "use: correct, flat: flat.npy", "use: threshold, bins: 200", "use: write, table: a",
		"use: equalize, from: load_frames, bins: 300", "use: frame_stats", "use: write, table: b")
}
