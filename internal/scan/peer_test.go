package scan

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

func TestLayoutsWrittenByH5py(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command(testenv.Python(t), "-B", "testdata/layouts.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.h5"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".h5")
		t.Run(name, func(t *testing.T) {
			s, want := mustOpen(t, Options{AllowPartial: name == "module_late"}, path), mustOpen(t, Options{}, filepath.Join(dir, name+".npy"))
			equal(t, "axes", s.axes, want.axes...)
			for record, frame := range labelOf(t, s, "frame", ints) {
				equal(t, "pixels", pixelsOf(t, s, int64(record)), pixelsOf(t, want, frame)...)
			}
			if blockBytes, _ := s.Frames.Packing(); blockBytes > 0 != strings.HasPrefix(name, "packed") {
				t.Errorf("packed in blocks of %d bytes", blockBytes)
			}
		})
	}

	modules := filepath.Join(dir, "modules.h5")
	if gap := masked(mustOpen(t, Options{}, modules)); len(gap) != 2*16 || gap[0] != 12*16 {
		t.Errorf("the gap is %v, want rows 12 and 13", gap)
	}
	equal(t, "masked under none", masked(mustOpen(t, Options{Invalid: None}, modules)))
	fails(t, failure(t, Options{}, filepath.Join(dir, "module_late.h5")), true, "no source (frames 0-1)")
	fails(t, failure(t, Options{AllowPartial: true}, filepath.Join(dir, "open.hdf5")), true, "open.hdf5 is still open for writing")
	mustOpen(t, Options{}, filepath.Join(dir, "writer.hdf5"))
}

// The sums are those of h5py and fabio, in the corpus's list of cases.
func TestCorpus(t *testing.T) {
	for name, c := range map[string]struct {
		frames int64
		sum    float64
		rule   string
	}{
		"eiger_firmware/eiger1_lz4_master.h5": {4, 2 * 5022958546, "the maximum of uint16"},
		"hdf5_layouts/series_master.h5":       {3, 3475763, "the maximum of uint32"},
		"hdf5_layouts/btree1_gzip_shuffle.h5": {3, 3475763, "none"},
		"hdf5_layouts/virtual_interleaved.h5": {3, 3475763, "the maximum of uint32"},
		"hdf5_layouts/virtual_modules.h5":     {1, 2396348, "the maximum of uint32"},
		"formats/sans2009n012333.hdf":         {1, 375950, "none"},
		"formats/in16c_010001.cbf":            {1, 1870204, "negative values, values above 1302749"},
		"pilatus100k_lab6/LaB6.cbf":           {1, 19755924, "negative values"},
	} {
		s := mustOpen(t, Options{FileMask: true}, testenv.Corpus(t, "frames", name))
		var total float64
		for record := range s.Desc.Records {
			total += sum(pixelsOf(t, s, record))
		}
		if s.Desc.Records != c.frames || total != c.sum || s.Rule != c.rule {
			t.Errorf("%s: %d frames with sum %g and invalid %q, want %+v", name, s.Desc.Records, total, s.Rule, c)
		}
	}
	if flagged := len(masked(mustOpen(t, Options{FileMask: true}, testenv.Corpus(t, "frames", "eiger2_9m_saxs/vac_007_master.h5")))); flagged != 664805 {
		t.Errorf("the master's mask flags %d pixels", flagged)
	}
	for name, words := range map[string]string{
		"masters_without_data/dectris_eiger_master.h5": "dectris_eiger_data_000001.h5 is missing",
		"masters_without_data/Therm_6_2.nxs":           "Therm_6_2_000001.h5 is missing (frames 0-487)",
		"hdf5_layouts/virtual.h5":                      "no source (frame 2)",
	} {
		fails(t, failure(t, Options{}, testenv.Corpus(t, "frames", name)), true, words)
	}
}
