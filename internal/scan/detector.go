package scan

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/flow"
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

// geometry reads the fields that Dectris masters and NXmx files share. What cannot be read stays unknown,
// which matters only to a stage that asks for it.
func (s *nexusScan) geometry() *flow.Header {
	if s.detector.object == nil {
		return nil
	}
	h := &flow.Header{Detector: s.model(), Wavelength: s.wavelength()}
	h.Distance = measure(s.detector.first("detector_distance", "distance"), metres, "m")
	h.PixelWidth = measure(s.detector.first("x_pixel_size", "module/fast_pixel_direction"), metres, "m")
	h.PixelHeight = measure(s.detector.first("y_pixel_size", "module/slow_pixel_direction"), metres, "m")
	h.BeamX = beamCentre(s.detector.at("beam_center_x"), h.PixelWidth)
	h.BeamY = beamCentre(s.detector.at("beam_center_y"), h.PixelHeight)
	swing := s.detector.first("goniometer/two_theta", "transformations/two_theta", "two_theta", "polar_angle")
	if h.TwoTheta = measure(swing, degrees, "deg"); swing.numeric() && h.TwoTheta == 0 {
		if _, constant, _ := swing.number(); !constant {
			h.TwoTheta = math.NaN()
		}
	}
	return h
}

func (s *nexusScan) wavelength() float64 {
	n := s.entry.first("instrument/beam/incident_wavelength", "sample/beam/incident_wavelength", "instrument/monochromator/wavelength",
		"instrument/beam/incident_energy", "instrument/monochromator/energy")
	if value, ok, _ := n.number(); ok && value > 0 && (n.unit() != "" || strings.HasSuffix(n.path, "wavelength")) {
		wavelength, _ := toWavelength(value, cmp.Or(n.unit(), "angstrom"))
		return wavelength
	}
	return 0
}

// measure is a field's value in the table's unit, or 0 if that is not known.
func measure(n node, table units, usual string) float64 {
	value, ok, _ := n.number()
	if scale, known := table.scale(cmp.Or(n.unit(), usual)); ok && known {
		return value * scale
	}
	return 0
}

// beamCentre is in pixels. NeXus allows a length too.
func beamCentre(n node, pixelSize float64) float64 {
	value, ok, _ := n.number()
	if unit := strings.ToLower(n.unit()); ok && (unit == "" || unit == "px" || strings.HasPrefix(unit, "pix")) {
		return value
	}
	if scale, known := metres.scale(n.unit()); ok && known && pixelSize > 0 {
		return value * scale / pixelSize
	}
	return math.NaN()
}
