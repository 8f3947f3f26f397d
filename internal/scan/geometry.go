package scan

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/nexus"
)

// geometry reads the fields that Dectris masters and NXmx files share. What cannot be read stays unknown,
// which matters only to a stage that asks for it.
func (s *nexusScan) geometry() *flow.Header {
	if s.detector.object == nil {
		return nil
	}
	h := &flow.Header{Detector: s.model()}
	h.PixelWidth = constant(s.detector.first("x_pixel_size", "module/fast_pixel_direction"), metres, "m")
	h.PixelHeight = constant(s.detector.first("y_pixel_size", "module/slow_pixel_direction"), metres, "m")
	swing := s.detector.first("goniometer/two_theta", "transformations/two_theta", "two_theta", "polar_angle")
	r := readings{
		wavelength: s.wavelengths(),
		distance:   measure(s.detector.first("detector_distance", "distance"), metres, "m"),
		beamX:      beamCentre(s.detector.at("beam_center_x"), h.PixelWidth),
		beamY:      beamCentre(s.detector.at("beam_center_y"), h.PixelHeight),
		twoTheta:   measure(swing, degrees, "deg"),
	}
	h.Wavelength, h.Distance = firstOr(r.wavelength, 0), firstOr(r.distance, 0)
	h.BeamX, h.BeamY = firstOr(r.beamX, math.NaN()), firstOr(r.beamY, math.NaN())
	h.Drift = func() (error, error) { return r.drift("split the scan") }
	if h.TwoTheta = firstOr(r.twoTheta, math.NaN()); math.IsNaN(h.TwoTheta) {
		if _, steady, _ := swing.number(); steady || !swing.numeric() {
			h.TwoTheta = 0
		}
	}
	h.TwoTheta = cmp.Or(h.TwoTheta, s.tilt())
	return h
}

// squareEnough is the tilt, in degrees, up to which a detector counts as facing the beam.
const squareEnough = 1

// tilt is the angle between the beam and the normal of an NXmx detector of one module, by its NXtransformations.
// It is 0 if the detector faces the beam, or the chain does not tell.
func (s *nexusScan) tilt() float64 {
	names, _ := s.detector.names() // going by name spares opening every field
	if names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "module") }); len(names) != 1 {
		return 0
	}
	module := s.detector.child(names[0])
	fast, slow := direction(module, "fast_pixel_direction"), direction(module, "slow_pixel_direction")
	normal := fast.Cross(slow)
	normal[2] = math.Abs(normal[2])
	if angle := normal.AngleTo(nexus.Vector{0, 0, 1}) * (180 / math.Pi); angle > squareEnough {
		return math.Round(angle*100) / 100
	}
	return 0
}

// turns follows a chain for its rotations alone.
var turns = nexus.Axes{
	Angle: func(axis hdf5.Object) (float64, error) {
		n := node{object: axis}
		value, ok, err := n.number()
		scale, known := degrees.scale(n.unit())
		if !ok || !known {
			return 0, cmp.Or(err, errors.ErrUnsupported)
		}
		return value * scale * (math.Pi / 180), nil
	},
	Distance: func(hdf5.Object) (float64, error) { return 0, nil },
	Offset:   func(hdf5.Object, nexus.Vector) (nexus.Vector, error) { return nexus.Vector{}, nil },
}

// direction is that of an axis of a module in the laboratory, or zero if it cannot be told.
func direction(module node, name string) nexus.Vector {
	axis := module.at(name)
	if axis.object == nil {
		return nexus.Vector{}
	}
	own, ownErr := nexus.VectorAttribute(axis.object, "vector")
	chain, err := turns.Follow(module.group(), axis.attribute("depends_on"))
	if cmp.Or(ownErr, err) != nil {
		return nexus.Vector{}
	}
	return chain.Apply(own)
}

func (s *nexusScan) wavelengths() []float64 {
	n := s.entry.first("instrument/beam/incident_wavelength", "sample/beam/incident_wavelength", "instrument/monochromator/wavelength",
		"instrument/beam/incident_energy", "instrument/monochromator/energy")
	if n.object == nil {
		n = s.wavelengthByClass()
	}
	if n.unit() == "" && !strings.HasSuffix(n.path, "wavelength") {
		return nil
	}
	unit := cmp.Or(n.unit(), "angstrom")
	return converted(n, func(value float64) float64 {
		if value <= 0 {
			return 0
		}
		wavelength, _ := toWavelength(value, unit)
		return wavelength
	})
}

// wavelengthByClass is for groups with names of the beamline's own. If several state one, none is taken.
func (s *nexusScan) wavelengthByClass() node {
	var found []node
	for _, instrument := range s.entry.members("NXinstrument") {
		for _, part := range instrument.children() {
			if part.is("NXbeam") || part.is("NXmonochromator") {
				found = append(found, part.first("incident_wavelength", "wavelength", "incident_energy", "energy"))
			}
		}
	}
	if found = slices.DeleteFunc(found, func(n node) bool { return n.object == nil }); len(found) != 1 {
		return node{}
	}
	return found[0]
}

// measure is a field's values in the table's unit, if that is known.
func measure(n node, table units, usual string) []float64 {
	scale, known := table.scale(cmp.Or(n.unit(), usual))
	if !known {
		return nil
	}
	return converted(n, func(value float64) float64 { return value * scale })
}

func converted(n node, convert func(float64) float64) []float64 {
	values, _ := n.numbers() // what cannot be read stays unknown
	for i, value := range values {
		values[i] = convert(value)
	}
	return values
}

// constant is the measure of a field that has one value, or else 0.
func constant(n node, table units, usual string) float64 {
	if values := slices.Compact(measure(n, table, usual)); len(values) == 1 {
		return firstOr(values, 0)
	}
	return 0
}

// beamCentre is in pixels. NeXus allows a length too.
func beamCentre(n node, pixelSize float64) []float64 {
	if unit := strings.ToLower(n.unit()); unit == "" || unit == "px" || strings.HasPrefix(unit, "pix") {
		return converted(n, func(value float64) float64 { return value })
	}
	if scale, known := metres.scale(n.unit()); known && pixelSize > 0 {
		return converted(n, func(value float64) float64 { return value * scale / pixelSize })
	}
	return nil
}
