package stages

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.uber.org/zap"

	"jobrunner/internal/flow"
	"jobrunner/internal/scan"
	"jobrunner/internal/spec"
)

var loadFramesSpec = spec.Spec{
	Name:    "load_frames",
	Version: 1,
	Summary: "Reads detector frames from HDF5, CBF, EDF, TIFF, FITS or NumPy files.",
	Help: "It finds the frames of a Dectris master, an NXmx or NXdata file or a bare data file by itself. " +
		"A master with its data files is one job, and so is a numbered series of CBF, EDF or TIFF files. " +
		"A scan that lacks frames is incomplete and gives no table. `jobrunner inspect FILE` shows what would be read, and why.",
	Example: "use: load_frames\ncarry:\n  i0: /entry/instrument/i0/data",
	Gives:   flow.Frames,
	Fields: []spec.Field{
		spec.Optional("dataset", spec.Text(), "The HDF5 dataset to read, exactly. Its last two axes are rows and columns."),
		spec.Optional("entries", spec.Text(), "A pattern such as `*.1` or `{1,3}.1`. Each NXentry that matches is a job, and relative paths start there."),
		spec.Optional("entries_with", spec.Text(), "A path such as `instrument/eiger`. The entries that lack it are no jobs."),
		spec.Optional("channel", spec.Either(spec.Int().Min(0), spec.Text()), "The channel to read, from 0 or by name, if the frames have several."),
		spec.Optional("hdu", spec.Int().Min(0), "The part of a FITS file to read, from 0; by default the first with an image."),
		spec.Default("invalid", spec.Choice(scan.RuleNames...), "auto",
			"Which values are no measurement, besides NaN and infinity: what the file and the detector say, none, negative ones, or the type's maximum."),
		spec.Default("file_mask", spec.Bool(), true, "Whether to exclude the pixels that the file's pixel_mask and pixel_mask_N flag."),
		spec.Optional("carry", spec.Map(spec.Either(spec.Text(), spec.Object(carryFields...))),
			"Columns to add to each frame's row, by name: from a dataset, a header field, or a CSV file."),
		spec.Default("allow_partial", spec.Bool(), false, "Whether a scan that lacks frames gives the others, under their true numbers."),
		spec.Default("series", spec.Bool(), true, "Whether numbered CBF, EDF and TIFF files form one job."),
		spec.Optional("wavelength", spec.Either(spec.Text(), spec.Object(
			spec.Required("path", spec.Text(), "The dataset or header field."),
			spec.Optional("unit", spec.Choice("angstrom", "nm", "m", "eV", "keV"), "Its unit, if the file does not give it."),
		)), "The dataset or header field that holds the scan's wavelength or photon energy. It replaces the calibration's."),
		spec.Optional("file", spec.DataFile(), "For a second load stage: its file, relative to the job's. A pattern may name a series."),
	},
	Columns: []spec.Column{
		{Name: "frame", Type: "int64", Help: "The frame's number in the job, from 0."},
		{Name: "index_0, index_1, ...", Type: "int64", Help: "Its place on each axis of a map scan."},
	},
	New:    newFrameLoader,
	Group:  groupScans,
	Family: func(v spec.Values, path string) string { return scan.Family(path, !v.Bool("series")) },
}

var carryFields = []spec.Field{
	spec.Optional("path", spec.Text(), "A dataset with a value for the scan or for each frame, an NXlog group, or a header field."),
	spec.Optional("index", spec.List(spec.Int().Min(0)), "The place to take on the last axis, such as a channel, or a place on each of the last axes."),
	spec.Optional("reduce", spec.Choice(scan.Reductions...), "How to make one value of a frame's samples."),
	spec.Optional("time", spec.Text(), "The dataset of the times at which the values were logged. They are interpolated to the frames' times."),
	spec.Optional("frame_times", spec.Text(), "The dataset of the frames' times on the same clock; by default the detector's time stamps or frame_time."),
	spec.Optional("file", spec.DataFile(), "In place of path, a CSV file beside the scan, with a row for each frame."),
	spec.Optional("column", spec.Text(), "The column of that file; by default the one with this column's name."),
}

type frameLoader struct {
	options scan.Options
	file    spec.JobFile
}

func newFrameLoader(v spec.Values) (flow.Stage, error) {
	switch {
	case !doublestar.ValidatePattern(v.Text("entries")):
		return nil, v.Errorf("entries", "%q has a [ or { that is never closed", v.Text("entries"))
	case v.Has("entries_with") && !v.Has("entries"):
		return nil, v.Errorf("entries_with", `it goes with entries, which may be "*"`)
	}
	options := scanOptions(v)
	for _, entry := range v.Map("carry") {
		carry, err := newCarry(entry)
		if err != nil {
			return nil, err
		}
		options.Carry = append(options.Carry, carry)
	}
	return &frameLoader{options, v.DataFile("file")}, nil
}

