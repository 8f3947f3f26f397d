package imagefile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

func TestCorpusFrames(t *testing.T) {
	var corpus struct {
		Cases []struct {
			Name  string
			Files []struct {
				Path   string
				Images []struct {
					Dataset, Dtype, Sha256 string
					Shape                  [2]int
					Frames                 int
				}
			}
		}
	}
	readJSON(t, testenv.Corpus(t, "frames", "cases.json"), &corpus)
	read := 0
	for _, c := range corpus.Cases {
		for _, entry := range c.Files {
			path := testenv.Corpus(t, "frames", c.Name, entry.Path)
			if len(entry.Images) == 0 || entry.Images[0].Dataset != "" {
				if _, err := Open(path); !errors.Is(err, ErrUnknownFormat) {
					t.Errorf("%s is HDF5 or text, but gave %v", entry.Path, err)
				}
				continue
			}
			read++
			t.Run(entry.Path, func(t *testing.T) {
				file, want := open(t, path), entry.Images[0]
				layout := file.Layout(0)
				if file.Frames != want.Frames || [2]int{layout.Height, layout.Width} != want.Shape || layout.Type.String() != want.Dtype {
					t.Fatalf("%d frames of %+v, want %+v", file.Frames, layout, want)
				}
				if got := fmt.Sprintf("%x", sha256.Sum256(pixels(t, file))); got != want.Sha256 {
					t.Errorf("pixels hash to %s, want %s", got, want.Sha256)
				}
			})
		}
	}
	if read == 0 {
		t.Error("the corpus lists no image files")
	}
}

func TestCorpusImages(t *testing.T) {
	var corpus struct {
		Cases []struct {
			File   string
			Source struct{ HDU int }
		}
	}
	readJSON(t, testenv.Corpus(t, "images", "cases.json"), &corpus)
	for _, c := range corpus.Cases {
		t.Run(c.File, func(t *testing.T) {
			var want struct {
				Width, Height, Null int
				Type                string
				Hash                string `json:"sha256_float64"`
			}
			path := testenv.Corpus(t, "images", c.File)
			readJSON(t, filepath.Join(filepath.Dir(path), "stats.json"), &want)
			file := openWith(t, Options{HDU: &c.Source.HDU}, path)
			layout, stored := file.Layout(0), pixels(t, file)
			if layout.Width != want.Width || layout.Height != want.Height || layout.Type.IsFloat() != (want.Type == "float") {
				t.Fatalf("layout %+v, want %+v", layout, want)
			}
			if !bytes.Equal(stored, pixels(t, open(t, path))) {
				t.Error("the default HDU is another one")
			}
			values, null := make([]float64, want.Width*want.Height), 0
			dtype.Convert(values, stored, layout.Type)
			for i, value := range values {
				if math.IsNaN(value) {
					null++
				}
				if math.IsNaN(value) || value == 0 {
					values[i] = 0
				}
			}
			if hash := fmt.Sprintf("%x", sha256.Sum256(dtype.Bytes(values))); hash != want.Hash || null != want.Null {
				t.Errorf("%d NaN and hash %s, want %+v", null, hash, want)
			}
		})
	}
}

func readJSON(t testing.TB, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}
