//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// addVectorized does what add does with AVX2, if it can.
func (s *stroke) addVectorized(pixels []float64, entries []float32, n int64) bool {
	if hasAVX2 {
		_, _ = pixels[(s.channels-1)*s.plane+n-1], entries[s.nextInX+s.nextInY+n-1]
		addStrokeAVX2(s, &pixels[0], &entries[0], n)
	}
	return hasAVX2
}

//go:noescape
func addStrokeAVX2(s *stroke, pixels *float64, entries *float32, n int64)
