package scan

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/raster"
)

// warns demands one warning with these words, or none if they are empty.
func warns(t *testing.T, s *Scan, words string) {
	t.Helper()
	if len(s.Warnings) != min(len(words), 1) || !strings.Contains(strings.Join(s.Warnings, ""), words) {
		t.Errorf("got warnings %q, want %q", s.Warnings, words)
	}
}

func TestFieldsThatChangeWhatPixelsMeanGetAWarning(t *testing.T) {
	const detector = "instrument/detector/"
	type fields map[string]any
	for _, c := range []struct {
		fields fields
		carry  []Carry
		words  string
	}{
		{fields: fields{"data/scaling_factor": 0.01}, words: "/entry/data/scaling_factor"},
		{fields: fields{"data/data_scaling_factor": 0.01}, words: "normalize"},
		{fields: fields{"data/data_offset": 5}, words: "/entry/data/data_offset"},
		{fields: fields{"data/scaling_factor": 1, "data/offset": 0, "data/time_offset": 3, detector + "offset": 2}},
		{fields: fields{detector + "image_key": []int32{2, 0}}, words: "select"},
		{fields: fields{detector + "image_key": []int32{2, 0}}, carry: []Carry{{Name: "key", Path: "/entry/" + detector + "image_key"}}},
		{fields: fields{detector + "image_key": []int32{0, 0}}},
		{fields: fields{detector + "flatfield": stamped(), detector + "flatfield_applied": 0}, words: "correct"},
		{fields: fields{detector + "flatfield": stamped(), detector + "flatfield_applied": 1}},
		{fields: fields{detector + "flatfield_correction_applied": 0}},
		{fields: fields{"data/data_errors": stamped(2)}, words: "/entry/data/data_errors"},
	} {
		warns(t, mustOpen(t, Options{Carry: c.carry}, tempHDF5(t, func(f *h5write.File) {
			group(f, "entry/data", "NXdata").Dataset("data", stamped(2))
			for path, value := range c.fields {
				f.Dataset("entry/"+path, value)
			}
		})), c.words)
	}
	warns(t, mustOpen(t, Options{}, tempHDF5(t, func(f *h5write.File) { f.Dataset("data", stamped(2)).Attr("scale_factor", 0.5) })), "scale_factor")
}

func TestFITSImagesThatAreNotReadGetAWarning(t *testing.T) {
	layout := raster.Layout{Height: height, Width: width, Type: dtype.Uint8}
	primary := slices.Concat(fits.Preamble(layout), make([]byte, layout.Bytes()), fits.Padding(layout))
	extension := bytes.Replace(primary, fmt.Appendf(nil, "SIMPLE  = %20s", "T"), fmt.Appendf(nil, "XTENSION= %-20s", "'IMAGE   '"), 1)
	path := filepath.Join(t.TempDir(), "a.fits")
	warns(t, mustOpen(t, Options{}, writeFile(t, path, primary)), "")
	warns(t, mustOpen(t, Options{}, writeFile(t, path, slices.Concat(primary, extension, extension))), "HDU 1, 2")
	chosen := mustOpen(t, Options{HDU: new(2)}, path)
	if warns(t, chosen, ""); !strings.Contains(chosen.Found, "HDU 2") {
		t.Errorf("found %q", chosen.Found)
	}
}
