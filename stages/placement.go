package stages

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/geometry"
	"jobrunner/internal/spec"
)

const angstrom = 1e-10

func geometryFields() []spec.Field {
	return []spec.Field{
		spec.Optional("poni", spec.FileWith(geometry.DetectorFile), "The calibration, as pyFAI saves it."),
		spec.Optional("fit2d", spec.Object(
			spec.Required("distance", spec.Float().Above(0).Unit("mm"), "From the sample to the detector, along the beam."),
			spec.Required("centre_x", spec.Float().Unit("pixels"), "Where the beam meets the detector, from the outer edge of the first column."),
			spec.Required("centre_y", spec.Float().Unit("pixels"), "The same, from the first row."),
			spec.Default("tilt", spec.Float().Between(-90, 90).Unit("degrees"), 0, "The detector's tilt."),
			spec.Default("tilt_plane_rotation", spec.Float().Unit("degrees"), 0, "The direction of the tilt."),
		), "The calibration in Fit2D's numbers. It needs `detector` or `detector_file`."),
		spec.Default("header", spec.Bool(), false, "Take the distance, beam centre, pixel size and wavelength from each job's own file."),
		spec.Optional("detector", spec.Either(spec.Float().Above(0).Unit("µm"), spec.Text()),
			"A pixel size, or one of pyFAI's detector names, which brings its gaps. It replaces the calibration's."),
		spec.Optional("detector_file", spec.File(), "Pixel corners and mask, as pyFAI saves them in NeXus. It replaces the calibration's detector."),
		spec.Optional("wavelength", spec.Either(spec.Float().Above(0).Unit("Å"), spec.Choice("header")),
			"Replaces the calibration's. `header` takes it from each job's own file."),
	}
}

// placement is where a stage's geometry comes from.
type placement struct {
	poni             flow.File
	calibrated       geometry.Geometry // read from poni
	fit2d            *geometry.Fit2D
	detector         *geometry.Detector
	wavelength       float64
	headerWavelength bool
	needsWavelength  bool
}

// statesGeometry reports whether any of geometryFields is given.
func statesGeometry(v spec.Values) bool {
	return v.Bool("header") || slices.ContainsFunc([]string{"poni", "fit2d", "detector", "detector_file", "wavelength"}, v.Has)
}

func newPlacement(v spec.Values) (p placement, err error) {
	if given := slices.DeleteFunc([]bool{v.Has("poni"), v.Has("fit2d"), v.Bool("header")}, func(is bool) bool { return !is }); len(given) != 1 {
		return p, v.Errorf("poni", "give the geometry in exactly one way: poni, fit2d, or header: true")
	}
	p.wavelength, p.headerWavelength = v.Float("wavelength")*angstrom, v.Get("wavelength").Is(spec.KindChoice)
	p.needsWavelength = !v.Declares("unit") || geometry.Unit(v.Text("unit")).NeedsWavelength()
	if p.detector, err = detectorOf(v); err != nil {
		return p, err
	}
	if p.poni = v.File("poni"); v.Has("poni") {
		if p.calibrated, err = geometry.ReadPONIWith(p.poni.Path, p.poni.Companion); err != nil {
			return p, v.Errorf("poni", "%v", err)
		}
	}
	if f := v.Object("fit2d"); v.Has("fit2d") {
		if p.detector == nil {
			return p, v.Errorf("fit2d", "add detector, with a name or a pixel size")
		}
		p.fit2d = &geometry.Fit2D{
			DistanceMM: f.Float("distance"), CentreX: f.Float("centre_x"), CentreY: f.Float("centre_y"),
			Tilt: f.Float("tilt"), TiltPlaneRotation: f.Float("tilt_plane_rotation"),
		}
	}
	return p, nil
}

