package imagefile

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

// variant is a file that a peer wrote, and what is in it.
type variant struct {
	Name, Type, Refusal string
	Shape               []int
	HDU                 *int
	Numbers             map[string]float64
	Texts               map[string]string
	Validity            Validity
}

// writeVariants has the peer that is the first of modules write its files into a new folder.
func writeVariants(tb testing.TB, modules ...string) (folder string, variants []variant) {
	tb.Helper()
	python := testenv.Python(tb)
	if exec.Command(python, "-c", "import "+strings.Join(modules, ", ")).Run() != nil {
		testenv.Missing(tb, "Python lacks "+strings.Join(modules, " or "))
	}
	folder = tb.TempDir()
	if output, err := exec.Command(python, "testdata/write_variants.py", modules[0], folder).CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	readJSON(tb, filepath.Join(folder, "cases.json"), &variants)
	return folder, variants
}

func TestFilesOfPeers(t *testing.T) {
	for _, modules := range [][]string{{"numpy"}, {"fabio"}, {"tifffile", "imagecodecs"}, {"astropy"}} {
		t.Run(modules[0], func(t *testing.T) {
			t.Parallel()
			folder, variants := writeVariants(t, modules...)
			for _, v := range variants {
				t.Run(v.Name, func(t *testing.T) { v.check(t, filepath.Join(folder, v.Name)) })
			}
		})
	}
}

func (v variant) check(t *testing.T, path string) {
	if v.Refusal != "" {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), v.Refusal) {
			t.Errorf("got %v, want a refusal that says %q", err, v.Refusal)
		}
		return
	}
	file := openWith(t, Options{HDU: v.HDU}, path)
	layout := file.Layout(0)
	if shape := slices.Concat(file.Axes, []int{layout.Height, layout.Width}); !slices.Equal(shape, v.Shape) || layout.Type.String() != v.Type {
		t.Fatalf("%s %v, want %s %v", layout.Type, shape, v.Type, v.Shape)
	}
	want, err := os.ReadFile(path + ".raw")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(oneNaN(pixels(t, file), layout.Type), oneNaN(want, layout.Type)) {
		t.Error("the pixels differ")
	}
	header := headerOf(t, file, 0)
	for key, want := range v.Numbers {
		if got, err := header.Number(key); got != want {
			t.Errorf("%s is %v (%v), want %v", key, got, err, want)
		}
	}
	for key, want := range v.Texts {
		if got, _ := header.Text(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if got := file.Validity(header); got != v.Validity {
		t.Errorf("validity %+v, want %+v", got, v.Validity)
	}
	checkDamage(t, path, 20)
}

// oneNaN gives floats as float64 with all kinds of NaN made the same.
func oneNaN(elements []byte, element dtype.Type) []byte {
	if !element.IsFloat() {
		return elements
	}
	values := make([]float64, len(elements)/element.Size())
	dtype.Convert(values, elements, element)
	for i, value := range values {
		if math.IsNaN(value) {
			values[i] = math.NaN()
		}
	}
	return dtype.Bytes(values)
}

func TestFabioReadsWhatWeWrite(t *testing.T) {
	arguments := []string{"testdata/read_back.py"}
	for format, content := range written(1) {
		path := filepath.Join(t.TempDir(), "frame."+strings.ToLower(format))
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		arguments = append(arguments, path)
	}
	got, err := exec.Command(testenv.Python(t), arguments...).Output()
	if want := bytes.Repeat(dtype.Bytes(counts(smallFrame, 0)), len(arguments)-1); err != nil || !bytes.Equal(got, want) {
		t.Errorf("fabio read other pixels (%v)", err)
	}
}
