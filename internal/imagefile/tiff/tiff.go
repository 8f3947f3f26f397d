// Package tiff reads greyscale TIFF and BigTIFF files of any sample type, and writes plain ones.
package tiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"jobrunner/internal/imagefile/raster"
)

// Detect reports whether a file that starts with head is a TIFF.
func Detect(head []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(magic string) bool {
		return bytes.HasPrefix(head, []byte(magic))
	})
}

type image struct {
	container
	pages    []*page // one for each frame, or one for all if they follow it without directories of their own
	contents raster.Contents
}

// Open reads the directory of each page. Previews and transparency masks are not frames.
func Open(src *raster.Source) (raster.Image, error) {
	head, err := src.Bytes(0, 16)
	if err != nil {
		return nil, err
	}
	i := &image{container: container{src, binary.LittleEndian, 4}}
	if head[0] == 'M' {
		i.order = binary.BigEndian
	}
	if i.order.Uint16(head[2:]) == '+' {
		i.word = 8
	}
	cut := i.readPages(i.unsigned(head[i.word : 2*i.word]))
	switch {
	case cut != nil && (len(i.pages) == 0 || !errors.Is(cut, raster.ErrCutShort)):
		return nil, cut
	case len(i.pages) == 0:
		// Writers fill in the place of the first directory last.
		return nil, src.Need(src.Size(), 1)
	}
	i.contents = raster.Sequence(len(i.pages), cut)
	return i, i.applyStack()
}

func (i *image) readPages(offset int64) error {
	// Directories and lists of strips do not overlap, so the file's size bounds the work, even if they form a loop.
	budget := i.src.Size()
	seen := map[int64]bool{}
	for offset != 0 {
		if seen[offset] || budget < 0 {
			return raster.Damaged(offset, "the pages overlap or form a loop")
		}
		seen[offset] = true
		d, err := i.readDirectory(offset)
		if err != nil {
			return err
		}
		const preview, transparency = 1, 4
		offset, budget = d.next, budget-d.size
		if alone := len(i.pages) == 0 && offset == 0; d.number(tagSubfileType, 0)&(preview|transparency) != 0 && !alone {
			continue
		}
		p, err := newPage(d)
		if err != nil {
			return err
		}
		i.pages, budget = append(i.pages, p), budget-int64(len(p.offsets))
	}
	return nil
}

// applyStack takes the axes of a stack from the first page's description. Past 4 GiB, ImageJ writes
// one directory only, and the pixels of all frames after one another.
func (i *image) applyStack() error {
	first := i.pages[0]
	axes := stackAxes(first.description, first.Layout)
	frames, ok := raster.Product(axes...)
	if !ok || frames <= 1 || frames < int64(len(i.pages)) {
		return nil
	}
	stack, err := raster.NewArray(first.directory, first.Type, append(axes, int64(first.Height), int64(first.Width))...)
	if err != nil {
		return err
	}
	switch {
	case len(i.pages) == stack.Frames && i.contents.Cut == nil:
		i.contents.Axes = stack.Axes
	case len(i.pages) == 1 && first.isPlain():
		i.contents = stack.Stored(i.src, first.offsets[0], first.Type.Size())
	case i.contents.Cut == nil:
		return raster.Damaged(first.directory, "the description tells of %d images, but there are %d", frames, len(i.pages))
	case len(i.pages) < stack.Frames:
		i.contents.Frames, i.contents.Axes = stack.Frames, stack.Axes
	}
	return nil
}

func (i *image) page(frame int) *page { return i.pages[min(frame, len(i.pages)-1)] }

func (i *image) Contents() raster.Contents      { return i.contents }
func (i *image) Layout(frame int) raster.Layout { return i.page(frame).Layout }

func (i *image) ReadRows(frame, y0, y1 int, dst []byte) error {
	p := i.page(frame)
	if frame < len(i.pages) {
		return p.readRows(i.src, y0, y1, dst)
	}
	if err := i.src.Fill(dst, p.offsets[0]+int64(frame)*p.Bytes()+int64(y0)*int64(p.RowBytes())); err != nil {
		return err
	}
	p.restore(dst, dst)
	return nil
}

func (i *image) Header(frame int) (raster.Header, error) {
	d, err := i.readDirectory(i.page(frame).directory)
	if err != nil {
		return nil, err
	}
	header := d.header()
	return header, d.err
}

func (*image) Validity(header raster.Header) raster.Validity {
	validity := header.PilatusValidity()
	if blank, err := header.Number("GDAL_NODATA"); err == nil {
		validity.HasBlank, validity.Blank = true, blank
	}
	return validity
}
