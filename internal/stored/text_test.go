package stored

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, text string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "curve.dat")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var points []string
	err := EachPoint(path, func(p Point) error {
		points = append(points, strings.TrimSpace(fmt.Sprint(p.Unit, " ", p.Radial, p.Intensity, p.Sigma)))
		return nil
	})
	return strings.Join(points, "; "), err
}

const plain = "0.5 10 2; 1.5 20 3"

var curves = map[string]string{
	"0.5 10 2\n1.5 20 3":                                          plain,
	"\ufeff0.5\t10\t2\r\n\r\n1.5\t20\t3\r\n":                      plain,
	"Lysozyme 5 mg/ml\nq,I,err\n0.5,10,2\n1.5,20,3\ncreator: x\n": plain,
	"0.5, 10, 2\n# a gap\n1.5, 20, 3\n":                           plain,
	"0,5;10;2\n1,5;20,0;3\n":                                      plain,
	"0.5 10 2 0.01\n1.5 20 3 0.01\n":                              plain,
	"' 2th_deg intensity\n0.5 10\n":                               "2th_deg 0.5 10 0",
	"0.5 0 0\n":                                                   "0.5 0 0",
	"# == pyFAI calibration ==\n#  q_A^-1  I  sigma\n 5.0e-01 0.0e+00 0.0e+00\n": "q_A^-1 0.5 NaN 0",
	"job,sigma,radial,intensity,radial_unit\na,2,0.5,10,r_mm\na,,1.5,,r_mm\n":    "r_mm 0.5 10 2; r_mm 1.5 NaN NaN",
}

func TestTextCurvesAsPeopleSaveThem(t *testing.T) {
	for text, want := range curves {
		if got, err := read(t, text); got != want || err != nil {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestDamagedTextIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"": "no curve", strings.Repeat("\x01", 1<<17): "no curve", "1 2 3\n2 x 3\n3 2 3\n": "line 2", "1 2 3\n2 2 3\n3 2": "line 3",
		"radial,intensity\n1,2\n2,high\n": `"intensity"`,
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "curve.dat") {
			t.Errorf("%.30q gives %v, want an error with the file and %q", text, err, cause)
		}
	}
}

func FuzzReadColumns(f *testing.F) {
	for text := range curves {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if points, err := readColumns(strings.NewReader(text)); (err == nil) != (len(points) > 0) {
			t.Errorf("%d points, and the error %v", len(points), err)
		}
	})
}
