package scan

import (
	"testing"

	"jobrunner/internal/testscan"
)

func BenchmarkOpen(b *testing.B) {
	const side = 2100
	mask := make([]uint32, side*side)
	for i := 0; i < len(mask); i += 997 {
		mask[i] = 2
	}
	for name, s := range map[string]testscan.Scan{
		"4M mask":              {Height: side, Width: side, Frames: 2, Mask: mask},
		"50000 frames":         {Height: height, Width: width, Frames: 50000, FramesPerFile: 1000},
		"50000 virtual frames": {Height: height, Width: width, Frames: 50000, FramesPerFile: 1000, Virtual: true},
	} {
		b.Run(name, func(b *testing.B) {
			s.Pixels = func(int, []float64) {}
			master, err := testscan.Write(b.TempDir(), "scan", s)
			check(b, err)
			job := newJob(b)
			var closeFiles func()
			job.Defer = func(release func()) { closeFiles = release }
			_, err = job.open(Options{FileMask: true}, master) // as an earlier scan of the night would
			check(b, err)
			closeFiles()
			for b.Loop() {
				_, err := job.open(Options{FileMask: true}, master)
				check(b, err)
				closeFiles()
			}
		})
	}
}
