package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"jobrunner/internal/hdf5"
)

// Limits that keep a damaged shape from becoming a long loop or a huge allocation.
const (
	maxFrames = 1 << 24
	maxSide   = 1 << 24
)

// nexusScan is a scan in an HDF5 file and the files that it links.
type nexusScan struct {
	*Scan
	file *hdf5.File
	root node
	location
	detector    node // with no object if the file describes none
	channel     int  // the place on the last axis before rows and columns, or -1 if that counts frames
	channelName string
	gaps        []rectangle // between the modules of a virtual dataset
}

func (s *nexusScan) survey() (err error) {
	s.root = rootOf(s.file)
	if s.options.HDU != nil {
		return fmt.Errorf("hdu is for FITS files, and %s is HDF5", fileOf(s.root))
	}
	if s.location, err = locate(s.root, s.input.Entry, s.options); err != nil {
		return err
	}
	s.Found = fmt.Sprintf("%s, because %s", s.location, s.why)
	if err := s.measure(); err != nil {
		return err
	}
	s.detector = s.findDetector()
	promised, err := s.promise()
	if err != nil {
		return err
	}
	if err := s.chooseChannel(promised.frames); err != nil {
		return err
	}
	err = s.listFrames(promised)
	s.bounded = s.ended() || promised.frames == s.census.expected
	return err
}

// sample is the first part that can be read, or nil.
func (s *nexusScan) sample() *node {
	if i := slices.IndexFunc(s.parts, func(n node) bool { return n.dataset() != nil }); i >= 0 {
		return &s.parts[i]
	}
	return nil
}

// measure takes the frames' shape from the first part, and holds the others to it.
func (s *nexusScan) measure() error {
	sample := s.sample()
	for _, part := range s.parts {
		if part.err != nil {
			continue
		}
		d := part.dataset()
		if !part.numeric() || len(d.Shape()) < 2 {
			return fmt.Errorf("%s in %s does not hold frames", part, fileOf(s.root))
		}
		shape, want := d.Shape(), sample.dataset()
		if !slices.Equal(shape[min(1, len(shape)-2):], want.Shape()[min(1, len(want.Shape())-2):]) || d.Type() != want.Type() {
			return fmt.Errorf("%s has %s of shape %v, unlike %s, which has %s of shape %v", d, d.Type(), shape, want, want.Type(), want.Shape())
		}
		s.shape = frameShape{shape[len(shape)-2], shape[len(shape)-1], d.Type()}
		if min(s.shape.height, s.shape.width) < 1 || max(s.shape.height, s.shape.width) > maxSide || product(leading(d)) > maxFrames {
			return fmt.Errorf("%s has shape %v; a dataset may have up to %d frames, with 1 to %d rows and columns", d, shape, maxFrames, maxSide)
		}
	}
	return nil
}

// leading is the axes before rows and columns.
func leading(d *hdf5.Dataset) []int { return d.Shape()[:len(d.Shape())-2] }

// A promise is the number of frames that a Dectris master announces, or 0, and how it says so.
type promise struct {
	frames int64
	words  string
}

func (s *nexusScan) promise() (promise, error) {
	if s.options.Dataset != "" {
		return promise{}, nil
	}
	specific := s.detector.at("detectorSpecific")
	images, _, imagesErr := specific.at("nimages").number()
	triggers, _, triggersErr := specific.at("ntrigger").number()
	if mode := specific.at("trigger_mode").text(); mode == "exte" || mode == "inte" {
		images = min(images, 1) // each trigger then gates one image
	}
	triggers = max(triggers, 1)
	frames := images * triggers
	if !(frames >= 1 && frames < 1<<53) {
		frames = 0
	}
	words := fmt.Sprintf("%s declares %d frames (nimages %s × ntrigger %s)", s.name(fileOf(s.root)), int64(frames), number(images), number(triggers))
	return promise{int64(frames), words}, cmp.Or(imagesErr, triggersErr)
}

// chooseChannel picks one place on the axis that Dectris's FileWriter v2 puts between frames and rows.
func (s *nexusScan) chooseChannel(promised int64) error {
	s.channel = -1
	sample, wanted := s.sample(), s.options.Channel
	if sample == nil {
		return nil
	}
	axes := leading(sample.dataset())
	if len(axes) < 2 || wanted == "" && !s.hasChannels(axes, promised) {
		return s.refuseChannel()
	}
	count, names := axes[len(axes)-1], s.group.at("channel").texts()
	choices := fmt.Sprintf("a number from 0 to %d", count-1)
	if len(names) == count {
		choices += " or one of " + list(names)
	} else {
		names = nil
	}
	if wanted == "" && count > 1 {
		return fmt.Errorf("%s has %d channels; set channel to %s", sample.dataset(), count, choices)
	}
	index, err := strconv.Atoi(cmp.Or(wanted, "0"))
	if err != nil {
		index = slices.Index(names, wanted)
	}
	if index < 0 || index >= count {
		return fmt.Errorf("%s has no channel %s; channel must be %s", sample.dataset(), wanted, choices)
	}
	if s.channel = index; names != nil {
		s.channelName = names[index]
	}
	return nil
}

// refuseChannel is for frames without a channel axis, which count as channel 0.
func (s *Scan) refuseChannel() error {
	if wanted := s.options.Channel; wanted != "" && wanted != "0" {
		return fmt.Errorf("channel is %s, but the frames of %s have no channel axis", wanted, s.input.Paths[0])
	}
	return nil
}

// hasChannels tells a channel axis from the fast axis of a map.
func (s *nexusScan) hasChannels(axes []int, promised int64) bool {
	const mostThresholds = 4
	last := len(axes) - 1
	if attribute := s.group.rawAttribute("axes"); attribute != nil {
		if names, _ := attribute.Strings(); len(names) > last && names[last] != "." {
			return names[last] == "channel"
		}
	}
	if channel := s.group.at("channel").dataset(); channel != nil && channel.Len() == axes[last] {
		return true
	}
	return s.writtenByDectris() && len(axes) == 2 && axes[last] <= mostThresholds && (axes[last] == 1 || promised != int64(product(axes)))
}

// frameAxes is the axes of a part that count frames.
func (s *nexusScan) frameAxes(d *hdf5.Dataset) []int {
	if axes := leading(d); s.channel >= 0 {
		return axes[:len(axes)-1]
	}
	return leading(d)
}