func groupScans(v spec.Values, paths []string) ([]flow.Input, error) {
	return scan.Group(paths, scanOptions(v)), nil
}

func scanOptions(v spec.Values) scan.Options {
	o := scan.Options{
		Dataset: v.Text("dataset"), Entries: v.Text("entries"), EntriesWith: v.Text("entries_with"),
		Channel: v.Text("channel"), Wavelength: v.Text("wavelength"),
		Invalid:  scan.Rule(max(slices.Index(scan.RuleNames, v.Text("invalid")), 0)),
		FileMask: v.Bool("file_mask"), AllowPartial: v.Bool("allow_partial"), NoSeries: !v.Bool("series"), HDU: ifGiven(v, "hdu", v.Int),
	}
	if v.Get("channel").Is(spec.KindInt) {
		o.Channel = strconv.Itoa(v.Int("channel"))
	}
	if v.Get("wavelength").Is(spec.KindObject) {
		o.Wavelength, o.WavelengthUnit = v.Object("wavelength").Text("path"), v.Object("wavelength").Text("unit")
	}
	return o
}

var ownColumns = regexp.MustCompile(`^(job|source|frame|index_\d+)$`)

func newCarry(entry spec.Entry) (scan.Carry, error) {
	c := scan.Carry{Name: entry.Name, Path: entry.Text()}
	if ownColumns.MatchString(c.Name) {
		return c, entry.Errorf("tables have a column %q of their own; choose another name", c.Name)
	}
	if !entry.Is(spec.KindObject) {
		return c, nil
	}
	v := entry.Object()
	c.Path, c.Reduce, c.Time, c.FrameTimes = v.Text("path"), v.Text("reduce"), v.Text("time"), v.Text("frame_times")
	c.File, c.Column = string(v.DataFile("file")), v.Text("column")
	for _, index := range v.List("index") {
		c.Index = append(c.Index, index.Int())
	}
	switch {
	case v.Has("path") == v.Has("file"):
		return c, entry.Errorf("give either path or file")
	case v.Has("file") && slices.ContainsFunc([]string{"index", "reduce", "time", "frame_times"}, v.Has):
		return c, entry.Errorf("index, reduce, time and frame_times go with path, not with file")
	case v.Has("path") && v.Has("column"):
		return c, v.Errorf("column", "it goes with file, not with path")
	}
	return c, nil
}

// carries gives files their paths. A reference may lack one, since only the stages above can need its columns.
func (l *frameLoader) carries(job *flow.Job) (carries []scan.Carry) {
	for _, c := range l.options.Carry {
		if c.File != "" {
			c.File = spec.JobFile(c.File).Path(job.Input)
		}
		if c.File != "" && job.Lacks != nil {
			job.Touch(c.File)
			if _, err := os.Stat(c.File); errors.Is(err, fs.ErrNotExist) {
				job.Lacks(fmt.Sprintf("it carries no %s until there is a file %s", c.Name, c.File))
				continue
			}
		}
		carries = append(carries, c)
	}
	return carries
}

func (l *frameLoader) open(job *flow.Job) (*scan.Scan, error) {
	input, options := job.Input, l.options
	options.Carry = l.carries(job)
	if l.file != "" {
		var err error
		if input, err = scan.Companion(job, l.file.Path(job.Input), options); err != nil {
			return nil, fmt.Errorf("file: %w", err)
		}
	}
	return scan.Open(job, input, options)
}

// Probe tells a finished scan from one that may grow.
func (l *frameLoader) Probe(job *flow.Job) (whole bool, err error) {
	s, err := l.open(job)
	return err == nil && s.Whole(), err
}

func (l *frameLoader) Plan(job *flow.Job, _ []*flow.Desc) (*flow.Step, error) {
	s, err := l.open(job)
	if err != nil {
		return nil, err
	}
	job.Log.Info("found frames", zap.String("in", s.Found), zap.Int64("frames", s.Desc.Records),
		zap.String("invalid", s.Rule), zap.String("mask", strings.Join(s.Masks, ", ")))
	for _, mask := range s.UnfitMasks {
		job.Log.Warn("load_frames does not apply the file's mask " + mask + ", which cannot be read as one image of the frames' shape")
	}
	for _, warning := range s.Warnings {
		job.Log.Warn(warning)
	}
	return loadFrames(s.Desc, s.Frames, s.Saturated), nil
}

// Fingerprint lets a scan stay up to date while others are appended to its file.
func (l *frameLoader) Fingerprint(entry flow.Input) (string, error) {
	return scan.Fingerprint(entry, l.options)
}
