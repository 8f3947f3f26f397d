package stages_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

// A second axis of one bin changes no count, but takes the pixels through the kernel for events.
func TestSmallIntegersAreBinnedAsEventsWouldBe(t *testing.T) {
	const axis = "{column: value, edges: [2, 2.5, 3, 40, 41, 100.5]}"
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int8, dtype.Uint16, dtype.Int16} {
		t.Run(element.String(), func(t *testing.T) {
			least, greatest := element.Limits()
			value := func(frame, y, x int) float64 {
				random := rand.New(rand.NewPCG(uint64(frame), uint64(y*width+x)))
				return [...]float64{least, greatest, greatest - 1, float64(random.IntN(5)), float64(random.IntN(120))}[random.IntN(5)]
			}
			l := newLab(t)
			l.scan("scan", testscan.Scan{Frames: 11, Type: element, Pixels: paint(value)})
			through := func(axes string) []string {
				return []string{"use: load_frames, invalid: max", "use: mask, rectangles: {x: [0, 100], y: [0, 10]}", "use: histogram, axes: [" + axes + "]", writeResult}
			}
			want := make([]float64, 5)
			for frame := range 11 {
				for _, v := range frameOf(frame, value)[10*width:] {
					if above := slices.IndexFunc([]float64{2, 2.5, 3, 40, 41, 100.5}, func(edge float64) bool { return edge > v }); above > 0 {
						want[above-1]++
					}
				}
			}
			byLevel, asEvents := l.run(through(axis)...), l.run(through("{column: frame, edges: [0, 11]}, "+axis)...)
			byLevel.holds("count", want...)
			asEvents.holds("count", want...)
			if got, want := byName(byLevel.Jobs[0].Counts), byName(asEvents.Jobs[0].Counts); want["pixels in no bin: value is below the range"] == 0 || !maps.Equal(got, want) {
				t.Errorf("the pixels in no bin are %v, want %v", got, want)
			}
			if element == dtype.Int16 {
				l.sameEverywhere(through(axis)...)
			}
		})
	}
}
