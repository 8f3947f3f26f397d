// Package vector is the CPU's fast code for the kernels that read pixels or events. It gives exactly the bits of their twins
// in package kernels, which define them.
//
// It needs AVX2 and FMA, and uses AVX-512 where that pays. Each function reports what it has done, and leaves the rest to the twin:
// 64-bit integers, the last few pixels of a band, or everything on another processor.
package vector

// Tally is the number of some integers, and their sum, least and greatest.
type Tally struct{ Count, Sum, Min, Max int64 }

// RealTally is the number of some reals, and their least and greatest.
type RealTally struct {
	Count    int64
	Min, Max float64
}

// SkipStep is the number of pixels that Skip looks at together.
const SkipStep = 32
