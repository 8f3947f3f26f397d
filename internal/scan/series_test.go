package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/testscan"
)

// jobNames spells each input as its stem, then its entry or its number of files.
func jobNames(dir string, inputs []flow.Input) (names []string) {
	for _, in := range inputs {
		name := strings.TrimPrefix(in.Stem, dir+"/")
		if len(in.Paths) > 1 {
			name += fmt.Sprint(" ×", len(in.Paths))
		}
		names = append(names, strings.TrimSpace(name+" "+in.Entry))
	}
	return names
}

func within(dir, names string) (paths []string) {
	for _, name := range strings.Fields(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func TestGroupByName(t *testing.T) {
	dir := t.TempDir()
	for files, want := range map[string]string{
		"a_data_000001.h5 a_data_000002.h5 a_master.h5 a_meta.h5 b_data_000001.h5": "a, b_data_000001",
		"a_data_000001.h5 sub/a_master.h5":                                         "a_data_000001, sub/a",
		"img_1.cbf img_2.cbf.gz img_10.cbf other-001.TIF other-002.TIF":            "img ×3, other ×2",
		"a/img_1.edf b/img_2.edf":                                                  "a/img_1, b/img_2",
		"CeO2.tif LaB6.cbf img_0001.cbf":                                           "CeO2, LaB6, img",
		"img.cbf img_0001.cbf":                                                     "img, img_0001",
		"run1.h5 run2.h5 sky1.fits.gz sky2.fits x1.npy x2.npy":                     "run1, run2, sky1, sky2, x1, x2",
	} {
		equal(t, files, jobNames(dir, Group(within(dir, files), Options{})), strings.Split(want, ", ")...)
	}
	equal(t, "no series", jobNames(dir, Group(within(dir, "img_01.cbf img_02.cbf"), Options{NoSeries: true})), "img_01", "img_02")
}

func TestNumberedStacksAreNoSeries(t *testing.T) {
	dir := t.TempDir()
	frame := fmt.Sprintf("%-510s}\nabcd", "{\nDim_1 = 2 ;\nDim_2 = 2 ;\nDataType = UnsignedByte ;\nSize = 4 ;\nI0 = 5 ;\n")
	paths := within(dir, "scan_01.edf scan_02.edf")
	for _, path := range paths {
		writeFile(t, path, []byte(frame+strings.Replace(frame, "I0 = 5", "I0 = 6", 1)))
	}
	equal(t, "jobs", jobNames(dir, Group(paths, Options{})), "scan_01", "scan_02")
	equal(t, "I0", labelOf(t, mustOpen(t, Options{Carry: []Carry{{Name: "I0", Path: "I0"}}}, paths[0]), "I0", floats), 5, 6)

	check(t, os.Truncate(paths[0], int64(2*len(frame)-1)))
	fails(t, failure(t, Options{}, paths[0]), true, "scan_01.edf is cut short (frame 1)")
	equal(t, "whole frames", stamps(t, mustOpen(t, Options{AllowPartial: true}, paths[0])), 'a')
}

func TestLinkedFilesJoinTheirOwner(t *testing.T) {
	dir := t.TempDir()
	paths := within(dir, "alone_7.h5 i22-5-pilatus.h5 i22-5.nxs s_0001.h5 scan0001/eiger_0000.h5")
	for owner, data := range map[int]int{2: 1, 3: 4, 0: 0} {
		writeHDF5(t, paths[data], func(f *h5write.File) { f.Dataset("data", stamped(2)) })
		if owner != data {
			writeHDF5(t, paths[owner], func(f *h5write.File) { f.ExternalLink("entry/data/data", paths[data][len(dir)+1:], "/data") })
		}
	}
	equal(t, "jobs", jobNames(dir, Group(paths, Options{})), "alone_7", "i22-5", "s_0001")
	equal(t, "like files that are opened", possibleOwners(within(dir, "a/1_master.h5 a/2_master.h5 b/s_1.nxs b/s_2.nxs c/s_1.h5 c/s_2.h5")))
}

// writeSeries numbers its files from 1, and stamps them from 0.
func writeSeries(t *testing.T, numbers ...int) (paths []string) {
	dir := t.TempDir()
	for _, n := range numbers {
		header := imagefile.Header{{Key: "Flux", Value: fmt.Sprint(10*n, " counts")}, {Key: "Trim_file", Value: "p.bin"}}
		paths = append(paths, writeCBF(t, filepath.Join(dir, fmt.Sprintf("img_%04d.cbf", n)), n-1, header))
	}
	return paths
}

func TestSeriesWithAGap(t *testing.T) {
	paths, job := writeSeries(t, 1, 2, 4), newJob(t)
	_, err := job.open(Options{}, paths...)
	fails(t, err, true, "1 of 4", "img_0003.cbf is missing (frame 2)")
	equal(t, "touched", job.touched, "img_0001.cbf", "img_0002.cbf", "img_0004.cbf", "img_0003.cbf")

	log := writeFile(t, filepath.Join(filepath.Dir(paths[0]), "log.csv"), []byte("i0\n1\n2\n3\n4\n"))
	s := mustOpen(t, Options{AllowPartial: true, Carry: []Carry{{Name: "flux", Path: "Flux"}, {Name: "trim", Path: "trim_file"}, {Name: "i0", File: log}}}, paths...)
	holds(t, s, 0, 1, 3)
	equal(t, "source", labelOf(t, s, "source", texts), "img_0001.cbf", "img_0002.cbf", "img_0004.cbf")
	equal(t, "flux", labelOf(t, s, "flux", floats), 10, 20, 40)
	equal(t, "i0", labelOf(t, s, "i0", floats), 1, 2, 4)
	equal(t, "trim", labelOf(t, s, "trim", texts), "p.bin", "p.bin", "p.bin")
	if unit := s.Desc.Labels[s.Desc.Label("flux")].Unit; unit != "counts" {
		t.Errorf("the unit is %q", unit)
	}
	fails(t, failure(t, Options{}, writeSeries(t, 1, 1e12)...), true, "img_0002.cbf to img_999999999999.cbf are missing", "series to false")
}

func TestFaultsInASeries(t *testing.T) {
	paths := writeSeries(t, 1, 2, 3, 4)
	read := func() error {
		return mustOpen(t, Options{}, paths...).Frames.ReadRows(1, 0, height, make([]byte, 4*height*width))
	}
	cut(t, paths[1], 0.1)
	fails(t, read(), true, "img_0002.cbf", "cut short")
	cut(t, paths[0], 0)
	fails(t, failure(t, Options{}, paths...), true, "img_0001.cbf is cut short")
	holds(t, mustOpen(t, Options{AllowPartial: true}, paths...), 2, 3)

	writeCBF(t, paths[0], 0, nil)
	writeFile(t, paths[1], cbf.Encode(make([]int32, height*width), height, nil))
	fails(t, read(), false, "img_0002.cbf is 8×6 int32", "6×8")
	fails(t, failure(t, Options{Carry: []Carry{{Name: "flux", Path: "Flux"}}}, paths...), false, "img_0001.cbf", `no field "Flux"`)
	twin := writeCBF(t, filepath.Join(filepath.Dir(paths[0]), "img_1.cbf"), 0, nil)
	fails(t, failure(t, Options{}, paths[0], twin), false, "img_1.cbf have the same number")
	fails(t, failure(t, Options{Dataset: "/data"}, twin), false, "for HDF5 files")
}

func TestSeriesKeepsFewFilesOpen(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/dev/fd")
		check(t, err)
		return len(entries)
	}
	numbers := make([]int, 50)
	for i := range numbers {
		numbers[i] = i + 1
	}
	paths, before := writeSeries(t, numbers...), descriptors()
	s := mustOpen(t, Options{AllowPartial: true}, paths...)
	for record := range s.Desc.Records {
		check(t, s.Frames.ReadRows(record, 0, 1, make([]byte, 4*width)))
	}
	if open := descriptors() - before; open > maxParked {
		t.Errorf("%d files are open", open)
	}
}

func TestCompanion(t *testing.T) {
	dir := filepath.Dir(writeSeries(t, 9, 10)[0])
	writeEiger(t, dir, testscan.Scan{})
	find := func(pattern string) ([]string, error) {
		input, err := Companion(&newJob(t).Job, filepath.Join(dir, pattern), Options{})
		return jobNames(dir, []flow.Input{input}), err
	}
	for pattern, want := range map[string]string{"img_*.cbf": "img ×2", "*.h5": "scan", "absent.h5": "absent"} {
		names, err := find(pattern)
		check(t, err)
		equal(t, pattern, names, want)
	}
	_, err := find("*")
	fails(t, err, false, "img_0009.cbf", "scan_master.h5")
	_, err = find("*.edf")
	fails(t, err, true, "no file matches")
}
