package pyfai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
	"jobrunner/internal/scan"
)

// geometry makes the PONI file, and gives its name. One that cannot be honoured is kept whole, so that a run refuses it.
func (m *importer) geometry() string {
	var text []byte
	c, nested := m.object("poni")
	if nested {
		defer m.refuseTheRest(c, "poni.")
	} else {
		c, text = m.config, m.namedPONI()
	}
	hasDetector := len(text) > 0
	// In a PONI file the last line with a key counts.
	for _, key := range []string{"poni_version", "dist", "poni1", "poni2", "rot1", "rot2", "rot3", "wavelength", "parallax"} {
		if value := c.text(key); value != "" {
			text = fmt.Appendf(text, "%s: %s\n", key, value)
		}
	}
	text = append(text, detectorLines(c, !hasDetector)...)
	folder, _ := filepath.Abs(m.from) // Import has found the working folder
	g, err := geometry.ParsePONI(text, folder)
	if err == nil {
		text, err = g.PONI()
	}
	name := m.stem + ".poni"
	if m.Files[name] = text; err != nil {
		m.refuse("poni", "a run will refuse %s: %v", name, err)
	}
	return quote(name)
}

// namedPONI is the file that the first version names. The values beside the name replace the file's, and may do without it.
func (m *importer) namedPONI() []byte {
	name := m.text("poni")
	if name == "" {
		return nil
	}
	g, err := geometry.ReadPONI(m.locate(name))
	var text []byte
	if err == nil {
		text, err = g.PONI()
	}
	if err != nil && (m.values["dist"] == nil || m.values["detector"] == nil) {
		m.refuse("poni", "%v", err)
	}
	return text
}

// detectorLines describes the detector if the configuration names one, or else if that is needed.
func detectorLines(c config, needed bool) string {
	name, settings := c.text("detector"), c.take("detector_config")
	// The first version has these at the top, and uses the sizes only for a detector without a name.
	loose, generic := map[string]any{}, name == "" || strings.EqualFold(name, "detector")
	for _, key := range []string{"pixel1", "pixel2"} {
		if size := c.number(key); generic && finite(size) {
			loose[key] = size
		}
	}
	if spline := c.text("splineFile", "splinefile"); spline != "" {
		loose["splineFile"] = spline
	}
	if settings == nil {
		settings = loose
	}
	text, err := json.Marshal(settings)
	if err != nil {
		c.wrong("detector_config", settings, "a JSON object")
	}
	if name == "" && !needed {
		return ""
	}
	return fmt.Sprintf("Detector: %s\nDetector_config: %s\n", cmp.Or(name, "Detector"), text)
}

// locate looks for a file beside the configuration, then from the working folder as pyFAI does,
// and then, for a path from another machine, by its bare name beside the configuration.
func (m *importer) locate(name string) string {
	places := []string{name, filepath.Join(m.from, name[strings.LastIndexAny(name, `/\`)+1:])}
	if !filepath.IsAbs(name) {
		places = append([]string{filepath.Join(m.from, name)}, places...)
	}
	for _, path := range places {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return places[0]
}

// imageAt reads a path, or the address of a dataset as silx and fabio spell it.
func (m *importer) imageAt(key, address string) (path, dataset string) {
	for _, scheme := range []string{"silx://", "silx:", "fabio://", "fabio:"} {
		address = strings.TrimPrefix(address, scheme)
	}
	name, dataset, _ := strings.Cut(strings.NewReplacer("?path=", "::", "?/", "::/").Replace(address), "::")
	if path = m.locate(name); path != name && path != filepath.Join(m.from, name) {
		m.note(key, "%s is not there, so %s stands in for it", name, path)
	}
	return path, dataset
}

// imageFields names an image, which is tried now since a run would refuse it.
func (m *importer) imageFields(key, address, fileField, datasetField string) []field {
	path, dataset := m.imageAt(key, address)
	if _, err := scan.ReadImage(path, dataset); err != nil {
		m.refuse(key, "a run will refuse it: %v", err)
	}
	fields := []field{{fileField, m.spell(path)}}
	if dataset != "" {
		fields = append(fields, field{datasetField, quote(dataset)})
	}
	return fields
}

func (m *importer) mask() []field {
	address := m.text("mask_file", "mask_image")
	if address == "" {
		return nil
	}
	return m.imageFields("mask_file", address, "file", "dataset")
}

// image gives the fields for a dark or a flat. Of several files it saves the mean, which is what pyFAI uses.
func (m *importer) image(name, key string) []field {
	var addresses []string
	switch value := m.take(key, key+"_image").(type) {
	case nil:
	case []any:
		for _, item := range value {
			addresses = append(addresses, fmt.Sprint(item))
		}
	default:
		addresses = strings.Split(fmt.Sprint(value), ",")
	}
	switch len(addresses) {
	case 0:
		return nil
	case 1:
		return m.imageFields(key, addresses[0], name, name+"_dataset")
	}
	file := m.stem + "_" + name + ".tif"
	if mean, err := m.mean(key, addresses); err != nil {
		m.refuse(key, "a run will miss %s, the mean of the files: %v", file, err)
	} else {
		m.Files[file] = mean
		m.note(key, "%s is the mean of the %d files", file, len(addresses))
	}
	return []field{{name, quote(file)}}
}

func (m *importer) mean(key string, addresses []string) ([]byte, error) {
	var sum *scan.Image
	for _, address := range addresses {
		image, err := scan.ReadMeasured(m.imageAt(key, strings.TrimSpace(address)))
		switch {
		case err != nil:
			return nil, err
		case sum == nil:
			sum = image
		case image.Height != sum.Height || image.Width != sum.Width:
			return nil, fmt.Errorf("%s is %d×%d, but the first is %d×%d", address, image.Height, image.Width, sum.Height, sum.Width)
		default:
			for i, value := range image.Values {
				sum.Values[i] += value
			}
		}
	}
	mean := make([]float32, len(sum.Values))
	for i, value := range sum.Values {
		mean[i] = float32(value / float64(len(addresses)))
	}
	return append(tiff.Preamble(raster.Layout{Height: sum.Height, Width: sum.Width, Type: dtype.Float32}, "mean"), dtype.Bytes(mean)...), nil
}
