// Package scan finds the frames in a job's files, tells which are missing and which pixels are invalid, and reads
// them. It knows nothing of devices.
package scan

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/operand"
)

// Options are the user's choices. The zero value finds everything by itself, but leaves out the file's mask.
type Options struct {
	Dataset      string
	Entries      string // a pattern of the NXentry groups that are jobs
	EntriesWith  string // a path that they must hold
	Channel      string // a number from 0, or a name
	HDU          *int
	Invalid      Rule
	FileMask     bool
	AllowPartial bool
	NoSeries     bool // numbered files are a job each
	Carry        []Carry
	// Wavelength is a dataset or header field; WavelengthUnit stands in for its own unit.
	Wavelength, WavelengthUnit string
}

// Frames reads the frames that are present, which record counts. It is safe for concurrent use.
type Frames interface {
	// Packing is non-zero if each frame is one bitshuffle-LZ4 chunk that a device can decode.
	Packing() (blockBytes int, maxStored int64)
	// StoredSize and ReadStored give a frame's chunk, if Packing is non-zero.
	StoredSize(record int64) int64
	ReadStored(record, offset int64, dst []byte) error
	// ReadRows gives the rows from y0 up to y1 as little-endian elements.
	ReadRows(record int64, y0, y1 int, dst []byte) error
	// RowsTogether is the height of the bands that are stored together, and so best read together.
	RowsTogether() int
	// Held is the most bytes of decoded frames that are kept between reads.
	Held() int64
	// Place names a frame and its file.
	Place(record int64) string
}

// Scan is the frames of one input.
type Scan struct {
	Frames Frames
	Desc   *flow.Desc
	// Saturated is the values that are invalid for being above the detector's limit.
	Saturated operand.Range
	// In words: where the frames are and why, and the rule for invalid pixels.
	Found, Rule string
	// The datasets of the file's masks that are applied, and of further ones that are not one image of the frames' shape.
	Masks, UnfitMasks []string
	// Warnings name what else the files hold that bears on the frames and is not used, each with its remedy.
	Warnings []string

	options Options
	job     *flow.Job
	input   flow.Input
	shape   frameShape
	axes    []int // the lengths of a map scan's axes
	census  census
	// bounded is set if the files say how many frames there will be, or that no more will come.
	bounded bool
}

// frameShape is what all frames of a scan share.
type frameShape struct {
	height, width int
	element       dtype.Type
}

func (f frameShape) String() string { return fmt.Sprintf("%d×%d %s", f.height, f.width, f.element) }
func (f frameShape) pixels() int    { return f.height * f.width }
func (f frameShape) bytes() int     { return f.pixels() * f.element.Size() }

// source is the part of opening a scan that depends on the format.
type source interface {
	// survey fills in the scan's Frames, shape, axes and census.
	survey() error
	validity() (declared, error)
	mask() (*flow.Constant, error)
	geometry() *flow.Header
	warnings() []string
	// values reads a column to carry, by frame number.
	values(Carry) (column, error)
}

// Open describes the frames of an input. It keeps the job's account and list of files, and the job closes the files.
// Data that may yet arrive give a flow.Incomplete.
func Open(job *flow.Job, input flow.Input, options Options) (*Scan, error) {
	s := &Scan{options: options, job: job, input: input}
	err := s.open()
	job.Account.Expect(s.census.expected)
	if err != nil {
		return nil, classify(err)
	}
	if absent := s.census.expected - s.census.present; absent > 0 {
		job.Account.Reject(missingFrames, absent-job.Account.Totals().Reasons[missingFrames]) // load stages read in step
		job.Partial(s.census.String())
	}
	return s, nil
}

// Whole reports whether the scan is known to have ended, with all its frames. The shape of a dataset or of a stack of
// images does not show that, since writers extend these or set them aside in advance.
func (s *Scan) Whole() bool { return s.bounded && s.census.present == s.census.expected }

const missingFrames = "missing"

func (s *Scan) open() error {
	for _, path := range s.input.Paths {
		s.job.Touch(path)
	}
	if len(s.input.Paths) > 1 {
		return s.describe(&series{Scan: s})
	}
	if _, likelyImage := parseMember(s.input.Paths[0]); likelyImage { // it takes ten reads to rule HDF5 out
		if err := s.describe(&imageStack{Scan: s}); !errors.Is(err, imagefile.ErrUnknownFormat) {
			return err
		}
	}
	file, err := hdf5.Open(s.input.Paths[0])
	if errors.Is(err, hdf5.ErrNotHDF5) {
		return s.describe(&imageStack{Scan: s})
	}
	if err != nil {
		return err
	}
	s.job.Defer(func() { _ = file.Close() }) // it was only read
	tree := &nexusScan{Scan: s, file: file}
	err = s.describe(tree)
	if growing := tree.touchFiles(); growing != nil {
		return flow.Incomplete{Cause: joinCauses(growing, err)}
	}
	return err
}

func (s *Scan) describe(from source) error {
	if err := from.survey(); err != nil {
		return err
	}
	if err := s.census.verdict(s.options.AllowPartial); err != nil {
		return err
	}
	facts, err := from.validity()
	if err != nil {
		return err
	}
	mask, err := from.mask()
	if err != nil {
		return err
	}
	s.Desc = &flow.Desc{
		Kind: flow.Frames, Records: s.census.present, Height: s.shape.height, Width: s.shape.width,
		Columns: []flow.Column{{Name: "signal", Type: s.shape.element, Length: int64(s.shape.pixels())}},
		Pixels:  flow.Pixels{Mask: mask, Header: from.geometry()},
		Labels:  s.positions(),
	}
	s.Desc.Pixels.Valid, s.Saturated, s.Rule = s.options.Invalid.resolve(facts, s.shape)
	s.Warnings = from.warnings()
	if err := s.takeWavelength(from); err != nil {
		return err
	}
	return s.carry(from)
}

// positions are the labels that say where a record comes from.
func (s *Scan) positions() []flow.Label {
	var labels []flow.Label
	if files, ok := s.Frames.(*series); ok {
		labels = append(labels, flow.Label{Name: "source", Text: func(record int64) string { return s.job.SourceOf(files.paths[record]) }})
	}
	labels = append(labels, flow.Label{Name: "frame", Int: s.census.frame})
	if len(s.axes) < 2 {
		return labels
	}
	for axis, length := range s.axes {
		stride := int64(product(s.axes[axis+1:]))
		labels = append(labels, flow.Label{
			Name: fmt.Sprintf("index_%d", axis),
			Int:  func(record int64) int64 { return s.census.frame(record) / stride % int64(length) },
		})
	}
	return labels
}

// name spells a file relative to the input's folder, so that it reads the same wherever the data are mounted.
func (s *Scan) name(path string) string {
	if relative, err := filepath.Rel(filepath.Dir(s.input.Paths[0]), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Base(path)
}

func joinCauses(first, second error) error {
	if second == nil {
		return first
	}
	return fmt.Errorf("%w; %w", first, second)
}

// product multiplies lengths, and stops growing before it could overflow.
func product(lengths []int) int {
	total := 1
	for _, length := range lengths {
		if length > 0 && total > math.MaxInt64>>4/length {
			return math.MaxInt64 >> 4
		}
		total *= length
	}
	return total
}
