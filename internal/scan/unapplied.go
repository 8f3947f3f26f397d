package scan

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// warnings name the NeXus fields that change what the pixels mean, and that are not applied.
func (s *nexusScan) warnings() []string {
	return slices.Concat(s.unappliedScaling(), s.unappliedKey(), s.unappliedFlat(), s.unappliedErrors())
}

// differs reports whether a dataset has a number other than the neutral one.
func differs(n node, neutral float64) bool {
	values, _ := n.numbers() // a field that cannot be read says nothing
	return slices.ContainsFunc(values, func(value float64) bool { return value != neutral })
}

// companions are the fields that go with the frames by a suffix, as data_errors does. Older NXdata groups have the bare suffix.
func (s *nexusScan) companions(suffix string) []node {
	found := []node{s.group.child(s.parts[0].name() + "_" + suffix)}
	if bare := s.group.child(suffix); bare.object != nil && s.group.is("NXdata") {
		found = append(found, bare)
	}
	return found
}

func (s *nexusScan) unappliedScaling() (warnings []string) {
	for _, term := range []struct {
		field, attribute string
		neutral          float64
		remedy           string
	}{
		{"scaling_factor", "scale_factor", 1, "give it to normalize as factor"},
		{"offset", "add_offset", 0, "give correct a dark of the opposite sign"},
	} {
		warn := func(what string) {
			warnings = append(warnings, fmt.Sprintf("pixels are read as stored, without %s; to apply it, %s", what, term.remedy))
		}
		for _, n := range s.companions(term.field) {
			if differs(n, term.neutral) {
				warn(n.path)
			}
		}
		if value, ok := s.sample().numericAttribute(term.attribute); ok && value != term.neutral {
			warn("the " + term.attribute + " attribute of " + s.sample().path)
		}
	}
	return warnings
}

func (s *nexusScan) unappliedKey() []string {
	keys := []node{s.detector.child("image_key"), s.group.child("image_key")}
	i := slices.IndexFunc(keys, func(n node) bool { return differs(n, 0) })
	if i < 0 || slices.ContainsFunc(s.options.Carry, func(c Carry) bool { return path.Base(c.Path) == "image_key" }) {
		return nil
	}
	return []string{fmt.Sprintf("%[1]s marks some frames as darks, flats or invalid, and they are read like the others; "+
		"to leave them out, add carry: {key: %[1]s} and a select stage with column: key and max: 0", keys[i])}
}

func (s *nexusScan) unappliedFlat() []string {
	applied := s.detector.first("flatfield_applied", "flatfield_correction_applied")
	if value, stated, _ := applied.number(); stated && value == 0 || strings.EqualFold(applied.text(), "false") {
		if flat := s.detector.first("flatfield", "detectorSpecific/flatfield"); flat.numeric() && s.coversFrame(flat) {
			return []string{fmt.Sprintf("the detector did not apply %s, and load_frames does not; "+
				"to apply it, give it to correct as flat, or its inverse if it holds factors as Dectris's does", flat)}
		}
	}
	return nil
}

func (s *nexusScan) unappliedErrors() []string {
	for _, n := range append(s.companions("errors"), s.detector.child("data_errors")) {
		if n.numeric() && s.fits(n) {
			return []string{fmt.Sprintf("the uncertainties in %s are not read, and pixels are taken as counts; "+
				"if they are not counts, integrate with errors: azimuthal", n)}
		}
	}
	return nil
}
