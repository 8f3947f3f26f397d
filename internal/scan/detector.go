package scan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// findDetector picks the NXdetector that took the frames. Another detector's mask and limits must not apply to them.
func (s *nexusScan) findDetector() node {
	detectors := detectorsOf(s.entry)
	if i := slices.IndexFunc(detectors, s.holdsFrames); i >= 0 {
		return detectors[i]
	}
	if s.dectris && len(detectors) == 1 {
		return detectors[0]
	}
	detectors = slices.DeleteFunc(detectors, func(detector node) bool {
		own := detector.at("data")
		return own.numeric() && !s.fits(own)
	})
	if len(detectors) > 1 || s.options.Dataset != "" && s.group.name() != "data" {
		detectors = slices.DeleteFunc(detectors, func(detector node) bool {
			mask := maskOf(detector, "")
			return mask.numeric() && !s.fits(mask)
		})
	}
	if i := slices.IndexFunc(detectors, func(n node) bool { return n.name() == "detector" }); i >= 0 && s.group.name() == "data" {
		return detectors[i]
	}
	if len(detectors) == 1 {
		return detectors[0]
	}
	return node{}
}

func (s *nexusScan) holdsFrames(detector node) bool {
	own, sample := detector.at("data").object, s.sample()
	return strings.HasPrefix(s.parts[0].path, detector.path+"/") || detector.name() == s.group.name() ||
		own != nil && sample != nil && own.ID() == sample.object.ID()
}

// fits reports whether a dataset's last two axes are the frames'.
func (s *nexusScan) fits(n node) bool {
	shape := n.dataset().Shape()
	return slices.Equal(shape[max(len(shape)-2, 0):], []int{s.shape.height, s.shape.width})
}

var dectrisFile = regexp.MustCompile(`(?i)_(master|data_\d{6})\.(h5|hdf5|nxs)$`)

func (s *nexusScan) writtenByDectris() bool {
	sample := s.sample()
	return s.dectris || s.detector.at("detectorSpecific").object != nil || dectrisFile.MatchString(s.input.Paths[0]) ||
		sample != nil && sample.rawAttribute("image_nr_low") != nil
}

// model is what the file calls the detector.
func (s *nexusScan) model() string {
	return s.detector.first("description", "detector_information/model").text()
}

func (s *nexusScan) validity() (declared, error) {
	names := strings.ToLower(strings.Join([]string{
		s.model(), s.detector.at("type").text(), s.detector.at("local_name").text(), s.detector.name(), s.group.name(), s.parts[0].name(),
	}, " "))
	eiger := strings.Contains(names, "eiger")
	d := declared{eiger: eiger || s.writtenByDectris(), gaps: len(s.gaps) > 0}
	d.Negative = eiger || strings.Contains(names, "pilatus")
	if s.options.Invalid != Auto {
		return d, nil
	}
	err := s.readLimits(&d)
	return d, err
}

func (s *nexusScan) readLimits(d *declared) (err error) {
	read := func(path string) (float64, bool) {
		value, ok, failure := s.detector.at(path).number()
		err = cmp.Or(err, failure)
		return value, ok
	}
	for _, path := range []string{"saturation_value", "detectorSpecific/countrate_correction_count_cutoff"} {
		if limit, ok := read(path); ok && limit > 0 && !d.HasSaturation {
			d.Saturation, d.HasSaturation = limit, true
		}
	}
	d.underload, d.hasUnderload = read("underload_value")
	for _, name := range []string{"_FillValue", "missing_value"} {
		if blank, ok := s.sample().numericAttribute(name); ok {
			d.Blank, d.HasBlank = blank, true
		}
	}
	return err
}
