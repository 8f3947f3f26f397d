package scan

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"jobrunner/internal/flow"
	"jobrunner/internal/imagefile"
)

// images is what a file of images and a series of them share. Their frames are decoded on the host.
type images struct {
	header imagefile.Header // of the first frame
	stated imagefile.Validity
	band   int
	warned atomic.Bool // of a frame with another rule
}

func (*images) Packing() (blockBytes int, maxStored int64) { return 0, 0 }
func (m *images) RowsTogether() int                        { return max(1, m.band) }
func (*images) Held() int64                                { return 0 }
func (*images) StoredSize(int64) int64                     { return 0 }
func (*images) ReadStored(int64, int64, []byte) error      { return errors.ErrUnsupported }

func (*images) mask() (*flow.Constant, error) { return nil, nil }

func (m *images) validity() (declared, error) { //nolint:unparam // the source interface needs the error
	name, _ := m.header.Text("Detector")
	return declared{Validity: m.stated, eiger: strings.Contains(strings.ToLower(name), "eiger")}, nil
}

// compareRule warns of a frame that marks other values as invalid than the first. Some writers state the rule only once.
func (m *images) compareRule(s *Scan, file *imagefile.File, frame int, record int64) {
	if record == 0 || s.options.Invalid != Auto || m.warned.Load() {
		return
	}
	header, err := file.Header(frame)
	stated := file.Validity(header)
	if err != nil || stated == m.stated || !stated.HasBlank && !stated.HasSaturation {
		return // whether a frame is damaged is for its pixels to show
	}
	_, _, first := Auto.resolve(declared{Validity: m.stated}, s.shape)
	if _, _, own := Auto.resolve(declared{Validity: stated}, s.shape); own != first && !m.warned.Swap(true) {
		s.job.Log.Warn(fmt.Sprintf("%s marks other pixels as invalid (%s) than the first frame (%s), whose rule is used; "+
			"leave them out with below or above of mask, or make such frames a job of their own", s.Frames.Place(record), own, first))
	}
}

// firstGeometry is that of the first frame.
func (m *images) firstGeometry(drift func() (wavelength, position error)) *flow.Header {
	name, _ := m.header.Text("Detector")
	g, err := m.header.Geometry()
	if err != nil && name == "" {
		return nil
	}
	if err != nil {
		g.BeamX, g.BeamY, drift = math.NaN(), math.NaN(), nil
	}
	return &flow.Header{
		Detector: name, Distance: g.Distance, Wavelength: g.Wavelength, PixelWidth: g.PixelX, PixelHeight: g.PixelY,
		BeamX: g.BeamX, BeamY: g.BeamY, TwoTheta: g.TwoTheta, Drift: drift,
	}
}

// adopt makes a file's first frame the model for all of a scan.
func (m *images) adopt(s *Scan, file *imagefile.File) (err error) {
	switch o := s.options; {
	case o.Dataset != "" || o.Entries != "":
		return fmt.Errorf("dataset and entries are for HDF5 files, and %s is %s", file.Path, file.Format)
	case o.HDU != nil && file.Format != "FITS":
		return fmt.Errorf("hdu is for FITS files, and %s is %s", file.Path, file.Format)
	}
	if m.header, err = file.Header(0); err != nil {
		return err
	}
	s.shape, m.stated, m.band = shapeOf(file, 0), file.Validity(m.header), file.Layout(0).BandRows
	return s.refuseChannel()
}

func shapeOf(file *imagefile.File, frame int) frameShape {
	layout := file.Layout(frame)
	return frameShape{layout.Height, layout.Width, layout.Type}
}

// imageStack is a scan in one file that is not HDF5.
type imageStack struct {
	*Scan
	images
	file      *imagefile.File
	hdu       int
	otherHDUs []int // with an image
}

func (s *imageStack) survey() (err error) {
	if s.file, err = openImages(s.input.Paths[0], imagefile.Options{HDU: s.options.HDU, AllowPartial: true}); err != nil {
		return err
	}
	s.job.Defer(func() { _ = s.file.Close() }) // it was only read
	if s.file.Frames == 0 {
		return nil
	}
	if err := s.adopt(s.Scan, s.file); err != nil {
		return err
	}
	for frame := 1; frame < s.file.Whole && s.hasHeaderPerFrame(); frame++ {
		if shape := shapeOf(s.file, frame); shape != s.shape {
			return fmt.Errorf("frame %d of %s is %s, unlike the first, which is %s", frame, s.file.Path, shape, s.shape)
		}
	}
	s.census.add(int64(s.file.Whole))
	s.census.lose(int64(s.file.Frames-s.file.Whole), s.name(s.file.Path)+" is cut short")
	s.bounded = s.file.Format == "CBF" && s.options.NoSeries
	s.Frames, s.axes, s.Found = s, s.file.Axes, "every frame of this "+s.file.Format+" file"
	var isFITS bool
	if s.hdu, s.otherHDUs, isFITS = s.file.HDUs(); isFITS {
		s.Found = fmt.Sprintf("HDU %d of this FITS file", s.hdu)
	}
	return nil
}

func (s *imageStack) warnings() []string {
	if s.options.HDU != nil || len(s.otherHDUs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("only HDU %d is read, and the file has further images in HDU %s; set hdu to the one that you mean",
		s.hdu, listOf(s.otherHDUs, strconv.Itoa))}
}

func (s *imageStack) hasHeaderPerFrame() bool {
	return s.file.Format == "EDF" || s.file.Format == "TIFF"
}

func (s *imageStack) geometry() *flow.Header {
	if s.census.present == 1 || !s.hasHeaderPerFrame() {
		return s.firstGeometry(nil)
	}
	return s.firstGeometry(sync.OnceValues(func() (error, error) { return s.headerDrift(s.header, s.file.Header, "split the file") }))
}

// openImages is for a file that is known not to be HDF5.
func openImages(path string, options imagefile.Options) (*imagefile.File, error) {
	file, err := options.Open(path)
	if errors.Is(err, imagefile.ErrUnknownFormat) {
		err = fmt.Errorf("%w; frames are read from HDF5, CBF, EDF, TIFF, FITS, NumPy and Fit2D mask files", err)
	}
	return file, err
}

func (s *imageStack) ReadRows(record int64, y0, y1 int, dst []byte) error {
	if y0 == 0 && s.hasHeaderPerFrame() {
		s.compareRule(s.Scan, s.file, int(record), record)
	}
	return classify(s.file.ReadRows(int(record), y0, y1, dst))
}

func (s *imageStack) Place(record int64) string { return s.place(record, s.file.Path) }

func (s *imageStack) values(c Carry) (column, error) {
	fields := make([]string, s.census.present)
	for frame := range fields {
		header, err := s.file.Header(frame)
		if err != nil {
			return column{}, err
		}
		if fields[frame], err = headerField(header, c.Path); err != nil {
			return column{}, fmt.Errorf("%s: %w", s.Place(int64(frame)), err)
		}
	}
	return headerColumn(c, fields, s.Place)
}
