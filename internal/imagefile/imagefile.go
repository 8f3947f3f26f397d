// Package imagefile reads frames from CBF, EDF, TIFF, FITS, NumPy and Fit2D mask files, also gzipped or
// bzipped. The format is told by content, not by name.
package imagefile

import (
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/imagefile/edf"
	"jobrunner/internal/imagefile/fit2d"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
)

// What a file tells about its frames.
type (
	// Layout is the shape and storage of one frame.
	Layout = raster.Layout
	// Header is the fields of a frame in the file's order.
	Header = raster.Header
	// Validity is what a file says about the pixels that hold no measurement.
	Validity = raster.Validity
)

// The kinds of failure, for errors.Is.
var (
	ErrUnknownFormat = raster.ErrUnknownFormat
	ErrCutShort      = raster.ErrCutShort // it may still be growing
	ErrDamaged       = raster.ErrDamaged
	ErrUnsupported   = raster.ErrUnsupported // a feature of the format that is not read, or a size past the limits
)

type format struct {
	name   string
	detect func(head []byte) bool
	open   func(*raster.Source) (raster.Image, error)
}

// CBF comes last, as it alone is also known by text that is not at the start.
var formats = []format{
	{"npy", npy.Detect, npy.Open},
	{"Fit2D mask", fit2d.Detect, fit2d.Open},
	{"TIFF", tiff.Detect, tiff.Open},
	{"FITS", fits.Detect, fits.Open},
	{"EDF", edf.Detect, edf.Open},
	{"CBF", cbf.Detect, cbf.Open},
}

func identify(head []byte) int {
	return slices.IndexFunc(formats, func(f format) bool { return f.detect(head) })
}

// Detect reports whether a file that starts with head is in one of the formats.
func Detect(head []byte) bool { return identify(head) >= 0 }

// File is an open image file. Its methods, but for Close, are safe for concurrent use.
// Those that take a frame need it to be below Whole.
type File struct {
	Path    string
	Format  string // "CBF", "EDF", "TIFF", "FITS", "npy" or "Fit2D mask"
	Wrapper string // "gzip" or "bzip2" if the whole file is compressed, or ""
	raster.Contents

	src   *raster.Source
	image raster.Image
}

// Options are the choices in opening a file.
type Options struct {
	// HDU picks a part of a FITS file, from 0. By default it is the first that holds an image.
	HDU *int
	// AllowPartial opens a file that is cut short if it has whole frames. File.Cut then says what is missing.
	AllowPartial bool
}

// Open opens a file with the default options.
func Open(path string) (*File, error) { return Options{}.Open(path) }

// Open reads as much of a file as it takes to describe the frames. Errors name the file.
func (o Options) Open(path string) (*File, error) {
	src, err := raster.Open(path, Detect)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file, err := o.describe(path, src)
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	return file, nil
}

func (o Options) describe(path string, src *raster.Source) (*File, error) {
	kind := formats[identify(src.Head())]
	if o.HDU != nil && kind.name == "FITS" {
		kind.open = func(src *raster.Source) (raster.Image, error) { return fits.OpenHDU(src, *o.HDU) }
	}
	image, err := kind.open(src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file := &File{Path: path, Format: kind.name, Wrapper: src.Wrapper, Contents: image.Contents(), src: src, image: image}
	if file.Cut != nil {
		file.Cut = file.inFrame(file.Whole, file.Cut)
		if !o.AllowPartial || file.Whole == 0 {
			return nil, file.Cut
		}
	}
	return file, nil
}

// Close releases the file.
func (f *File) Close() error { return f.src.Close() }

// Layout gives a frame's shape, element type and compression. Frames of one EDF or TIFF file may differ.
func (f *File) Layout(frame int) Layout { return f.image.Layout(frame) }

// Header parses a frame's header, anew at each call.
func (f *File) Header(frame int) (Header, error) {
	header, err := f.image.Header(frame)
	return header, f.inFrame(frame, err)
}

// Validity tells which pixels are invalid according to a header of this file.
func (f *File) Validity(header Header) Validity { return f.image.Validity(header) }

// HDUs gives, for a FITS file, the number of the HDU that is read, and of the others with an image.
func (f *File) HDUs() (read int, others []int, isFITS bool) { return fits.HDUs(f.image) }

// ReadRows puts the rows [y0, y1) of a frame at the start of dst, as little-endian elements.
func (f *File) ReadRows(frame, y0, y1 int, dst []byte) error {
	if frame >= f.Whole && frame < f.Frames {
		return f.Cut
	}
	if frame < 0 || frame >= f.Frames {
		return fmt.Errorf("%s has %d frames, so no frame %d", f.Path, f.Frames, frame)
	}
	layout := f.Layout(frame)
	size := (y1 - y0) * layout.RowBytes()
	if y0 < 0 || y1 < y0 || y1 > layout.Height || size > len(dst) {
		return f.inFrame(frame, fmt.Errorf("cannot read rows [%d, %d) of %d into %d bytes", y0, y1, layout.Height, len(dst)))
	}
	if size == 0 {
		return nil
	}
	return f.inFrame(frame, f.image.ReadRows(frame, y0, y1, dst[:size:size]))
}

func (f *File) inFrame(frame int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, frame %d: %w", f.Path, frame, err)
}
