package stages_test

import (
	"fmt"
	"slices"
	"testing"

	"jobrunner/internal/testscan"
)

func TestDoubtfulShapesAndCalibrationsGetAWarning(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1), Extra: map[string]any{"entry/data/offset": 0.0}})
	l.file("cut.poni", []byte("PixelSize1: 1e-4\nPixelSize2: 1e-4\nDistance: 0.02\nPoni1: 0\nPoni2: 0\nRot1: 0.1"))
	warns := func(stage string, phrases ...string) {
		t.Helper()
		l.run("use: load_frames", "use: "+stage, "use: write, table: t").warns(phrases...)
	}
	warns("mask, circles: [{x: 0, y: 0, radius: 2}, {x: 1013, y: 1106, radius: 25}]", "circles.1")
	warns("mask, rectangles: [{x: [0, 10], y: [60, 99]}]", "rectangles.0")
	warns("mask, rectangles: [{x: [0, 999], y: [0, 999], outside: true}]")
	warns("integrate, poni: cut.poni, unit: r_mm, bins: 1", "cut.poni has no line for Rot2, Rot3")
	warns("integrate, poni: detector.poni, bins: 1")
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1), Extra: map[string]any{"entry/data/offset": 5.0}})
	warns("frame_stats", "/entry/data/offset")
}

func TestAFrameWithAnotherBlankValueGetsAWarning(t *testing.T) {
	frame := func(fields string) []byte {
		return fmt.Appendf(nil, "%-510s}\nabcd", "{\nDim_1 = 2 ;\nDim_2 = 2 ;\nDataType = UnsignedByte ;\nSize = 4 ;\n"+fields)
	}
	for _, c := range []struct {
		first, later, load string
		phrases            []string
	}{
		{"Dummy = 97 ;\n", "Dummy = 98 ;\n", "", []string{"(the blank value 98) than the first frame (the blank value 97)"}},
		{"", "Dummy = 98 ;\n", "", []string{"(the blank value 98) than the first frame (none)"}},
		{"Dummy = 97 ;\n", "Dummy = 97 ;\nDDummy = 0.1 ;\n", "", nil},
		{"Dummy = 97 ;\n", "", "", nil},
		{"Dummy = 97 ;\n", "Dummy = 98 ;\n", ", invalid: none", nil},
	} {
		stack, series := newLab(t), newLab(t)
		stack.file("a.edf", slices.Concat(frame(c.first), frame(c.later)))
		series.file("a_1.edf", frame(c.first))
		series.file("a_2.edf", frame(c.later))
		for _, l := range []*lab{stack, series} {
			l.inputs = "*.edf"
			l.run("use: load_frames"+c.load, "use: frame_stats", "use: write, table: t").warns(c.phrases...)
		}
	}
}
