package stages_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

func TestMasterAndDataFilesAreOneJobThatUsesItsMask(t *testing.T) {
	l := newLab(t)
	mask := make([]uint32, height*width)
	mask[0] = 16
	l.scan("scan", testscan.Scan{Frames: 2, FramesPerFile: 1, Type: dtype.Uint16, Mask: mask, Pixels: func(frame int, pixels []float64) {
		pixels[0], pixels[1] = 50000, []float64{65535, 3}[frame]
	}})
	l.inputs = "scan*.h5"
	rows := l.rows("use: frame_stats")
	if len(rows) != 2 {
		t.Fatalf("%d rows", len(rows))
	}
	for frame, want := range [][2]float64{{0, height*width - 2}, {3, height*width - 1}} {
		near(t, "sum", rows[frame].number("sum"), want[0], 0)
		near(t, "valid", rows[frame].number("valid"), want[1], 0)
	}
}

func TestSeriesKeepsNumbersSourcesAndMonitors(t *testing.T) {
	l := newLab(t)
	for _, n := range []int32{1, 2, 4} {
		header := imagefile.Header{{Key: "Exposure_time", Value: fmt.Sprint(n, " s")}}
		l.file(fmt.Sprintf("img_%03d.cbf", n), cbf.Encode(slices.Repeat([]int32{n}, height*width), width, header))
	}
	l.file("img.csv", []byte("I0\n10\n20\n30\n40\n"))
	l.inputs = "img*.cbf"
	rest := []string{"use: frame_stats", "use: write, table: t"}
	l.refuses([]string{"img_003.cbf is missing"}, append([]string{"use: load_frames"}, rest...)...)

	load := `use: load_frames, allow_partial: true, carry: {t: Exposure_time, I0: {file: "${job.name}.csv"}}`
	last := l.run(append([]string{load}, rest...)...).table("t")[2]
	for column, want := range (row{"job": "img", "source": "img_004.cbf", "frame": 3.0, "max": 4.0, "t": 4.0, "I0": 40.0}) {
		if last[column] != want {
			t.Errorf("%s is %v, want %v", column, last[column], want)
		}
	}
}

func TestSecondLoadStageReadsItsOwnFile(t *testing.T) {
	l := newLab(t)
	for name, value := range map[string]float64{"scan": 1, "waxs": 2} {
		l.scan(name, testscan.Scan{Frames: 2, Pixels: paint(func(_, _, _ int) float64 { return value })})
	}
	out := l.run("use: load_frames", "use: frame_stats", "use: write, table: a",
		"use: load_frames, id: waxs, file: waxs_master.h5", "use: frame_stats, id: second", "use: write, table: b")
	near(t, "the job's file", out.table("a")[1].number("max"), 1, 0)
	near(t, "the second file", out.table("b")[1].number("max"), 2, 0)
}

func TestLoadFramesRefusesContradictoryFields(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: func(int, []float64) {}})
	for fields, words := range map[string]string{
		"carry: {frame: /n}":                     "another name",
		"carry: {a: {reduce: mean}}":             "either path or file",
		"carry: {a: {file: a.csv, reduce: sum}}": "not with file",
		"carry: {a: {path: /a, column: b}}":      "not with path",
		`entries: "[1"`:                          "never closed",
		"channel: 1":                             "no channel axis",
		"hdu: 0":                                 "FITS",
		"wavelength: {path: /lambda, unit: nm}":  "/lambda",
	} {
		l.refuses(strings.Fields(words), "use: load_frames, "+fields, "use: frame_stats", "use: write, table: t")
	}
}

func TestCarriedNamesReachTheTableUnchanged(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(1)})
	l.file("log.csv", []byte("I0,i0,ring.current\n1,2,3\n"))
	load := "use: load_frames, carry: {I0: {file: log.csv}, i0: {file: log.csv}, ring.current: {file: log.csv}}"
	got := l.run(load, "use: frame_stats", "use: write, table: t").table("t")[0]
	for column, want := range (row{"I0": 1.0, "i0": 2.0, "ring.current": 3.0}) {
		if got[column] != want {
			t.Errorf("%s is %v, want %v", column, got[column], want)
		}
	}
}

func TestFilesAreReadWhileTheirWriterHoldsItsLock(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 2, FramesPerFile: 1, Pixels: even(4)})
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(l.dir, "*.h5")))(t) {
		file := testenv.Must(os.Open(path))(t)
		t.Cleanup(func() { _ = file.Close() })
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
			t.Fatal(err)
		}
	}
	near(t, "mean", l.rows("use: frame_stats")[1].number("mean"), 4, 0)
}
