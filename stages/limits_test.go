package stages_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

// The limits of docs/limits.md that the readers' own tests leave out.
func TestPastALimitTheRefusalIsClearAndCheap(t *testing.T) {
	const stats, count = "use: frame_stats", "use: histogram, axes: [{column: a, range: [0, 1], bins: 1}]"
	each := func(n int, format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	axis := "{column: c%d, range: [1, 9], bins: 16777216, scale: log},"
	events := []byte("a" + each(17, ",c%d") + "\n1" + strings.Repeat(",1", 17) + "\n")
	image := func(shape ...int) []byte { return npy.Preamble(dtype.Uint8, shape...) }
	for _, c := range []struct {
		content     []byte
		zeros       int64 // after the content, where they take no room on disk
		load, stage string
		says        string
	}{
		{image(1, 1<<24+1), 0, "frames", stats, "16777216 pixels a side"},
		{image(1<<30+1, 2, 2), 0, "frames", stats, "1073741824 frames"},
		{[]byte("{\nDim_1 = 2 ;\n"), 1 << 30, "frames", stats, "does not end within 16777216 bytes"},
		{image(1<<15, 1<<14+1), 1 << 30, "frames", "use: integrate, poni: detector.poni, bins: 9", "536870912 pixels"},
		{image(1<<20+1, 2), 1 << 30, "frames", "use: integrate, poni: detector.poni, bins: 9", "cannot be placed"},
		{image(2, 2), 4, "frames", "use: integrate, poni: detector.poni, bins: 4097, azimuth_bins: 4096", "16777216 in all"},
		{image(2, 2), 1 << 30, "frames", "use: integrate, poni: input, bins: 9", "too large to be a PONI"},
		{image(2, 2), 1 << 30, "frames, carry: {a: {file: input}}", stats, "over 64 MiB"},
		{image(2, 2), 4, "frames", "use: roi, regions: {" + each(4097, "r%d: {x: [0, 1]},") + "}", "4096"},
		{events, 0, "events", "use: histogram, axes: [{column: a, range: [0, 1], bins: 16777217}]", "16777216"},
		{events, 0, "events", "use: histogram, axes: [" + each(4, axis) + "]", "more than 2147483647 bins"},
		{events, 0, "events", "use: derive, columns: {b: " + each(17, "c%d + ") + "1}", "more than 16 of the file's columns"},
		{events, 0, "events", "use: convert, to: [dspacing], calibration: ids.csv", "may span at most 67108864"},
		{append([]byte("a\n1\n\""), bytes.Repeat([]byte("1\n"), 3<<20)...), 0, "events", count, "has no end"},
	} {
		l := newLab(t)
		l.scan("unused", testscan.Scan{Frames: 1, Pixels: even(1)})
		l.file("ids.csv", []byte("id,difc\n0,1\n67108864,1\n"))
		l.inputs = "input"
		if err := os.Truncate(l.file(l.inputs, c.content), int64(len(c.content))+c.zeros); err != nil {
			t.Fatal(err)
		}
		done := testenv.Frugal(t, 256<<20)
		l.refuses([]string{c.says}, "use: load_"+c.load, c.stage, "use: write, table: t")
		done()
	}
}
