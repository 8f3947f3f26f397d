// Package operand holds the types that several kernels take.
// Each field is 8 bytes on a GPU, in the order of the struct of the same name in the kernels' headers.
package operand

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
)

// Range is a set of pixel values: from Lo to Hi inclusive, but for Blank, which is NaN if there is none.
type Range struct{ Lo, Hi, Blank float64 }

// Holds reports whether v is in the set.
func (r Range) Holds(v float64) bool { return v >= r.Lo && v <= r.Hi && v != r.Blank }

// Frames is a band of rows of N frames, with what is to be applied to them.
type Frames struct {
	Data     device.Buffer // starts at row Y0 of the first frame
	Variance device.Buffer // float64, laid out as Data, which is then float64 too; if empty, a count is its own variance
	Stride   int64         // bytes from frame to frame
	Type     int64         // a dtype.Type
	N        int64
	Width    int64
	Y0, Y1   int64
	Valid    Range
	// These cover the whole frame, and each may be empty.
	Mask, Dark, Flat device.Buffer
}

// Element is the stored type of a pixel.
func (f *Frames) Element() dtype.Type { return dtype.Type(f.Type) }

// Pixels is the number of pixels in one frame's band.
func (f *Frames) Pixels() int64 { return (f.Y1 - f.Y0) * f.Width }

// Whole reports whether the values are integers that no correction changes.
func (f *Frames) Whole() bool { return !f.Element().IsFloat() && f.Dark.Size == 0 && f.Flat.Size == 0 }
