package scan

import (
	"fmt"
	"math"
	"regexp"
	"slices"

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

// storedMask is a mask in the file.
type storedMask struct {
	*hdf5.Dataset
	numbered bool
}

// excludes goes by NeXus for a numbered mask, whose upper 16 bits only tag a pixel. In pixel_mask any flag counts, as in pyFAI.
func (m storedMask) excludes(flags float64) bool {
	return flags != 0 && (!m.numbered || math.Mod(flags, 1<<16) != 0)
}

// mask joins the file's masks and the gaps between modules. It is nil if it would exclude nothing.
func (s *nexusScan) mask() (*flow.Constant, error) {
	stored, err := s.mainMask()
	if err != nil {
		return nil, fmt.Errorf("%w; set file_mask to false to do without it", err)
	}
	if s.options.FileMask {
		stored = append(stored, s.furtherMasks()...)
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
	for _, m := range stored {
		fmt.Fprint(digest, m.numbered)
		if err := digestStored(digest, m.Dataset); err != nil {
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

var maskName = regexp.MustCompile(`^pixel_mask(_\d+)?$`)

// furtherMasks are the others that NeXus counts for these frames: a detector's numbered ones,
// and that of a detector which holds them somewhere unusual, as in an NXsubentry.
func (s *nexusScan) furtherMasks() (masks []storedMask) {
	detector := s.detector
	if detector.object == nil && s.group.is("NXdetector") {
		detector = s.group
	}
	names, _ := detector.names() // an absent detector has none
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !maskName.MatchString(name) }) {
		switch n, numbered := detector.child(name), name != "pixel_mask"; {
		case !numbered && s.detector.object != nil, n.numeric() && n.dataset().Len() == 0:
		case n.numeric() && s.coversFrame(n):
			masks, s.Masks = append(masks, storedMask{n.dataset(), numbered}), append(s.Masks, n.path)
		default:
			s.UnfitMasks = append(s.UnfitMasks, n.path)
		}
	}
	return masks
}

func (s *nexusScan) coversFrame(n node) bool {
	return s.fits(n) && n.dataset().Len() == s.shape.pixels()
}

func (s *nexusScan) mainMask() ([]storedMask, error) {
	n := maskOf(s.detector, s.channelName)
	switch d := n.dataset(); {
	case s.options.FileMask && n.broken():
		return nil, fmt.Errorf("the mask %s: %w", n, n.err)
	case !s.options.FileMask || !n.numeric() || d.Len() == 0:
		return nil, nil
	case !s.coversFrame(n):
		return nil, fmt.Errorf("the mask %s has shape %v, and the frames are %d×%d", d, d.Shape(), s.shape.height, s.shape.width)
	}
	s.Masks = []string{n.path}
	return []storedMask{{Dataset: n.dataset()}}, nil
}

func buildMask(shape frameShape, masks []storedMask, gaps []rectangle) ([]uint8, error) {
	mask := make([]uint8, shape.pixels())
	for _, stored := range masks {
		raw, err := readWhole(stored.Dataset)
		if err != nil {
			return nil, err
		}
		row := make([]float64, shape.width)
		for y := range shape.height {
			dtype.Convert(row, raw[y*shape.width*stored.Type().Size():], stored.Type())
			for x, flags := range row {
				if stored.excludes(flags) {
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
