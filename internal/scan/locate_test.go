package scan

import (
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testscan"
)

func TestFindsFrames(t *testing.T) {
	for want, fill := range map[string]func(*h5write.File){
		"/frames": func(f *h5write.File) {
			f.Dataset("frames", stamped(3))
			f.Dataset("mask", stamped())
			f.Dataset("preview", stamped())
		},
		"/scan/plot/counts": func(f *h5write.File) {
			group(f, "scan", "NXentry").Attr("default", "plot")
			group(f, "scan/plot", "NXdata").Attr("signal", "counts")
			f.Dataset("scan/plot/counts", stamped(3))
			f.Dataset("scan/data/data", stamped(2))
		},
		"/entry1/old/counts": func(f *h5write.File) {
			group(f, "entry1/old", "NXdata").Dataset("counts", stamped(3)).Attr("signal", 1)
			f.Dataset("entry1/old/errors", stamped(3))
		},
		"/entry/instrument/camera/data": func(f *h5write.File) {
			group(f, "entry/data", "NXdata").Attr("signal", "diode")
			f.Dataset("entry/data/diode", []float64{1, 2, 3})
			group(f, "entry/instrument/camera", "NXdetector").Dataset("data", stamped(3))
			group(f, "entry/instrument/mca", "NXdetector").Dataset("data", stamped())
		},
		"/entry/plot/data": func(f *h5write.File) {
			group(f, "entry/instrument/camera", "NXdetector").Dataset("data", stamped(3))
			group(f, "entry/plot", "NXdata").SoftLink("data", "/entry/instrument/camera/data")
			f.SoftLink("entry/loop", "/entry")
			f.SoftLink("entry_latest", "/entry")
		},
	} {
		s := mustOpen(t, Options{}, tempHDF5(t, fill))
		if holds(t, s, 0, 1, 2); !strings.HasPrefix(s.Found, want+",") {
			t.Errorf("found %s, want %s", s.Found, want)
		}
	}
}

func TestAsksWhereItCannotChoose(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		group(f, "entry/saxs", "NXdata").Dataset("data", stamped(2))
		group(f, "entry/waxs", "NXdata").Dataset("data", stamped(3))
		f.Dataset("entry/dark", stamped())
		f.Dataset("entry/i0", []float64{1, 2})
	})
	fails(t, failure(t, Options{}, path), false, "/entry/saxs/data, /entry/waxs/data", "set dataset")
	holds(t, mustOpen(t, Options{Dataset: "entry/waxs/data"}, path), 0, 1, 2)
	holds(t, mustOpen(t, Options{Dataset: "/entry/dark"}, path), 0)
	fails(t, failure(t, Options{Dataset: "/entry/wax/data"}, path), false, "does not exist", "dark, i0, saxs, waxs")
	fails(t, failure(t, Options{Dataset: "/entry/waxs"}, path), false, "is a group", "holds: data")
	fails(t, failure(t, Options{Dataset: "/entry/i0"}, path), false, "shape [2]")
	fails(t, failure(t, Options{HDU: new(int)}, path), false, "hdu is for FITS")
	fails(t, failure(t, Options{}, tempHDF5(t, func(f *h5write.File) { f.Dataset("x", 1) })), false, "no frames")
	fails(t, failure(t, Options{}, writeFile(t, path, []byte(strings.Repeat("notes\n", 100)))), false, "scan.h5", "CBF, EDF")
}

func TestDatasetIsReadExactly(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{})
	equal(t, "frames", stamps(t, mustOpen(t, Options{Dataset: "/entry/data/data_000002"}, master)), 2, 3)
}

// blissScans writes a file of scans, each with its own frames and monitor.
func blissScans(t *testing.T, path string, running string, monitors map[string]float64) string {
	return writeHDF5(t, path, func(f *h5write.File) {
		for name, monitor := range monitors {
			group(f, name, "NXentry").Dataset("start_time", "2026-12-24T20:00:00")
			group(f, name+"/instrument/eiger", "NXdetector").Dataset("data", stamped(2))
			f.SoftLink(name+"/measurement/eiger", "/"+name+"/instrument/eiger/data")
			f.Dataset(name+"/measurement/i0", []float64{monitor, 1})
			if name != running {
				f.Dataset(name+"/end_time", "2026-12-24T20:01:00")
			}
		}
	})
}

