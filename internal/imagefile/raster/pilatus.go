package raster

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// AppendPilatus adds the field of a line such as "# Exposure_time 0.1 s". The two lines that have
// no key become Date, and Sensor_material with Sensor_thickness.
func (h Header) AppendPilatus(line string) Header {
	line = strings.Trim(line, "# \t\r\n\x00")
	if line == "" {
		return h
	}
	if line[0] >= '0' && line[0] <= '9' {
		return append(h, Field{"Date", line})
	}
	if material, thickness, ok := strings.Cut(line, " sensor, thickness "); ok {
		return append(h, Field{"Sensor_material", material}, Field{"Sensor_thickness", thickness})
	}
	end := strings.IndexAny(line, " \t:=(")
	if end < 0 {
		return append(h, Field{Key: line})
	}
	return append(h, Field{line[:end], strings.TrimLeft(line[end:], " \t:=")})
}

// PilatusValidity interprets a header in Dectris's convention. Other makers write it too, for integrating
// detectors whose negative values are real, so a detector's name counts for more than the convention.
func (h Header) PilatusValidity() Validity {
	var validity Validity
	for _, key := range []string{"Detector", "Model", "_array_data.header_convention"} {
		if name, _ := h.Text(key); name != "" {
			name = strings.ToUpper(name)
			validity.Negative = strings.Contains(name, "PILATUS") || strings.Contains(name, "EIGER") ||
				strings.Contains(name, "DECTRIS") || strings.HasPrefix(name, "SLS_")
			break
		}
	}
	if _, counting := h.Text("Threshold_setting"); counting {
		validity.Negative = true
	}
	if cutoff, err := h.Number("Count_cutoff"); err == nil && cutoff > 0 {
		validity.HasSaturation, validity.Saturation = true, cutoff
	}
	return validity
}

// Geometry is the set-up that a Pilatus header records. Lengths are in metres.
type Geometry struct {
	Distance       float64
	BeamX, BeamY   float64 // in pixels, along columns and rows
	PixelX, PixelY float64
	Wavelength     float64 // 0 if the header has none
	TwoTheta       float64 // of the detector arm, in degrees
}

var (
	numberAndUnit = regexp.MustCompile(`(` + numberPattern + `)\s*(\pL*)`)
	metres        = map[string]float64{"": 1, "m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6}
	wavelengths   = map[string]float64{"": 1e-10, "a": 1e-10, "å": 1e-10, "angstrom": 1e-10, "angstroms": 1e-10, "nm": 1e-9, "m": 1}
	pixels        = map[string]float64{"": 1, "pixel": 1, "pixels": 1}
)

// Geometry reads the set-up from a Pilatus header, or says which field is absent or unusable.
func (h Header) Geometry() (Geometry, error) {
	var g Geometry
	if err := h.measures("Pixel_size", metres, &g.PixelX, &g.PixelY); err != nil {
		return Geometry{}, err
	}
	if err := h.measures("Detector_distance", metres, &g.Distance); err != nil {
		return Geometry{}, err
	}
	if err := h.measures("Beam_xy", pixels, &g.BeamX, &g.BeamY); err != nil {
		return Geometry{}, err
	}
	if _, ok := h.Text("Wavelength"); ok {
		if err := h.measures("Wavelength", wavelengths, &g.Wavelength); err != nil {
			return Geometry{}, err
		}
	}
	if angle, err := h.Number("Detector_2theta"); err == nil && !math.IsNaN(angle) {
		g.TwoTheta = angle
	}
	if g.Distance <= 0 || g.PixelX <= 0 || g.PixelY <= 0 {
		return Geometry{}, fmt.Errorf("the header's Detector_distance (%g m) or Pixel_size (%g m) was never set", g.Distance, g.PixelX)
	}
	if g.BeamX == 0 && g.BeamY == 0 {
		return Geometry{}, errors.New("the header's Beam_xy is (0, 0), which the detector writes when it was never set")
	}
	return g, nil
}

// measures reads the numbers of a field and scales each by its unit.
func (h Header) measures(key string, units map[string]float64, values ...*float64) error {
	text, ok := h.Text(key)
	if !ok {
		return fmt.Errorf("the header has no field %q, so it gives no geometry", key)
	}
	matches := numberAndUnit.FindAllStringSubmatch(text, -1)
	if len(matches) != len(values) {
		return fmt.Errorf("header field %q is %q, where %d numbers are needed", key, text, len(values))
	}
	for i, match := range matches {
		value, err := Header{{key, match[1]}}.Number(key)
		if err != nil {
			return err
		}
		scale, ok := units[strings.ToLower(match[2])]
		if !ok {
			return fmt.Errorf("header field %q is %q, in an unknown unit", key, text)
		}
		*values[i] = value * scale
	}
	return nil
}
