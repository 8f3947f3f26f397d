// Package raster holds what the readers of image formats share: the bytes of a file, the description of its frames
// and headers, and the kinds of failure. The readers of events take their bytes from it too.
package raster

import (
	"errors"
	"fmt"

	"jobrunner/internal/dtype"
)

// The kinds of failure, for errors.Is.
var (
	ErrUnknownFormat = errors.New("not an image in a known format")
	ErrCutShort      = errors.New("the file is cut short")
	ErrDamaged       = errors.New("the file is damaged")
	ErrUnsupported   = errors.New("not supported")
)

// Limits, far above what instruments write, which keep a damaged size from becoming an allocation.
const (
	MaxSide       = 1 << 24   // rows or columns of a frame
	maxFrames     = 1 << 30   // frames in a file
	MaxHeader     = 16 << 20  // bytes of one header
	maxRatio      = 4096      // unpacked bytes per stored byte, once past FreeExpansion
	FreeExpansion = 256 << 20 // unpacked bytes allowed at any ratio, since an empty mask packs to almost nothing
	maxBytes      = 1 << 56
)

// Damaged is an ErrDamaged that says where and why.
func Damaged(offset int64, format string, args ...any) error {
	return fmt.Errorf("%w at byte %d: %s", ErrDamaged, offset, fmt.Sprintf(format, args...))
}

// Unsupported is an ErrUnsupported that names the feature.
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Image is an open file of one format. Its methods are safe for concurrent use, and trust their arguments.
type Image interface {
	Contents() Contents
	Layout(frame int) Layout
	Header(frame int) (Header, error)
	// Validity interprets a header that this image gave.
	Validity(header Header) Validity
	// ReadRows fills dst, which holds exactly the rows [y0, y1), with little-endian elements.
	ReadRows(frame, y0, y1 int, dst []byte) error
}

// Contents counts the frames of a file.
type Contents struct {
	Frames int   // frames that the file declares or begins
	Axes   []int // lengths of the axes before rows and columns, slowest first; their product is Frames
	Whole  int   // leading frames whose bytes are all there
	Cut    error // an ErrCutShort if Whole is less than Frames
}

// Sequence describes whole frames that follow one another, and one more that is not whole if cut is an error.
func Sequence(whole int, cut error) Contents {
	contents := Contents{Frames: whole, Whole: whole, Cut: cut}
	if cut != nil {
		contents.Frames++
	}
	if contents.Frames > 1 {
		contents.Axes = []int{contents.Frames}
	}
	return contents
}

// Layout is the shape and storage of one frame.
type Layout struct {
	Height, Width int
	Type          dtype.Type
	Compression   string // "none", or the name of the method
	BandRows      int    // bands that start at multiples of this decode nothing twice
}

// RowBytes is the size of one row in memory.
func (l Layout) RowBytes() int { return l.Width * l.Type.Size() }

// Bytes is the size of the frame in memory.
func (l Layout) Bytes() int64 { return int64(l.Height) * int64(l.RowBytes()) }

// Validity is what a file says about the pixels that hold no measurement.
type Validity struct {
	Negative       bool // negative values mark gaps and bad pixels
	HasSaturation  bool
	Saturation     float64 // values above this are invalid
	HasBlank       bool
	Blank          float64 // values within BlankTolerance of this are invalid
	BlankTolerance float64
}

// Array is a row-major array whose last two axes are frames.
type Array struct {
	Frame  Layout
	Axes   []int
	Frames int
}

// NewArray checks a shape, slowest axis first, which a header at offset declares. The frames are taken as uncompressed.
func NewArray(offset int64, element dtype.Type, shape ...int64) (Array, error) {
	lead := len(shape) - 2
	if lead < 0 {
		return Array{}, Unsupported("an array of shape %v; an image has at least two axes", shape)
	}
	if size, ok := Product(shape...); !ok || size == 0 {
		return Array{}, Damaged(offset, "no image has the shape %v", shape)
	}
	frames, _ := Product(shape[:lead]...)
	if shape[lead] > MaxSide || shape[lead+1] > MaxSide || frames > maxFrames {
		return Array{}, Unsupported("the shape %v; the limits are %d frames and %d pixels a side", shape, maxFrames, MaxSide)
	}
	array := Array{Frames: int(frames), Frame: Layout{int(shape[lead]), int(shape[lead+1]), element, "none", 1}}
	for _, length := range shape[:lead] {
		array.Axes = append(array.Axes, int(length))
	}
	return array, nil
}

// Pixels counts the elements of all frames.
func (a Array) Pixels() int64 { return int64(a.Frames) * int64(a.Frame.Height) * int64(a.Frame.Width) }

// Bytes is the size of all frames in memory.
func (a Array) Bytes() int64 { return a.Pixels() * int64(a.Frame.Type.Size()) }

// Index is the number of the first element in a row.
func (a Array) Index(frame, y int) int64 {
	return (int64(frame)*int64(a.Frame.Height) + int64(y)) * int64(a.Frame.Width)
}

// Stored describes the array as it lies uncompressed from offset, in elements of the given size.
func (a Array) Stored(src *Source, offset int64, size int) Contents {
	total := a.Pixels() * int64(size)
	present := min(max(src.Size()-offset, 0), total)
	whole := present / (total / int64(a.Frames))
	return Contents{Frames: a.Frames, Axes: a.Axes, Whole: int(whole), Cut: src.Need(offset, total)}
}

// Product multiplies lengths. It fails if one is negative, or if the result could overflow as a count of bytes.
func Product(lengths ...int64) (product int64, ok bool) {
	product = 1
	for _, length := range lengths {
		if length < 0 || length > 0 && product > maxBytes/length {
			return 0, false
		}
		product *= length
	}
	return product, true
}

// CheckExpansion refuses data that claim to unpack to far more than real data do.
func CheckExpansion(unpacked, stored int64) error {
	if unpacked > FreeExpansion && unpacked/maxRatio > stored {
		return Unsupported("%d bytes that unpack to more than %d times as many; store the image uncompressed", stored, maxRatio)
	}
	return nil
}
