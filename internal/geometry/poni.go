package geometry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	newestPONI = 3
	// maxPONIBytes leaves room for thousands of appended calibrations.
	maxPONIBytes = 4 << 20
)

// ReadPONI reads a calibration in any version of pyFAI's format, and the detector file that it names, if any.
func ReadPONI(path string) (Geometry, error) { return ReadPONIWith(path, DetectorFile(path)) }

// ReadPONIWith is ReadPONI, with the detector file that the calibration names found at detectorFile.
func ReadPONIWith(path, detectorFile string) (Geometry, error) {
	content, err := readPONI(path)
	if err != nil {
		return Geometry{}, err
	}
	var named string
	g, err := parsePONI(content, func(name string) string {
		named = name
		return detectorFile
	})
	if err != nil {
		return Geometry{}, fmt.Errorf("%s: %w", path, err)
	}
	if named != "" { // a PONI file made from this one names the detector file alike, even if a copy was read
		g.Detector.File, err = filepath.Abs(findFile(named, filepath.Dir(path)))
	}
	return g, err
}

// DetectorFile is the path of the detector file that a PONI file names, or empty.
func DetectorFile(path string) (found string) {
	content, _ := readPONI(path) // reading the calibration reports its faults
	_, _ = parsePONI(content, func(name string) string {
		found = findFile(name, filepath.Dir(path))
		return "" // only its place is wanted
	})
	return found
}

// AbsentRotations names the rotations for which a PONI file has no line. They count as 0, but pyFAI writes all three.
func AbsentRotations(path string) []string {
	content, _ := readPONI(path) // reading the calibration reports its faults
	found, _ := poniEntries(content)
	return slices.DeleteFunc([]string{"Rot1", "Rot2", "Rot3"}, func(key string) bool { return found.get(key).line > 0 })
}

func readPONI(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxPONIBytes+1))
	if len(content) > maxPONIBytes {
		return nil, fmt.Errorf("%s: too large to be a PONI file", path)
	}
	return content, err
}

// ParsePONI is ReadPONI for content already read. A detector file is looked for from folder.
func ParsePONI(content []byte, folder string) (Geometry, error) {
	return parsePONI(content, func(name string) string { return findFile(name, folder) })
}

// A locator gives the path of the detector file that a calibration names.
type locator func(name string) string

func parsePONI(content []byte, locate locator) (Geometry, error) {
	entries, err := poniEntries(content)
	if err != nil {
		return Geometry{}, err
	}
	if err := entries.checkSupported(); err != nil {
		return Geometry{}, err
	}
	var g Geometry
	for _, key := range []string{"Distance", "Poni1", "Poni2"} {
		if entries.get(key).value == "" {
			return Geometry{}, fmt.Errorf("no %q line with a value: this is not a whole PONI file", key+":")
		}
	}
	err = errors.Join(
		entries.number("Distance", &g.Distance), entries.number("Poni1", &g.Poni1), entries.number("Poni2", &g.Poni2),
		entries.number("Rot1", &g.Rot1), entries.number("Rot2", &g.Rot2), entries.number("Rot3", &g.Rot3),
		entries.number("Wavelength", &g.Wavelength))
	if err != nil {
		return Geometry{}, err
	}
	if g.Detector, err = entries.detector(locate); err != nil {
		return Geometry{}, err
	}
	return g, g.Validate()
}

// entry is the value of a "key: value" line. It is empty for a missing key and for Python's None.
type entry struct {
	line  int
	value string
}

// entries is indexed by plain name. The last line with a key wins, as pyFAI appends each new calibration.
type entries map[string]entry

func poniEntries(content []byte) (entries, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) && json.Valid(content) {
		return nil, errors.New("this is JSON, not a PONI file: save the geometry from pyFAI with save(\"NAME.poni\"), " +
			"or convert a whole configuration with jobrunner import-pyfai")
	}
	found := entries{}
	var stray entry
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		key, value, isEntry := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); strings.EqualFold(value, "none") {
			value = ""
		}
		if key = plainName(key); key == "dist" {
			key = "distance"
		}
		if isEntry && slices.ContainsFunc(poniKeys, func(known string) bool { return plainName(known) == key }) {
			found[key] = entry{i + 1, value}
		} else if stray.line == 0 {
			stray = entry{i + 1, line}
		}
	}
	return found, found.checkStray(stray)
}

