package scan

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
)

// void sets to NaN the values that a file declares invalid.
func (m *Image) void(d declared, stored frameShape) {
	valid := flow.AllFinite()
	if !stored.element.IsFloat() { // floats have been processed, and may rightly be negative or above a counter's limit
		counts := d
		counts.HasBlank = false
		valid, _, _ = Auto.resolve(counts, stored)
	}
	for i, value := range m.Values {
		isBlank := d.HasBlank && (math.Abs(value-d.Blank) <= d.BlankTolerance || stored.element == dtype.Float32 && value == float64(float32(d.Blank)))
		if isBlank || !valid.Holds(value) {
			m.Values[i] = math.NaN()
		}
	}
}

func (m *Image) voidByHeader(file *imagefile.File) error {
	header, err := file.Header(0)
	if err != nil {
		return err
	}
	d, err := (&images{header: header, stated: file.Validity(header)}).validity()
	m.void(d, shapeOf(file, 0))
	return err
}

// voidByDetector takes a dataset as a scan of one frame, to find its detector's limits, masks and gaps.
func (m *Image) voidByDetector(root, image node) (err error) {
	s := &nexusScan{root: root, Scan: &Scan{
		options: Options{Dataset: image.path, FileMask: true},
		input:   flow.Input{Paths: []string{fileOf(root)}},
		shape:   frameShape{m.Height, m.Width, m.Type},
	}}
	if s.location, err = locateNamed(root, image); err != nil {
		return err
	}
	s.detector = s.findDetector()
	d, err := s.validity()
	if err != nil {
		return err
	}
	m.void(d, frameShape{m.Height, m.Width, s.narrowType()})
	masks, err := s.mainMask()
	if err != nil {
		s.UnfitMasks = []string{maskOf(s.detector, "").path}
	}
	masks = append(masks, s.furtherMasks()...)
	m.UnfitMasks = s.UnfitMasks
	gaps, err := gapsOf(image.dataset())
	if err != nil {
		return err
	}
	mask, err := buildMask(s.shape, masks, gaps)
	for i, excluded := range mask {
		if excluded != 0 {
			m.Values[i] = math.NaN()
		}
	}
	return err
}

// gapsOf lists the parts of one image to which a virtual dataset maps no source.
func gapsOf(d *hdf5.Dataset) (gaps []rectangle, err error) {
	if d.Layout() != hdf5.Virtual {
		return nil, nil
	}
	pieces, err := d.Pieces(make([]int, len(d.Shape())), d.Shape())
	for _, piece := range pieces {
		if is[*hdf5.UnmappedError](piece.Err) {
			gaps = append(gaps, rectangleOf(piece))
		}
	}
	return gaps, err
}
