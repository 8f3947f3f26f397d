package scan

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testdamage"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

func TestMissingFrames(t *testing.T) {
	for name, c := range map[string]struct {
		scan     testscan.Scan
		remove   []int
		cutTo    float64 // of data file 2, if not 0
		words    []string
		expected int64
		left     []int64
	}{
		"first file":    {remove: []int{1}, words: []string{"scan_data_000001.h5 is missing (frames 0-1)"}, left: []int64{2, 3, 4, 5}},
		"middle file":   {remove: []int{2}, words: []string{"2 of 6", "scan_data_000002.h5 is missing (frames 2-3)"}, left: []int64{0, 1, 4, 5}},
		"last file":     {remove: []int{3}, words: []string{"scan_data_000003.h5 is missing (frames 4-5)"}, left: []int64{0, 1, 2, 3}},
		"all but last":  {remove: []int{1, 2}, words: []string{"1.h5 is missing (frames 0-1)", "2.h5 is missing (frames 2-3)"}, left: []int64{4, 5}},
		"short last":    {scan: testscan.Scan{Frames: 6, FramesPerFile: 4}, remove: []int{2}, words: []string{"(frames 4-5)"}, left: []int64{0, 1, 2, 3}},
		"cut short":     {cutTo: 0.5, words: []string{"scan_data_000002.h5 is cut short (frames 2-3)"}, left: []int64{0, 1, 4, 5}},
		"just created":  {cutTo: 1e-9, words: []string{"scan_data_000002.h5 is cut short"}, left: []int64{0, 1, 4, 5}},
		"virtual":       {scan: testscan.Scan{Virtual: true}, remove: []int{2}, words: []string{"2.h5 is missing (frames 2-3)"}, left: []int64{0, 1, 4, 5}},
		"never written": {scan: testscan.Scan{Unwritten: []int{3}}, words: []string{"scan_data_000002.h5", "never written (frame 3)"}, left: []int64{0, 1, 2, 4, 5}},
		"never written, gzip, virtual": {
			scan:  testscan.Scan{Unwritten: []int{0}, Compression: testscan.Gzip, Virtual: true},
			words: []string{"never written (frame 0)"}, left: []int64{1, 2, 3, 4, 5},
		},
		"more declared": {
			scan:  testscan.Scan{Declared: 10, Triggers: 2},
			words: []string{"declares 10 frames (nimages 5 × ntrigger 2)", "hold 6", "frames 6-9"}, expected: 10, left: []int64{0, 1, 2, 3, 4, 5},
		},
	} {
		t.Run(name, func(t *testing.T) {
			master := writeEiger(t, t.TempDir(), c.scan)
			for _, number := range c.remove {
				check(t, os.Remove(dataFile(master, number)))
			}
			if c.cutTo > 0 {
				cut(t, dataFile(master, 2), c.cutTo)
			}
			strict, expected := newJob(t), max(c.expected, 6)
			_, err := strict.open(Options{}, master)
			fails(t, err, true, c.words...)
			if got := strict.Account.Totals().Expected; got != expected || !slices.Contains(strict.touched, "scan_data_000002.h5") {
				t.Errorf("expected %d frames, want %d; touched %v", got, expected, strict.touched)
			}

			lenient := newJob(t)
			s, err := lenient.open(Options{AllowPartial: true}, master)
			check(t, err)
			holds(t, s, c.left...)
			_, err = lenient.open(Options{AllowPartial: true}, master)
			check(t, err)
			if totals := lenient.Account.Totals(); totals.Rejected != expected-int64(len(c.left)) {
				t.Errorf("after two load stages the account is %+v", totals)
			}
			if note := lenient.partial[0]; !strings.Contains(note, c.words[0]) || strings.Contains(note, filepath.Dir(master)) {
				t.Errorf("the note for the table is %q", note)
			}
		})
	}
}

func TestNoFrameIsNeverPartial(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{Frames: 3})
	check(t, os.Remove(dataFile(master, 1)))
	fails(t, failure(t, Options{AllowPartial: true}, master), true, "3 of 3", "scan_data_000001.h5 is missing")
	cut(t, master, 0.6)
	fails(t, failure(t, Options{}, master), true, "scan_master.h5 is cut short")
	writeHDF5(t, master, func(f *h5write.File) { f.Dataset("entry/instrument/detector/detectorSpecific/nimages", 3) })
	fails(t, failure(t, Options{}, master), true, "links no data file")
}

// linkParts writes a master with no frame counts, whose data files have no image numbers. A length of 0 is an absent file.
func linkParts(t *testing.T, lengths ...int) string {
	dir := t.TempDir()
	return writeHDF5(t, filepath.Join(dir, "scan_master.h5"), func(master *h5write.File) {
		for i, frames := range lengths {
			name := fmt.Sprint("data_", i+1)
			master.ExternalLink("entry/data/"+name, name+".h5", "/data")
			if frames > 0 {
				writeHDF5(t, filepath.Join(dir, name+".h5"), func(f *h5write.File) { f.Dataset("data", stamped(frames)) })
			}
		}
	})
}