var poniKeys = []string{
	"poni_version", "Detector", "Detector_config", "PixelSize1", "PixelSize2", "SplineFile", "Parallax",
	"Distance", "Poni1", "Poni2", "Rot1", "Rot2", "Rot3", "Wavelength",
}

// checkStray lets a line that means nothing pass as a remark, unless it may be a mistyped rotation, which would count as 0.
func (e entries) checkStray(stray entry) error {
	for _, key := range []string{"Rot1", "Rot2", "Rot3"} {
		if stray.line > 0 && e.get("Distance").line > 0 && e.get(key).line == 0 {
			return fmt.Errorf("line %d: %.40q is not understood, and there is no %q line; correct it, or start it with #", stray.line, stray.value, key+":")
		}
	}
	return nil
}

func (e entries) get(key string) entry { return e[plainName(key)] }

// number leaves target as it is if the key has no value.
func (e entries) number(key string, target *float64) (err error) {
	found := e.get(key)
	if found.value == "" {
		return nil
	}
	if *target, err = strconv.ParseFloat(found.value, 64); err != nil {
		return fmt.Errorf("line %d: %s is %.40q: it must be a plain number with a decimal point, without a unit", found.line, key, found.value)
	}
	return nil
}

// checkSupported refuses a file that would otherwise be applied only in part.
func (e entries) checkSupported() error {
	var version float64
	if err := e.number("poni_version", &version); err != nil {
		return err
	}
	if version > newestPONI {
		return fmt.Errorf("line %d: PONI version %g is not supported: save the calibration as version %d or older",
			e.get("poni_version").line, version, newestPONI)
	}
	if parallax := e.get("Parallax"); parallax.value != "" && !strings.EqualFold(parallax.value, "false") {
		return fmt.Errorf("line %d: the parallax correction is not supported: calibrate without it", parallax.line)
	}
	if spline := e.get("SplineFile"); spline.value != "" {
		return fmt.Errorf("line %d: %w", spline.line, distortionError("spline", spline.value))
	}
	return nil
}

func distortionError(kind, file string) error {
	return fmt.Errorf("the %s correction (%s) is not supported: save the detector from pyFAI as a NeXus file, "+
		"with detector.save(), and name that file on the Detector line", kind, file)
}

// detector reads Detector_config, or the separate lines of version 1.
func (e entries) detector(locate locator) (Detector, error) {
	var config detectorConfig
	name, text := e.get("Detector"), e.get("Detector_config")
	if text.value == "" {
		if err := errors.Join(e.number("PixelSize1", &config.Pixel1), e.number("PixelSize2", &config.Pixel2)); err != nil {
			return Detector{}, err
		}
	} else if err := config.parse(text.value); err != nil {
		return Detector{}, fmt.Errorf("line %d: Detector_config is not understood: %w", text.line, err)
	}
	d, err := config.detector(cmp.Or(name.value, genericName), locate)
	if err != nil && name.line > 0 {
		err = fmt.Errorf("line %d: %w", name.line, err)
	}
	return d, err
}

// PONI is the geometry as a file of version 2.1.
func (g Geometry) PONI() ([]byte, error) {
	name, config := g.Detector.config()
	configText, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "poni_version: 2.1\nDetector: %s\nDetector_config: %s\n"+
		"Distance: %v\nPoni1: %v\nPoni2: %v\nRot1: %v\nRot2: %v\nRot3: %v\n",
		name, configText, g.Distance, g.Poni1, g.Poni2, g.Rot1, g.Rot2, g.Rot3)
	if g.Wavelength != 0 {
		text = fmt.Appendf(text, "Wavelength: %v\n", g.Wavelength)
	}
	return text, nil
}
