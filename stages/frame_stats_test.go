package stages_test

import (
	"math"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testscan"
)

func TestStatsAreExactAndNullWithoutPixels(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 2, Pixels: paint(func(frame, y, x int) float64 {
		return math.MaxUint32 - float64((1-frame)*(1+y*width+x))
	})})
	const n = height * width
	rows := l.rows("use: frame_stats")
	for column, want := range map[string][2]float64{
		"sum": {n*math.MaxUint32 - n*(n+1)/2, math.NaN()}, "mean": {math.MaxUint32 - (n+1)/2.0, math.NaN()},
		"min": {math.MaxUint32 - n, math.NaN()}, "max": {math.MaxUint32 - 1, math.NaN()}, "valid": {n, 0},
	} {
		near(t, column, rows[0].number(column), want[0], 0)
		near(t, column+" of a frame of gaps", rows[1].number(column), want[1], 0)
	}
}

func TestASumBeyond64BitsFailsTheJob(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 2, Type: dtype.Int64, Pixels: paint(func(frame, _, _ int) float64 { return float64(frame) * -0x1p60 })})
	l.refuses([]string{"frame 1", "64 bits"}, "use: load_frames, invalid: none", "use: frame_stats", "use: write, table: t")
}