func TestEntries(t *testing.T) {
	path := blissScans(t, filepath.Join(t.TempDir(), "sample.h5"), "10.1", map[string]float64{"1.1": 1, "1.2": 0, "2.1": 2, "10.1": 10})
	fails(t, failure(t, Options{}, path), false, "several entries (1.1, 1.2, 2.1, 10.1)", "set entries")

	o := Options{Entries: "*.1", Dataset: "measurement/eiger", Carry: []Carry{{Name: "i0", Path: "measurement/i0"}}}
	inputs := Group([]string{path}, o)
	equal(t, "jobs", jobNames(filepath.Dir(path), inputs), "sample 1.1", "sample 2.1", "sample 10.1")
	s, err := Open(&newJob(t).Job, inputs[1], o)
	check(t, err)
	equal(t, "i0", labelOf(t, s, "i0", floats), 2, 1)
	if s.Desc.Pixels.Valid.Holds(65535) {
		t.Errorf("an Eiger's maximum is valid under the rule %q", s.Rule)
	}
	_, err = Open(&newJob(t).Job, inputs[2], o)
	fails(t, err, true, "10.1 is still running")

	o.Entries = "*.3"
	_, err = Open(&newJob(t).Job, Group([]string{path}, o)[0], o)
	fails(t, err, false, `"*.3" matches no NXentry`, "1.1, 1.2")
}

func TestFingerprintIsOfOneEntry(t *testing.T) {
	of := func(monitors map[string]float64) string {
		path := blissScans(t, filepath.Join(t.TempDir(), "sample.h5"), "", monitors)
		digest, err := Fingerprint(flow.Input{Paths: []string{path}, Entry: "2.1"}, Options{Carry: []Carry{{Path: "/1.1/measurement/i0"}}})
		check(t, err)
		return digest
	}
	before := of(map[string]float64{"1.1": 1, "2.1": 2})
	if of(map[string]float64{"1.1": 1, "2.1": 2, "3.1": 3}) != before {
		t.Error("another scan changed the fingerprint")
	}
	if of(map[string]float64{"1.1": 1, "2.1": 5}) == before || of(map[string]float64{"1.1": 5, "2.1": 2}) == before {
		t.Error("a changed monitor left the fingerprint as it was")
	}
}

func TestChannels(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		group(f, "entry/data", "NXdata").Attr("axes", []string{"image_id", "channel", ".", "."})
		f.Dataset("entry/data/data", stamped(3, 2))
		f.Dataset("entry/data/channel", []string{"threshold_1", "threshold_2"})
		mask := make([]float64, height*width)
		mask[5] = 4
		f.Dataset("entry/instrument/detector/threshold_2_channel/pixel_mask", array(mask, height, width))
	})
	fails(t, failure(t, Options{}, path), false, "2 channels", "threshold_1, threshold_2")
	fails(t, failure(t, Options{Channel: "2"}, path), false, "no channel 2")
	equal(t, "channel 0", stamps(t, mustOpen(t, Options{Channel: "0"}, path)), 0, 2, 4)
	s := mustOpen(t, Options{Channel: "threshold_2", FileMask: true}, path)
	equal(t, "channel 1", stamps(t, s), 1, 3, 5)
	equal(t, "masked", masked(s), 5)
	if s.Desc.Label("index_0") >= 0 {
		t.Error("the channel axis was taken for a map's")
	}
	fails(t, failure(t, Options{Channel: "1"}, writeEiger(t, t.TempDir(), testscan.Scan{})), false, "no channel axis")
}

func TestMapScan(t *testing.T) {
	s := mustOpen(t, Options{}, tempHDF5(t, func(f *h5write.File) { f.Dataset("entry/data/data", stamped(2, 3)) }))
	holds(t, s, 0, 1, 2, 3, 4, 5)
	equal(t, "index_0", labelOf(t, s, "index_0", ints), 0, 0, 0, 1, 1, 1)
	equal(t, "index_1", labelOf(t, s, "index_1", ints), 0, 1, 2, 0, 1, 2)
}

func TestEntriesOfCountersAloneCanBeLeftOut(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		for _, name := range []string{"1.1", "2.1", "10.1"} {
			group(f, name, "NXentry").Dataset("measurement/mon", []float64{1, 2})
		}
		f.Dataset("1.1/instrument/eiger/data", stamped(2))
		f.ExternalLink("10.1/instrument/eiger", "gone.h5", "/eiger") // its job must report the loss
	})
	for _, o := range []Options{{Entries: "{1,10}.1"}, {Entries: "*.1", EntriesWith: "instrument/eiger/data"}} {
		var entries []string
		for _, input := range Group([]string{path}, o) {
			entries = append(entries, input.Entry)
		}
		equal(t, "entries", entries, "1.1", "10.1")
	}
	for _, dataset := range []string{"", "instrument/eiger/data"} {
		_, err := Open(&newJob(t).Job, flow.Input{Paths: []string{path}, Entry: "2.1"}, Options{Entries: "*.1", Dataset: dataset})
		fails(t, err, false, "2.1", "entries_with")
	}
}
