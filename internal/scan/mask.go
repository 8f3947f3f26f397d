package scan

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
)

// maxImagePixels limits the masks and calibration images, which are held whole.
const maxImagePixels = 1 << 30

// maskOf finds a detector's mask, or that of one of its channels.
func maskOf(detector node, channel string) node {
	return detector.first(channel+"_channel/pixel_mask", "pixel_mask", "detectorSpecific/pixel_mask")
}

// mask joins the file's mask and the gaps between modules. It is nil if it would exclude nothing.
func (s *nexusScan) mask() (*flow.Constant, error) {
	stored, err := s.storedMask()
	if err != nil {
		return nil, fmt.Errorf("%w; set file_mask to false to do without it", err)
	}
	var gaps []rectangle
	if s.options.Invalid == Auto {
		gaps = s.gaps
	}
	if stored == nil && gaps == nil {
		return nil, nil
	}
	if s.shape.pixels() > maxImagePixels {
		return nil, fmt.Errorf("frames of %s are too large for a mask", s.shape)
	}
	digest := xxh3.New()
	fmt.Fprint(digest, s.shape.height, s.shape.width, gaps)
	if stored != nil {
		if err := digestStored(digest, stored); err != nil {
			return nil, err
		}
	}
	// A night's scans repeat one mask, and decoding it costs more than reducing a short scan.
	return flow.Cached(s.job.Cache, fmt.Sprintf("file mask %x", digest.Sum128().Bytes()), func() (*flow.Constant, int64, error) {
		mask, err := buildMask(s.shape, stored, gaps)
		if err != nil || !slices.Contains(mask, 1) {
			return nil, 0, err
		}
		return flow.NewConstant(mask), int64(len(mask)), nil
	})
}

func (s *nexusScan) storedMask() (*hdf5.Dataset, error) {
	n := maskOf(s.detector, s.channelName)
	switch d := n.dataset(); {
	case s.options.FileMask && n.broken():
		return nil, fmt.Errorf("the mask %s: %w", n, n.err)
	case !s.options.FileMask || !n.numeric() || d.Len() == 0:
		return nil, nil
	case !s.fits(n) || d.Len() != s.shape.pixels():
		return nil, fmt.Errorf("the mask %s has shape %v, and the frames are %d×%d", d, d.Shape(), s.shape.height, s.shape.width)
	}
	s.MaskPath = n.path
	return n.dataset(), nil
}

func buildMask(shape frameShape, stored *hdf5.Dataset, gaps []rectangle) ([]uint8, error) {
	mask := make([]uint8, shape.pixels())
	if stored != nil {
		raw, err := readWhole(stored)
		if err != nil {
			return nil, err
		}
		row := make([]float64, shape.width)
		for y := range shape.height {
			dtype.Convert(row, raw[y*shape.width*stored.Type().Size():], stored.Type())
			for x, flags := range row {
				if flags != 0 {
					mask[y*shape.width+x] = 1
				}
			}
		}
	}
	for _, gap := range gaps {
		for y := gap.y; y < gap.y+gap.height; y++ {
			for x := gap.x; x < gap.x+gap.width; x++ {
				mask[y*shape.width+x] = 1
			}
		}
	}
	return mask, nil
}

// readWhole reads a calibration image. Writers of masks leave out the parts that equal the fill value.
func readWhole(d *hdf5.Dataset) ([]byte, error) {
	raw := make([]byte, d.Len()*d.Type().Size())
	return raw, d.Filling(hdf5.FillUnwritten|hdf5.FillUnmapped).Read(make([]int, len(d.Shape())), d.Shape(), raw)
}

// digestStored writes all that decides a dataset's values, without decoding them where it can.
func digestStored(digest io.Writer, d *hdf5.Dataset) error {
	fmt.Fprintf(digest, "%v %v %v %v %x", d.Datatype(), d.Shape(), d.ChunkShape(), d.Filters(), d.FillValue())
	if offset, err := d.Offset(); err == nil {
		return copyStored(digest, d, offset, int64(d.Len()*d.Datatype().Size))
	}
	if d.Layout() != hdf5.Chunked {
		raw, err := readWhole(d)
		_, _ = digest.Write(raw) // a hash takes anything
		return err
	}
	chunks, err := d.Chunks()
	for i := 0; i < len(chunks) && err == nil; i++ {
		fmt.Fprint(digest, chunks[i].Index, chunks[i].Size, chunks[i].FilterMask)
		err = copyStored(digest, d, chunks[i].Offset, int64(chunks[i].Size))
	}
	return err
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func copyStored(w io.Writer, d *hdf5.Dataset, offset, size int64) error {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(w, io.NewSectionReader(d.Source(), offset, size), buffer[:])
	return err
}