func detectorOf(v spec.Values) (*geometry.Detector, error) {
	var d geometry.Detector
	var err error
	field := "detector"
	switch {
	case v.Has("detector") && v.Has("detector_file"):
		err = errors.New("it cannot go with detector_file")
	case v.Has("detector_file"):
		field = "detector_file"
		d, err = geometry.ReadDetector(v.File(field).Path)
	case v.Get(field).Is(spec.KindFloat):
		d = geometry.Generic(v.Float(field)/1e6, v.Float(field)/1e6)
	case v.Has(field):
		d, err = geometry.Named(v.Text(field))
	default:
		return nil, nil
	}
	if err != nil {
		return nil, v.Errorf(field, "%v", err)
	}
	return &d, nil
}

func (p *placement) geometry(frames *flow.Desc) (g geometry.Geometry, err error) {
	header := frames.Pixels.Header
	switch {
	case p.fit2d != nil:
		g, err = p.fit2d.Geometry(*p.detector, 0)
	case p.poni.Path == "":
		g, err = p.fromHeader(header)
	case p.detector != nil:
		g = p.calibrated
		g.Detector = *p.detector
		g.Detector.Orientation = p.calibrated.Detector.Orientation
	default:
		g = p.calibrated
	}
	switch {
	case p.wavelength > 0:
		g.Wavelength = p.wavelength
	case p.headerWavelength && (header == nil || header.Wavelength == 0):
		return g, errors.New("the file states no wavelength; name its dataset in the load stage's wavelength, or give a number")
	case p.headerWavelength || header != nil && header.WavelengthChosen:
		g.Wavelength = header.Wavelength
	}
	if err == nil {
		err = p.checkSteady(header)
	}
	return g, err
}

// checkSteady refuses frames whose headers differ in what is taken from them.
func (p *placement) checkSteady(h *flow.Header) error {
	if h == nil || h.Drift == nil {
		return nil
	}
	takesPosition := p.fit2d == nil && p.poni.Path == ""
	takesWavelength := (takesPosition || p.headerWavelength) && p.needsWavelength && p.wavelength == 0 && !h.WavelengthChosen
	if !takesPosition && !takesWavelength {
		return nil
	}
	switch wavelength, position := h.Drift(); {
	case takesPosition && position != nil:
		return position
	case takesWavelength:
		return wavelength
	}
	return nil
}

func (p *placement) fromHeader(h *flow.Header) (geometry.Geometry, error) {
	lacks := func(what string) (geometry.Geometry, error) {
		return geometry.Geometry{}, fmt.Errorf("the file's header %s; calibrate the detector and give poni", what)
	}
	switch {
	case h == nil || h.Distance == 0:
		return lacks("states no detector distance")
	case math.IsNaN(h.BeamX + h.BeamY):
		return lacks("states no beam centre")
	case h.TwoTheta != 0:
		return lacks(fmt.Sprintf("has the detector swung by %g°, and serves only for one that faces the beam", h.TwoTheta))
	case p.detector != nil:
		return geometry.FromBeamCentre(*p.detector, h.Distance, h.BeamX, h.BeamY, h.Wavelength)
	case h.PixelWidth == 0 || h.PixelHeight == 0:
		return lacks("states no pixel size")
	}
	return geometry.FromBeamCentre(geometry.Generic(h.PixelHeight, h.PixelWidth), h.Distance, h.BeamX, h.BeamY, h.Wavelength)
}

func (s *integrate) Warnings() []string  { return s.place.warnings() }
func (s *beamCentre) Warnings() []string { return s.place.warnings() }
func (s roi) Warnings() []string         { return s.place.warnings() }

func (p *placement) warnings() []string {
	if p == nil || p.poni.Path == "" {
		return nil
	}
	absent := geometry.AbsentRotations(p.poni.Path)
	if len(absent) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s has no line for %s, so it may be cut short; copy it again, or add lines such as \"%s: 0\" if that is meant",
		p.poni.Name, strings.Join(absent, ", "), absent[0])}
}

// blame names the calibration file in an error that came of using it.
func (p *placement) blame(err error) error {
	if p == nil || p.poni.Path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.poni.Name, err)
}
