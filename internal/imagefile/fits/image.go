package fits

import (
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

var storedTypes = map[int64]dtype.Type{8: dtype.Uint8, 16: dtype.Int16, 32: dtype.Int32, 64: dtype.Int64, -32: dtype.Float32, -64: dtype.Float64}

type image struct {
	raster.Array
	src      *raster.Source
	hdu      *HDU
	header   raster.Header
	scaling  scaling
	tiles    *tiles // nil for a plain image
	contents raster.Contents
}

// Open opens the first HDU that holds an image.
func Open(src *raster.Source) (raster.Image, error) {
	return open(src, (*HDU).holdsImage, func(int) error {
		return errors.New("no HDU holds an image; a table of events is read by load_events")
	})
}

// OpenHDU opens the image in an HDU, counted from 0.
func OpenHDU(src *raster.Source, index int) (raster.Image, error) {
	return open(src, func(hdu *HDU) bool { return hdu.Index == index }, func(count int) error {
		return fmt.Errorf("there is no HDU %d; the file has %d, counted from 0", index, count)
	})
}

func open(src *raster.Source, wanted func(*HDU) bool, absent func(count int) error) (raster.Image, error) {
	var primary raster.Header
	count := 0
	for hdu, err := range Walk(src) {
		if err != nil {
			return nil, err
		}
		if wanted(hdu) {
			return newImage(src, hdu, primary)
		}
		if count++; count == 1 {
			primary = hdu.Header
		}
	}
	return nil, absent(count)
}

// HDUs gives the number of the HDU that an open image is, and of the others with an image.
func HDUs(opened raster.Image) (own int, others []int, isFITS bool) {
	i, isFITS := opened.(*image)
	if !isFITS {
		return 0, nil, false
	}
	for hdu, err := range Walk(i.src) {
		if err == nil && hdu.Index != i.hdu.Index && hdu.holdsImage() { // damage further on does not harm this image
			others = append(others, hdu.Index)
		}
	}
	return i.hdu.Index, others, true
}

func (h *HDU) isCompressed() bool { return h.Kind == "BINTABLE" && h.flag("ZIMAGE") }

func (h *HDU) holdsImage() bool {
	if h.isCompressed() {
		return h.DataSize > 0 && h.integers().Optional("ZNAXIS", 0) >= 2
	}
	return h.Kind == "IMAGE" && h.DataSize > 0 && len(h.Shape) >= 2
}

func newImage(src *raster.Source, hdu *HDU, primary raster.Header) (*image, error) {
	if !hdu.holdsImage() {
		return nil, fmt.Errorf("HDU %d (%s of shape %v) holds no image; leave hdu out to take the first that does", hdu.Index, hdu.Kind, hdu.Shape)
	}
	bitpix, shape := hdu.Bitpix, hdu.Shape
	numbers := hdu.integers()
	if hdu.isCompressed() {
		bitpix, shape = numbers.Required("ZBITPIX"), readShape(numbers, "ZNAXIS")
	}
	stored, ok := storedTypes[bitpix]
	if numbers.Err != nil {
		return nil, numbers.Err
	}
	if !ok {
		return nil, raster.Damaged(hdu.Offset, "ZBITPIX is %d", bitpix)
	}
	// Instruments put what all extensions share, such as the exposure time, in the primary header.
	i := &image{src: src, hdu: hdu, header: slices.Concat(hdu.Header, primary)}
	var err error
	if i.scaling, err = readScaling(hdu, stored); err != nil {
		return nil, err
	}
	if i.Array, err = raster.NewArray(hdu.Offset, i.scaling.physical, shape...); err != nil {
		return nil, err
	}
	if !hdu.isCompressed() {
		i.contents = i.Stored(src, hdu.DataOffset, stored.Size())
		return i, nil
	}
	if i.tiles, err = newTiles(src, hdu, stored, shape); err != nil {
		return nil, err
	}
	if !stored.IsFloat() {
		if err := i.scaling.adopt(src, hdu, i.tiles.table); err != nil {
			return nil, err
		}
	}
	i.Frame.Compression, i.Frame.BandRows = i.tiles.method, i.tiles.height()
	i.contents = raster.Contents{Frames: i.Frames, Axes: i.Axes, Whole: i.Frames}
	return i, raster.CheckExpansion(i.Bytes(), hdu.DataSize)
}

func (i *image) Contents() raster.Contents              { return i.contents }
func (i *image) Layout(int) raster.Layout               { return i.Frame }
func (i *image) Header(int) (raster.Header, error)      { return i.header, nil }
func (i *image) Validity(raster.Header) raster.Validity { return i.scaling.validity() }

func (i *image) ReadRows(frame, y0, y1 int, dst []byte) error {
	size := i.scaling.stored.Size()
	stored := dst[:(y1-y0)*i.Frame.Width*size]
	if i.tiles != nil {
		if err := i.tiles.readRows(frame, y0, y1, stored); err != nil {
			return err
		}
	} else {
		if err := i.src.Fill(stored, i.hdu.DataOffset+i.Index(frame, y0)*int64(size)); err != nil {
			return err
		}
		raster.Swap(stored, size)
	}
	i.scaling.apply(dst)
	return nil
}
