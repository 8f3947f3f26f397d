package pixeltable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
)

func save(tb testing.TB, text string) string {
	path := filepath.Join(tb.TempDir(), "pixels.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}

var sheets = []string{
	"id,L2,two_theta\n7,2.5,90\n5,1,45\n",
	"\ufeffPOWGEN 2026\r\n\r\nPixel ID;L2 (mm);2theta [deg]\r\n5;1000;45,0\r\n7;2500;90\r\n",
	"detector_number,x_m,L2_m,two_theta_rad\n5,0,1,0.785398163397448\n6,0,,\n7,0,2.5,1.570796326794897\n",
	"id,L2,two_theta\n,cm,mrad\n5,100,785.398163397448\n7,250,1570.796326794897\n",
}

func TestSheets(t *testing.T) {
	for _, text := range sheets {
		in := testenv.Must(Read(save(t, text)))(t)
		if got, want := fmt.Sprintf("%d %v %.12g", in.FirstID, in.L2, in.TwoTheta), "5 [1 NaN 2.5] [0.785398163397 NaN 1.57079632679]"; got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestTermsOfACalibration(t *testing.T) {
	for text, want := range map[string]string{
		"id,DIFC,DIFA,T0\n1,5000,2,100\n":                            "[5000] [2] [100] []",
		"id,difC,difA,difB,Zero\n1,5000,2,0,100\n":                   "[5000] [2] [100] []",
		"id,DIFC (us/A),TZERO (us),DIFA (us/A^2)\n1,5000,100,2\n":    "[5000] [2] [100] []",
		"id,DIFC [ms/Å],T0 [ms],DIFA [ms/Å²]\n1,5,0.125,0.25\n":      "[5000] [250] [125] []",
		"id,DIFC,TZERO\n,ms/angstrom,ns\n1,5,2000\n":                 "[5000] [0] [2] []",
		"id,DIFC,DIFC (old),offset,tzero_error\n1,5000,4000,100,1\n": "[5000] [0] [0] [DIFC (old) offset tzero_error]",
		"id,DIFC,DIFA,TZERO\n1,5000,,0\n2,4000,,\n":                  "[5000 4000] [0 0] [0 0] []",
		"id,DIFC,DIFA,TZERO\n1,5000,1,\n2,4000,,3\n3,3000,2,4\n":     "[NaN NaN 3000] [1 NaN 2] [NaN 3 4] []",
	} {
		in := testenv.Must(Read(save(t, text)))(t)
		if got := fmt.Sprint(in.DIFC, in.DIFA, in.TZero, in.Ignored); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestBadSheets(t *testing.T) {
	for text, cause := range map[string]string{
		"id,L2\n1,2\n":                         "needs the columns",
		"id,L2,tth\n1,2,3\n1,2,3\n":            "id 1 twice",
		"id,L2,tth\n1.5,2,3\n":                 "whole number",
		"id,L2,tth\n1,2,3\n2,far,3\n":          "line 3",
		"id,L2,tth\n1,2,3\n9000000000,2,3\n":   "may span",
		"id,L1,L2,tth\n1,9,2,3\n2,10,2,3\n":    "L1",
		"id,L2,tth\n,feet,deg\n1,2,3\n2,2,3\n": "feet",
		"id,DIFC,TZERO (ticks)\n1,2,3\n":       "TZERO (ticks)",
		"id,difC,difB\n1,2,0\n2,2,3\n":         "line 3: DIFB",
	} {
		if _, err := Read(save(t, text)); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "pixels.csv") {
			t.Errorf("%q gives %v, want %q", text, err, cause)
		}
	}
}

func TestMantidCalibration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calibration.h5")
	out := testenv.Must(os.Create(path))(t)
	file := h5write.New(out)
	file.Dataset("calibration/detid", []int32{4, 1, 2})
	file.Dataset("calibration/difc", []float64{4000, 1000, 0})
	file.Dataset("calibration/tzero", []float64{-4, 1, 0})
	file.Dataset("calibration/group", []int32{2, 1, 0})
	file.Dataset("calibration/use", []int32{1, 1, 0})
	if err := errors.Join(file.Close(), out.Close()); err != nil {
		t.Fatal(err)
	}
	in := testenv.Must(Read(path))(t)
	got := fmt.Sprint(in.FirstID, in.DIFC, in.DIFA, in.TZero, in.Group, in.Masked)
	if want := "1 [1000 NaN NaN 4000] [0 0 NaN 0] [1 0 NaN -4] [1 0 NaN 2] [false true false false]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range sheets {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if in, err := Read(save(t, text)); err == nil && len(in.L2) != in.Entries && len(in.DIFC) != in.Entries {
			t.Errorf("no table spans its %d ids", in.Entries)
		}
	})
}
