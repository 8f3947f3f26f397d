package geometry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// nexusName is pyFAI's name for a detector described by a file.
const nexusName = "NexusDetector"

// detectorConfig is the JSON object on a PONI file's Detector_config line.
type detectorConfig struct {
	Pixel1      float64     `json:"pixel1,omitempty"`
	Pixel2      float64     `json:"pixel2,omitempty"`
	MaxShape    *pair       `json:"max_shape,omitempty"`
	ModuleSize  *pair       `json:"module_size,omitempty"`
	Binning     *pair       `json:"binning,omitempty"`
	Orientation Orientation `json:"orientation"`
	Filename    string      `json:"filename,omitempty"`

	// Sensor matters only to the parallax correction.
	Sensor      json.RawMessage `json:"sensor,omitempty"`
	SplineFile  string          `json:"splineFile,omitempty"`
	XOffsetFile string          `json:"x_offset_file,omitempty"`
	YOffsetFile string          `json:"y_offset_file,omitempty"`
}

// pair counts pixels along rows and columns.
type pair [2]int

// UnmarshalJSON takes two numbers, or one for both.
func (p *pair) UnmarshalJSON(text []byte) error {
	var values []float64
	err := json.Unmarshal([]byte("["+strings.Trim(string(text), "[]")+"]"), &values)
	if err != nil || len(values) == 0 || len(values) > 2 || slices.Min(values) < 1 || slices.Max(values) > maxSide {
		return fmt.Errorf("%.40s is not a number of rows and of columns", text)
	}
	*p = pair{int(values[0]), int(values[len(values)-1])}
	return nil
}

// parse refuses a key that it does not know, which may be a correction or a misspelling.
func (c *detectorConfig) parse(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(c)
}

// detector builds the detector that the Detector line calls name: a model, the generic one, or a file.
func (c detectorConfig) detector(name string, locate locator) (d Detector, err error) {
	if c.SplineFile != "" {
		return d, distortionError("spline", c.SplineFile)
	}
	if file := cmp.Or(c.XOffsetFile, c.YOffsetFile); file != "" {
		return d, distortionError("pixel offset", file)
	}
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case c.Filename != "":
		d, err = ReadDetector(locate(c.Filename))
	case slices.Contains([]string{".h5", ".hdf5", ".hdf", ".nxs", ".nx"}, extension):
		d, err = ReadDetector(locate(name))
	case strings.EqualFold(name, nexusName):
		err = errors.New(`a NexusDetector needs a "filename" in Detector_config`)
	case strings.EqualFold(name, genericName):
		d, err = c.generic()
	default:
		d, err = namedDetector(name, c)
	}
	d.Orientation = cmp.Or(c.Orientation, d.Orientation)
	return d, err
}

func (c detectorConfig) generic() (Detector, error) {
	if c.Pixel1 == 0 || c.Pixel2 == 0 {
		return Detector{}, errors.New("no pixel size: name the detector, or give pixel1 and pixel2 in Detector_config")
	}
	binning := cmp.Or(c.Binning, &pair{1, 1})
	d := Generic(float64(c.Pixel1*float64(binning[0])), float64(c.Pixel2*float64(binning[1])))
	if c.MaxShape != nil {
		d.Height, d.Width = max(c.MaxShape[0]/binning[0], 1), max(c.MaxShape[1]/binning[1], 1)
	}
	return d, nil
}

// findFile resolves a name from a PONI file in folder. pyFAI stores the path on the calibrating machine,
// so a file that is not there is looked for beside the PONI file.
func findFile(name, folder string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(folder, name)
	}
	for _, candidate := range []string{path, filepath.Join(folder, name[strings.LastIndexAny(name, `/\`)+1:])} {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return path
}

// config is the inverse of detectorConfig.detector.
func (d Detector) config() (name string, c detectorConfig) {
	c.Orientation = cmp.Or(d.Orientation, AsStored)
	if d.File != "" {
		c.Filename = d.File
		return nexusName, c
	}
	c.Pixel1, c.Pixel2 = d.Pixel1, d.Pixel2
	name = cmp.Or(d.Name, genericName)
	// For a generic detector there is no model, and no shape or modules are implied.
	implied, _ := namedDetector(name, c)
	if d.Height != implied.Height || d.Width != implied.Width {
		c.MaxShape = &pair{d.Height * max(d.binning[0], 1), d.Width * max(d.binning[1], 1)}
	}
	if d.layout != implied.layout {
		c.ModuleSize = (*pair)(&d.layout.module)
	}
	return name, c
}