func TestLinksWithoutNumbers(t *testing.T) {
	s := mustOpen(t, Options{}, linkParts(t, 1, 2, 1, 1, 1, 1, 1, 1, 1, 3))
	equal(t, "data_2 before data_10", stamps(t, s), 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2)
	s = mustOpen(t, Options{AllowPartial: true}, linkParts(t, 2, 0, 1))
	equal(t, "frames", labelOf(t, s, "frame", ints), 0, 1, 4)
	fails(t, failure(t, Options{AllowPartial: true}, linkParts(t, 0, 2)), true, "data_1.h5 is missing", "cannot be numbered")
}

func TestForeignDataFileFailsByName(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{})
	writeHDF5(t, dataFile(master, 2), func(f *h5write.File) { f.Dataset("entry/data/data", stamped(2)) })
	fails(t, failure(t, Options{}, master), false, "scan_data_000002.h5", "uint16", "uint32")
	writeFile(t, dataFile(master, 2), bytes.Repeat([]byte("text"), 1000))
	fails(t, failure(t, Options{AllowPartial: true}, master), false, "scan_data_000002.h5", "not an HDF5 file")
}

func TestChunksTravelCompressed(t *testing.T) {
	for _, virtual := range []bool{false, true} {
		s := mustOpen(t, Options{}, writeEiger(t, t.TempDir(), testscan.Scan{Virtual: virtual}))
		blockBytes, maxStored := s.Frames.Packing()
		if blockBytes != 8192 || maxStored < s.Frames.StoredSize(3) {
			t.Fatalf("virtual %v: packing is %d, %d", virtual, blockBytes, maxStored)
		}
		chunk, frame := make([]byte, s.Frames.StoredSize(3)), make([]uint32, height*width)
		check(t, s.Frames.ReadStored(3, 0, chunk))
		check(t, bitshuffle.Decode(dtype.Bytes(frame), chunk, 4))
		if place := s.Frames.Place(3); frame[0] != 3 || place != "frame 3 in scan_data_000002.h5" {
			t.Errorf("%s starts with %d", place, frame[0])
		}
	}
}

func TestDamagedChunkNamesFileAndFrame(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{Damage: func(frame int, chunk []byte) []byte {
		if frame == 2 {
			copy(chunk[8:], "\xff\xff\xff\xff\xff\xff")
		}
		return chunk
	}})
	s := mustOpen(t, Options{}, master)
	if blockBytes, _ := s.Frames.Packing(); blockBytes != 0 {
		t.Errorf("blocks of %d bytes would go to a device", blockBytes)
	}
	fails(t, s.Frames.ReadRows(2, 0, height, make([]byte, s.shape.bytes())), false, "frame 2", "scan_data_000002.h5")
}

func TestFileCutAfterPlanning(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{})
	s := mustOpen(t, Options{}, master)
	cut(t, dataFile(master, 3), 0.01)
	fails(t, s.Frames.ReadStored(5, 0, make([]byte, 1000)), true, "frame 5", "scan_data_000003.h5 is cut short")
}

func TestGrowingScanIsNeverDone(t *testing.T) {
	master := writeEiger(t, t.TempDir(), testscan.Scan{})
	job := newJob(t)
	job.Touch = func(path string) {
		if path == dataFile(master, 3) {
			cut(t, path, 2)
		}
	}
	_, err := job.open(Options{AllowPartial: true}, master)
	fails(t, err, true, "scan_data_000003.h5 is still being written")
}

func TestUnknownFilterIsRefused(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		frames := f.Chunked("entry/data/data", h5write.Chunking{
			Type: dtype.Uint16, RowShape: []int{height, width}, Chunk: []int{1, height, width}, Filters: []h5write.Filter{{ID: 32013}},
		})
		check(t, frames.WriteChunk(make([]byte, 40)))
	})
	fails(t, failure(t, Options{}, path), false, "32013", "ZFP", "scan.h5")
}

// FuzzOpen damages a master, whose data files stay whole, or a file that holds its own frames.
func FuzzOpen(f *testing.F) {
	files, dir := testdamage.Seeds(f, "*.scan"), f.TempDir()
	var master string
	for _, virtual := range []bool{false, true} {
		master = writeEiger(f, dir, testscan.Scan{Virtual: virtual, Mask: make([]uint32, height*width), Geometry: &testscan.Geometry{Description: "Eiger"}})
		files = append(files, testenv.Must(os.ReadFile(master))(f), testenv.Must(os.ReadFile(dataFile(master, 1)))(f))
	}
	testdamage.Fuzz(f, files, 512<<20, func(t *testing.T, content []byte) {
		path := writeFile(t, master, content)
		if digest, err := Fingerprint(flow.Input{Paths: []string{path}, Entry: "entry"}, Options{}); err == nil && digest == "" {
			t.Error("the fingerprint is empty")
		}
		if s, err := newJob(t).open(Options{FileMask: true, AllowPartial: true}, path); err == nil && s.shape.bytes() < 1<<20 {
			_ = s.Frames.ReadRows(s.Desc.Records-1, 0, s.shape.height, make([]byte, s.shape.bytes())) // it may fail, but not panic
		}
	})
}
