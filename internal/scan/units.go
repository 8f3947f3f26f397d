package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/flow"
)

// units gives the size of each unit, by its singular name in lower case.
type units map[string]float64

var (
	metres = units{
		"m": 1, "metre": 1, "meter": 1, "cm": 1e-2, "mm": 1e-3, "millimetre": 1e-3, "millimeter": 1e-3,
		"um": 1e-6, "µm": 1e-6, "μm": 1e-6, "micron": 1e-6, "micrometre": 1e-6, "micrometer": 1e-6,
		"nm": 1e-9, "nanometre": 1e-9, "nanometer": 1e-9, "a": 1e-10, "å": 1e-10, "angstrom": 1e-10, "ångström": 1e-10, "pm": 1e-12,
	}
	electronVolts = units{"ev": 1, "kev": 1e3}
	degrees       = units{"deg": 1, "degree": 1, "°": 1, "rad": 180 / math.Pi, "radian": 180 / math.Pi}
	seconds       = units{
		"s": 1, "sec": 1, "second": 1, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "microsecond": 1e-6,
		"ns": 1e-9, "nanosecond": 1e-9, "min": 60, "minute": 60, "h": 3600, "hour": 3600,
	}
)

func (u units) scale(name string) (float64, bool) {
	name = strings.ToLower(name)
	scale := u[name]
	if len(name) > len("ms") {
		scale = cmp.Or(scale, u[strings.TrimSuffix(name, "s")])
	}
	return scale, scale != 0
}

// toWavelength turns a length or a photon's energy into metres.
func toWavelength(value float64, unit string) (float64, bool) {
	const hc = 1.2398419843320026e-6 // eV m
	if scale, ok := electronVolts.scale(unit); ok {
		return hc / (value * scale), true
	}
	scale, ok := metres.scale(unit)
	return value * scale, ok
}

// takeWavelength puts the wavelength that the user pointed to into the header.
func (s *Scan) takeWavelength(from source) error {
	path := s.options.Wavelength
	if path == "" {
		return nil
	}
	c, err := from.values(Carry{Path: path})
	if err != nil {
		return fmt.Errorf("wavelength: %w", err)
	}
	if c.numbers == nil {
		return fmt.Errorf("wavelength: %s is text, not a number", path)
	}
	const drift = 1e-4 // of a monochromator that is read back with each frame
	least, greatest := slices.Min(c.numbers), slices.Max(c.numbers)
	if !(least > 0 && greatest <= least*(1+drift)) || math.IsInf(least, 0) {
		remedy := "split the scan"
		if len(s.input.Paths) > 1 {
			remedy = splitSeries
		}
		return fmt.Errorf("wavelength: %s runs from %g to %g, and a job needs one positive value; name another, or %s", path, least, greatest, remedy)
	}
	unit := cmp.Or(s.options.WavelengthUnit, c.unit)
	wavelength, ok := toWavelength(mean(c.numbers), unit)
	if !ok {
		return fmt.Errorf("wavelength: the unit of %s is %q; give one as in {path: %s, unit: angstrom}", path, unit, path)
	}
	pixels := &s.Desc.Pixels
	if pixels.Header == nil {
		pixels.Header = &flow.Header{BeamX: math.NaN(), BeamY: math.NaN()}
	}
	pixels.Header.Wavelength, pixels.Header.WavelengthChosen = wavelength, true
	return nil
}
