package geometry

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"jobrunner/internal/testenv"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %.15g, want %.15g", what, got, want)
	}
}

func TestCorpusPixelTables(t *testing.T) {
	var corpus struct {
		Cases []struct {
			Name   string
			Pixels []struct {
				Expected, Poni string
				Shape          [2]int
				Result         struct {
					Detector string
					Gaps     int `json:"detector_gap_pixels"`
				}
			}
		}
	}
	testenv.ReadJSON(t, testenv.Corpus(t, "frames", "cases.json"), &corpus)
	for _, c := range corpus.Cases {
		for _, table := range c.Pixels {
			t.Run(c.Name+"/"+table.Poni, func(t *testing.T) {
				g := testenv.Must(ReadPONI(testenv.Corpus(t, "frames", c.Name, table.Poni)))(t)
				q := testenv.Must(g.Grid(table.Shape[0], table.Shape[1], QPerNanometre))(t)
				angle := testenv.Must(g.Grid(table.Shape[0], table.Shape[1], TwoThetaDegrees))(t)
				if gaps := bytes.Count(q.Blind(), []byte{1}); gaps != table.Result.Gaps || g.Detector.Name != table.Result.Detector {
					t.Errorf("%s with %d gap pixels, want %+v", g.Detector.Name, gaps, table.Result)
				}
				checkPixelTable(t, testenv.Corpus(t, "frames", c.Name, table.Expected), q.NewWindow(), angle.NewWindow())
			})
		}
	}
}

func checkPixelTable(t *testing.T, path string, q, angle *Window) {
	t.Helper()
	rows := testenv.Must(csv.NewReader(bytes.NewReader(testenv.Must(os.ReadFile(path))(t))).ReadAll())(t)
	for _, row := range rows[1:] {
		y, x := testenv.Must(strconv.Atoi(row[0]))(t), testenv.Must(strconv.Atoi(row[1]))(t)
		q.Move(y, x, 1, 1)
		angle.Move(y, x, 1, 1)
		values := []float64{
			q.Radial()[0], angle.Radial()[0], q.Azimuth()[0] * 180 / math.Pi, q.Correction(true, nil)[0], angle.Correction(false, new(0.99))[0],
		}
		for i, got := range values {
			want := testenv.Must(strconv.ParseFloat(row[2+i], 64))(t)
			near(t, fmt.Sprintf("%s at row %d, column %d", rows[0][2+i], y, x), got, want, 1e-9*math.Abs(want))
		}
	}
}

type peerModel struct {
	PONI  string
	Names []string
	Shape [2]int
	Pixel [2]float64
	Blind string
}

type peerTable struct {
	PONI    string
	Shape   [2]int
	Columns map[string][]float64
}

func TestAgainstPyFAI(t *testing.T) {
	folder := t.TempDir()
	arguments := []string{"testdata/peer.py", folder}
	for _, f := range catalogue {
		for _, m := range f.models {
			arguments = append(arguments, m.name)
		}
	}
	if output, err := exec.CommandContext(t.Context(), testenv.Python(t), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var peer struct {
		Models []peerModel
		Tables []peerTable
		Fit2D  []struct {
			Numbers Fit2D
			Want    []float64
		}
	}
	testenv.ReadJSON(t, filepath.Join(folder, "peer.json"), &peer)
	for _, m := range peer.Models {
		t.Run(filepath.Base(m.PONI), func(t *testing.T) { checkModel(t, m) })
	}
	for _, table := range peer.Tables {
		t.Run(filepath.Base(table.PONI), func(t *testing.T) { checkEveryPixel(t, table) })
	}
	t.Run("Fit2D", func(t *testing.T) {
		for _, c := range peer.Fit2D {
			g := testenv.Must(c.Numbers.Geometry(Generic(150e-6, 100e-6), 0))(t)
			for i, got := range []float64{g.Distance, g.Poni1, g.Poni2, g.Rot1, g.Rot2, g.Rot3} {
				near(t, fmt.Sprintf("number %d of %+v", i, c.Numbers), got, c.Want[i], 1e-11)
			}
		}
	})
	t.Run("detector files", func(t *testing.T) { checkDetectorFiles(t, folder) })
}

func checkModel(t *testing.T, m peerModel) {
	g := testenv.Must(ReadPONI(m.PONI))(t)
	d := g.Detector
	if [2]int{d.Height, d.Width} != m.Shape || [2]float64{d.Pixel1, d.Pixel2} != m.Pixel {
		t.Fatalf("got %+v, want %+v", d, m)
	}
	blind := ""
	if d.layout != (layout{}) {
		if mask := d.blindPixels(d.Height, d.Width); bytes.IndexByte(mask, 1) >= 0 {
			blind = fmt.Sprintf("%x", sha256.Sum256(mask))
		}
	}
	if blind != m.Blind {
		t.Error("the blind pixels differ")
	}
	for _, name := range m.Names {
		if named := testenv.Must(Named(name))(t); named != d {
			t.Errorf("%q is %+v, want %+v", name, named, d)
		}
	}
	checkRoundTrip(t, g)
}

func checkRoundTrip(t *testing.T, g Geometry) {
	t.Helper()
	text := testenv.Must(g.PONI())(t)
	if again := testenv.Must(ParsePONI(text, "."))(t); again.Key() != g.Key() {
		t.Errorf("%+v was written as\n%s\nand read as %+v", g, text, again)
	}
}

func checkEveryPixel(t *testing.T, table peerTable) {
	g := testenv.Must(ReadPONI(table.PONI))(t)
	checkRoundTrip(t, g)
	height, width := table.Shape[0], table.Shape[1]
	grid := testenv.Must(g.Grid(height, width, TwoThetaDegrees))(t)
	window := grid.NewWindow()
	window.Move(0, 0, height, width)
	got := map[string][]float64{"chi_rad": window.Azimuth(), "correction": window.Correction(true, new(0.9))}
	for _, unit := range Units {
		got[string(unit)] = testenv.Must(g.Grid(height, width, unit))(t).Radial()
	}
	corners := window.CornerRadial()
	for i, blind := range grid.Blind() {
		near(t, fmt.Sprint("mask at ", i), float64(blind), table.Columns["mask"][i], 0)
		if blind != 0 {
			continue
		}
		// pyFAI holds corners and corrections in float32.
		for name, values := range got {
			near(t, fmt.Sprint(name, " at ", i), values[i], table.Columns[name][i], 1e-5*max(math.Abs(values[i]), 0.1))
		}
		a, b, c, d := corners.Row(i / width)
		for k, values := range [][]float64{a, b, c, d} {
			near(t, fmt.Sprint("corner ", k, " at ", i), values[i%width], table.Columns["corners"][4*i+k], 1e-4)
		}
	}
}

func checkDetectorFiles(t *testing.T, folder string) {
	for file, want := range map[string]string{"hexagons.h5": "four corners", "flat.h5": "flatfield", "peer.json": "HDF5"} {
		_, err := ReadDetector(filepath.Join(folder, file))
		wantError(t, err, file, want)
	}
	var keys []Key
	for _, lines := range []string{
		"Detector: curved.h5",
		"Detector: NexusDetector\nDetector_config: {\"filename\": \"D:\\\\calibration\\\\curved.h5\"}",
		"Detector: distorted3.h5",
	} {
		keys = append(keys, testenv.Must(ParsePONI([]byte(placement+lines), folder))(t).Key())
	}
	if keys[0] != keys[1] || keys[1] == keys[2] {
		t.Error("keys should follow the content of a detector file, however it is named")
	}
}
