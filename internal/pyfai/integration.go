package pyfai

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/geometry"
)

// integration gives the fields of the integrate stage.
func (m *importer) integration() []field {
	extra, _ := m.object("extra_options")
	defer m.refuseTheRest(extra, "extra_options.")
	sectors := m.number("nbpt_azim")
	filter, clips := m.filter(extra)
	fields := []field{{"poni", m.geometry()}, {"bins", int(m.number("nbpt_rad"))}}
	fields = append(fields, m.radial(extra)...)
	fields = append(fields, m.azimuth(extra, sectors)...)
	fields = append(fields, field{"split", m.split(sectors > 1)}, field{"errors", m.errors(extra, clips)})
	if !m.flag(true, "correct_solid_angle", "do_solid_angle") {
		fields = append(fields, field{"solid_angle", false})
	}
	factor, offset := m.pair("polarization_description", "polarization_factor")
	if offset = or(m.number("polarization_offset"), offset); finite(factor) {
		fields = append(fields, field{"polarization", factor})
	}
	if finite(factor) && finite(offset) && offset != 0 {
		m.refuse("polarization_offset", "the plane of polarisation cannot be turned (by %g)", offset)
	}
	return append(fields, filter...)
}

// limits gives a range as YAML, or "" if there is none. Its ends may have keys of their own, under any of the names.
func (m *importer) limits(extra config, names ...string) string {
	low, high := m.pair(names[0])
	extraLow, extraHigh := extra.pair(names[0])
	for _, name := range names {
		low, high = or(m.number(name+"_min"), low), or(m.number(name+"_max"), high)
	}
	low, high = or(low, extraLow), or(high, extraHigh)
	if finite(low) && finite(high) {
		return fmt.Sprintf("[%v, %v]", low, high)
	}
	if finite(low) || finite(high) {
		m.refuse(names[0], "a range needs both its ends, so the whole is taken")
	}
	return ""
}

func (m *importer) radial(extra config) []field {
	value, limits := m.take("unit"), m.limits(extra, "radial_range")
	if both, ok := value.([]any); ok && len(both) == 2 {
		if value = both[0]; both[1] != "chi_deg" {
			m.refuse("unit", "the second axis is the azimuth in degrees, not %v", both[1])
		}
	}
	unit := geometry.TwoThetaDegrees
	if value != nil {
		unit = geometry.Unit(fmt.Sprint(value))
	}
	if !slices.Contains(geometry.Units, unit) {
		m.refuse("unit", "%s is not offered; the pipeline takes all of %s, and could take %v", unit, geometry.Units[0], geometry.Units[1:])
		return nil
	}
	if limits == "" {
		return []field{{"unit", unit}}
	}
	m.note("radial_range", "the first and last bins may differ from pyFAI's, since nothing that lies outside the range is counted in them")
	return []field{{"unit", unit}, {"range", limits}}
}

func (m *importer) azimuth(extra config, sectors float64) (fields []field) {
	limits, fromZero := m.limits(extra, "azimuth_range", "azimuthal_range"), m.flag(false, "chi_discontinuity_at_0")
	if sectors > 1 {
		fields = []field{{"azimuth_bins", int(sectors)}}
		if limits == "" {
			m.note("azimuth_range", "the cake spans the whole circle, where pyFAI takes the part that the detector covers")
		}
		if limits == "" && fromZero {
			limits = "[0, 360]"
		}
	}
	if limits != "" {
		fields = append(fields, field{"azimuth_range", limits})
	}
	return fields
}

// split reads a method, which is a name such as "full_csr", or a list or map with the splitting and the algorithm in it.
func (m *importer) split(cake bool) string {
	onCard := m.flag(false, "do_OpenCL")
	method := strings.ToLower(m.text("method"))
	has := func(part string) bool { return strings.Contains(method, part) }
	switch {
	case has("bbox"), method == "" && !onCard, has("pseudo") && !cake:
		return "bbox"
	case has("pseudo"):
		m.refuse("method", "pseudo splitting is not offered; the pipeline splits by each pixel's true outline")
		return "full"
	case has("full"):
		return "full"
	case has("no"):
		return "none"
	case has("lut"):
		return "bbox"
	}
	m.note("method", "%q names no splitting, so there is none, as in pyFAI today; its older releases may have split pixels", method)
	return "none"
}

// errorModels are in the order of pyFAI's numbers for them.
var errorModels = []string{"no", "variance", "poisson", "azimuthal", "hybrid"}

func errorModel(text string) string {
	for i, name := range errorModels {
		if text == fmt.Sprint(i) || strings.HasPrefix(name, strings.ToLower(text)) {
			return name
		}
	}
	if strings.EqualFold(text, "none") {
		return "no"
	}
	return text
}

func (m *importer) errors(extra config, clips bool) string {
	model, extraModel := errorModel(m.text("error_model")), errorModel(extra.text("error_model"))
	if model == "no" {
		model = extraModel
	}
	if m.flag(false, "do_poisson") || model == "no" && clips {
		model = "poisson"
	}
	switch model {
	case "no":
		return "none"
	case "poisson":
		m.note("error_model", "poisson_pyfai gives pyFAI's error bars; poisson gives truer ones for weak frames")
		return "poisson_pyfai"
	case "azimuthal":
		return model
	}
	m.refuse("error_model", "%q is not offered; the pipeline takes azimuthal", model)
	return "azimuthal"
}

// filter gives the fields for an integrator that leaves outliers out, and says whether it does so by clipping.
func (m *importer) filter(extra config) (_ []field, clips bool) {
	const key = "integrator_method"
	name := cmp.Or(m.text(key, "integrator_name"), "integrate1d")
	switch kind := strings.TrimSuffix(strings.TrimPrefix(name, "_"), "_ng"); {
	case kind == "integrate1d" || kind == "integrate2d":
		return nil, false
	case kind == "sigma_clip":
		sigma, rounds := or(extra.number("thres"), 5), or(extra.number("max_iter"), 5)
		return []field{{"clip", fmt.Sprintf("{sigma: %v, rounds: %v}", sigma, rounds)}}, true
	case strings.HasPrefix(kind, "medfilt1d"):
		percentile, upper := extra.pair("percentile")
		if name != "medfilt1d_ng" {
			m.refuse(key, "%s takes the percentile of a cake's sectors; the pipeline takes that of the pixels, as medfilt1d_ng does", name)
		}
		if !math.IsNaN(upper) && upper != percentile {
			m.refuse("extra_options.percentile", "the mean between two percentiles is not offered; the pipeline takes the one halfway")
			percentile = (percentile + upper) / 2
		}
		return []field{{"percentile", or(percentile, 50)}}, false
	}
	m.refuse(key, "there is nothing like %s; the pipeline takes each bin's mean", name)
	return nil, false
}
