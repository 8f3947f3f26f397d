package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/testscan"
)

func counting(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

func monitoredScan(t *testing.T, axes ...int) string {
	return tempHDF5(t, func(f *h5write.File) {
		f.Dataset("entry/data/data", stamped(axes...))
		f.Dataset("entry/instrument/detector/frame_time", 500).Attr("units", "ms")
		f.Dataset("i0", []int32{5, 6, 7, 8}).Attr("units", "counts")
		f.Dataset("short", counting(3))
		f.Dataset("long", counting(5))
		f.Dataset("thickness", []float32{1.5})
		f.Dataset("sample", "CeO2")
		f.Dataset("diode", array(counting(24), 1, 4, 3, 2))
		f.Dataset("stamps", []int64{1e9, 2e9, 3e9, 9e9}).Attr("units", "ns")
		f.Dataset("dated", counting(4)).Attr("start", "2026-12-24T21:00:01+01:00")
		f.Dataset("entry/start_time", "2026-12-24T21:00:00+0100")
		f.Dataset("local", counting(4)).Attr("start", "2026-12-24 21:00:02")
		f.Dataset("ticks", []int32{0, 2, 4, 4}).Attr("scaling_factor", 0.25)
		f.Dataset("late", []float64{100, 101, 102, 103})
		f.Dataset("log/value", []float64{10, 30, 20}).Attr("units", "K")
		f.Dataset("log/time", []float64{0, 2, 4}).Attr("start", "2026-12-24T20:00:00Z")
	})
}

func carried(t *testing.T, path string, c Carry) string {
	t.Helper()
	c.Name = "x"
	s := mustOpen(t, Options{Carry: []Carry{c}}, path)
	label := s.Desc.Labels[s.Desc.Label("x")]
	if label.Text != nil {
		return fmt.Sprintf("%q", labelOf(t, s, "x", texts))
	}
	return fmt.Sprint(labelOf(t, s, "x", floats)) + label.Unit
}

func TestCarry(t *testing.T) {
	path := monitoredScan(t, 4)
	sheet := writeFile(t, filepath.Join(t.TempDir(), "log.csv"), []byte("\ufeffRun 7\r\n\r\nX;T (K);note\r\n1,5;1;a\r\n2;2;b\r\n;3;c\r\n4;4;d\r\n"))
	for want, c := range map[string]Carry{
		"[5 6 7 8]counts":               {Path: "/i0"},
		"[1.5 1.5 1.5 1.5]":             {Path: "thickness"},
		`["CeO2" "CeO2" "CeO2" "CeO2"]`: {Path: "/sample"},
		"[3 9 15 21]":                   {Path: "/diode", Index: []int{1}, Reduce: "mean"},
		"[15 51 87 123]":                {Path: "/diode", Reduce: "sum"},
		"[4 10 16 22]":                  {Path: "/diode", Index: []int{2, 0}},
		"[10 15 20 25]K":                {Path: "/log"},
		"[20 30 25 NaN]K":               {Path: "/log/value", Time: "/log/time", FrameTimes: "/stamps"},
		"[20 30 25 20]K":                {Path: "/log", FrameTimes: "/dated"},
		"[30 25 20 NaN]K":               {Path: "/log", FrameTimes: "/local"},
		"[10 15 20 20]K":                {Path: "/log", FrameTimes: "/ticks"},
		"[1.5 2 NaN 4]":                 {File: sheet},
		"[1 2 3 4]K":                    {File: sheet, Column: "T (K)"},
		`["a" "b" "c" "d"]`:             {File: sheet, Column: "note"},
	} {
		if got := carried(t, path, c); got != want {
			t.Errorf("%+v gives %s, want %s", c, got, want)
		}
	}
	if got := carried(t, monitoredScan(t, 2, 2), Carry{Path: "/i0"}); got != "[5 6 7 8]counts" {
		t.Errorf("a map's flat monitor gives %s", got)
	}
	if got := carried(t, monitoredScan(t, 4, 3), Carry{Path: "/diode", Reduce: "max"}); got != "[1 3 5 7 9 11 13 15 17 19 21 23]" {
		t.Errorf("a map's diode gives %s", got)
	}
}

func TestBadMonitorsFailInPlanning(t *testing.T) {
	path := monitoredScan(t, 4)
	sheet := func(text string) string { return writeFile(t, filepath.Join(t.TempDir(), "log.csv"), []byte(text)) }
	for words, c := range map[string]Carry{
		"3 values for 4 frames":   {Path: "/short"},
		"5 values for 4 frames":   {Path: "/long"},
		"does not exist":          {Path: "/entry/i0"},
		"6 values for each frame": {Path: "/diode"},
		"shape [1 4 3 2]":         {Path: "/diode", Index: []int{2}},
		"need numbers":            {Path: "/sample", Reduce: "mean"},
		"has 5 times":             {Path: "/log/value", Time: "/long"},
		"not a unit of time":      {Path: "/late", Time: "/i0"},
		"frames from 100 to 103":  {Path: "/log", FrameTimes: "/late"},
		"2 values for 4 frames":   {File: sheet("x\n1\n2\n")},
		`no column "x"`:           {File: sheet("a,b\n1,2\n")},
		`line 4: "3O"`:            {File: sheet("x\n1\n2\n3O\n4\n")},
	} {
		c.Name = "x"
		fails(t, failure(t, Options{Carry: []Carry{c}}, path), false, "carry x", words)
	}
	fails(t, failure(t, Options{Carry: []Carry{{Name: "x", File: path + ".csv"}}}, path), true, "scan.h5.csv")
	fails(t, failure(t, Options{Carry: []Carry{{Name: "x", Path: "/diode", Reduce: "mean"}}}, monitoredScan(t, 3, 4)), false, "the map has [3 4]")
}

func TestMonitorFollowsTrueFrameNumbers(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{Declared: 8, Extra: map[string]any{"i0": counting(6), "short": counting(5)}})
	check(t, os.Remove(dataFile(master, 2)))
	s := mustOpen(t, Options{AllowPartial: true, Carry: []Carry{{Name: "i0", Path: "/i0"}}}, master)
	equal(t, "i0", labelOf(t, s, "i0", floats), 0, 1, 4, 5)
	fails(t, failure(t, Options{AllowPartial: true, Carry: []Carry{{Name: "i0", Path: "/short"}}}, master), false, "5 values for 8 frames")
}

func TestHeaderFields(t *testing.T) {
	header := imagefile.Header{{Key: "motor_mne", Value: "sx sy"}, {Key: "motor_pos", Value: "1.5 -2"}}
	if got, err := headerField(header, "sy"); got != "-2" {
		t.Errorf("the motor is at %q: %v", got, err)
	}
	header[0].Value = "slit top sx" // a name with a space, after which every position would go to the wrong motor
	if got, err := headerField(header, "top"); err == nil {
		t.Errorf("three names and two positions put a motor at %q", got)
	}
	place := func(record int64) string { return fmt.Sprint("file ", record) }
	_, err := headerColumn(Carry{Path: "t"}, []string{"1 s", "20 ms"}, place)
	fails(t, err, false, "file 1", "20 ms")
	_, err = headerColumn(Carry{Path: "t"}, []string{"lost", "2"}, place)
	fails(t, err, false, "file 0", "not a number")
}
