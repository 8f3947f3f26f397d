package inspect

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/scan"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

func TestScanWithAMissingFile(t *testing.T) {
	dir := t.TempDir()
	master := testenv.Must(testscan.Write(dir, "s", testscan.Scan{
		Height: 2, Width: 8, Frames: 5, FramesPerFile: 3, Pixels: func(int, []float64) {},
		Mask: append(make([]uint32, 14), 1, 16), Extra: map[string]any{"/entry/sample/temperature": float32(0.1)},
	}))(t)
	if err := os.Remove(filepath.Join(dir, testscan.DataFile("s", 2))); err != nil {
		t.Fatal(err)
	}
	r := testenv.Must(File(master, scan.Options{}))(t)
	dataset := func(path string) Dataset {
		return r.Datasets[slices.IndexFunc(r.Datasets, func(d Dataset) bool { return d.Path == path })]
	}
	if d := dataset("/entry/data/data_000001"); !slices.Equal(d.Shape, []int{3, 2, 8}) || d.Compression != "bitshuffle" || d.Type != "uint32" {
		t.Errorf("the first data file is %+v", d)
	}
	if d := dataset("/entry/data/data_000002"); !strings.Contains(d.Problem, "s_data_000002.h5") {
		t.Errorf("the missing data file is %+v", d)
	}
	if d := dataset("/entry/sample/temperature"); d.Value != "0.1" {
		t.Errorf("the temperature is %+v", d)
	}
	if s := r.Scans[0]; s.Frames != 3 || s.Masked != 2 || !strings.Contains(s.Missing, "s_data_000002.h5") {
		t.Errorf("the scan is %+v", s)
	}
	if s := testenv.Must(File(master, scan.Options{Dataset: "/absent"}))(t).Scans[0]; !strings.Contains(s.Problem, "/absent") {
		t.Errorf("with a wrong dataset the scan is %+v", s)
	}
}

func TestEveryRealFileIsDescribed(t *testing.T) {
	described := 0
	err := filepath.WalkDir(testenv.Corpus(t, "frames"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".h5", ".nxs", ".cbf", ".edf", ".tif"}, filepath.Ext(path)) {
			return err
		}
		r, err := File(path, scan.Options{})
		if err == nil {
			_, err = json.Marshal(r)
		}
		if described++; err != nil || len(r.Datasets) == 0 || len(r.Scans) != 1 {
			t.Errorf("%s: %v", path, err)
		}
		return nil
	})
	if err != nil || described == 0 {
		t.Errorf("%d files: %v", described, err)
	}
}
