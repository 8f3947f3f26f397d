package hdf5

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, path ...string) *File {
	tb.Helper()
	f, err := Open(filepath.Join(path...))
	check(tb, err)
	tb.Cleanup(func() { check(tb, f.Close()) })
	return f
}

func dataset(tb testing.TB, f *File, path string) *Dataset {
	tb.Helper()
	d, err := f.Dataset(path)
	check(tb, err)
	return d
}

func loadJSON(tb testing.TB, path string, into any) {
	tb.Helper()
	text, err := os.ReadFile(path)
	check(tb, err)
	check(tb, json.Unmarshal(text, into))
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data))[:12] }

type corpusImage struct{ Dataset, Dtype, Sha256, Error string }

func TestCorpusFrames(t *testing.T) {
	var corpus struct {
		Cases []struct {
			Name  string
			Files []struct {
				Path   string
				Images []corpusImage
			}
		}
	}
	loadJSON(t, testenv.Corpus(t, "frames", "cases.json"), &corpus)
	tested := 0
	for _, c := range corpus.Cases {
		for _, file := range c.Files {
			for _, image := range file.Images {
				if image.Dataset == "" {
					continue
				}
				tested++
				t.Run(file.Path+image.Dataset, func(t *testing.T) {
					checkCorpusImage(t, open(t, testenv.Corpus(t, "frames", c.Name, file.Path)), image)
				})
			}
		}
	}
	if tested == 0 {
		t.Error("the corpus lists no HDF5 images")
	}
}

func checkCorpusImage(t *testing.T, f *File, want corpusImage) {
	d, err := f.Dataset(want.Dataset)
	if want.Error != "" {
		if err == nil {
			err = d.Check(whole(d.Shape()).Start, d.Shape())
		}
		name := regexp.MustCompile(`\w+\.h5`).FindString(want.Error)
		if !is[*MissingFileError](err) || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want: %s", err, want.Error)
		}
		return
	}
	check(t, err)
	pixels, err := d.Filling(FillUnmapped).load()
	check(t, err)
	if d.Type().String() != want.Dtype || !strings.HasPrefix(want.Sha256, digest(pixels)) {
		t.Errorf("got %s %s, want %+v", d.Type(), digest(pixels), want)
	}
}

func TestCorpusNeXusFilesMatchH5py(t *testing.T) {
	events, err := filepath.Glob(testenv.Corpus(t, "events", "*", "*.nxs*"))
	check(t, err)
	expected := filepath.Join(t.TempDir(), "expected.json")
	python(t, append([]string{"describe.py", expected,
		testenv.Corpus(t, "frames", "formats", "sans2009n012333.hdf"),
		testenv.Corpus(t, "frames", "masters_without_data", "dectris_eiger_master.h5"),
	}, events...)...)
	compareFiles(t, "", expected)
}
