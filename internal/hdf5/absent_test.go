package hdf5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

func write(tb testing.TB, folder, name string, build func(f *h5write.File)) string {
	tb.Helper()
	path := filepath.Join(folder, name)
	check(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	out, err := os.Create(path)
	check(tb, err)
	f := h5write.New(out)
	build(f)
	check(tb, errors.Join(f.Close(), out.Close()))
	return path
}

// writeFrames writes "d" with a chunk of two equal pixels for each value, and none for a negative one.
func writeFrames(tb testing.TB, folder, name string, values ...int32) string {
	tb.Helper()
	return write(tb, folder, name, func(f *h5write.File) {
		d := f.Chunked("d", h5write.Chunking{Type: dtype.Int32, RowShape: []int{2}, Chunk: []int{1, 2}})
		for _, v := range values {
			if v < 0 {
				d.SkipChunk()
			} else {
				check(tb, d.WriteChunk(dtype.Bytes([]int32{v, v})))
			}
		}
	})
}

func failure[E error](t *testing.T, err error) E {
	t.Helper()
	var typed E
	if !errors.As(err, &typed) {
		t.Fatalf("got %v, want a %T", err, typed)
	}
	return typed
}

func wantValues(t *testing.T, d *Dataset, want ...int64) {
	t.Helper()
	if got, err := d.Int64s(); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %v, %v; want %v", d, got, err, want)
	}
}

func wantMessage(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func second[T any](_ T, err error) error { return err }

func TestUnwrittenChunkFailsUnlessFilled(t *testing.T) {
	d := dataset(t, open(t, writeFrames(t, t.TempDir(), "a.h5", 4, -1, 6)), "d")
	if e := failure[*UnwrittenError](t, second(d.Int64s())); !slices.Equal(e.Start, []int{1, 0}) {
		t.Errorf("got %v", e)
	}
	wantValues(t, d.Filling(FillUnwritten), 4, 4, 0, 0, 6, 6)
	check(t, d.Check([]int{2, 0}, []int{1, 2}))
}

func TestMissingLinkedFileIsListedAndNamed(t *testing.T) {
	folder := t.TempDir()
	f := open(t, write(t, folder, "master.h5", func(f *h5write.File) { f.ExternalLink("data", "gone.h5", "/d") }))
	if links, err := f.Root().Links(); err != nil || len(links) != 1 || links[0].Kind != ExternalLink {
		t.Errorf("got %v, %v", links, err)
	}
	gone := filepath.Join(folder, "gone.h5")
	if e := failure[*MissingFileError](t, second(f.Get("data"))); e.File != gone {
		t.Errorf("got %v", e)
	}
	if files := f.Files(); len(files) != 2 || files[0] != (FileInfo{Path: gone, Missing: true}) || files[1].Size == 0 {
		t.Errorf("got %v", files)
	}
	wantMessage(t, failure[*NotFoundError](t, second(f.Get("other"))), "/other")
}

func TestVirtualDatasetTellsEachKindOfAbsence(t *testing.T) {
	folder := t.TempDir()
	writeFrames(t, folder, "short.h5", 5)
	d := dataset(t, open(t, write(t, folder, "master.h5", func(f *h5write.File) {
		f.Virtual("v", h5write.Virtual{Type: dtype.Int32, Shape: []int{4, 2}, Fill: dtype.Bytes([]int32{-1}), Sources: []h5write.Source{
			{File: "short.h5", Dataset: "d", Start: []int{0, 0}, Shape: []int{2, 2}},
			{File: "gone.h5", Dataset: "d", Start: []int{2, 0}, Shape: []int{1, 2}},
		}})
	})), "v")
	frame := func(i int, fill Fill) error { return d.Filling(fill).Read([]int{i, 0}, []int{1, 2}, make([]byte, 8)) }
	check(t, frame(0, 0))
	wantMessage(t, failure[*UnwrittenError](t, frame(1, everyFill&^FillUnwritten)), "short.h5")
	wantMessage(t, failure[*MissingFileError](t, frame(2, everyFill&^FillMissing)), "gone.h5")
	wantMessage(t, failure[*UnmappedError](t, frame(3, everyFill&^FillUnmapped)), "[1 2] elements at [3 0]")
	wantValues(t, d.Filling(everyFill), 5, 5, -1, -1, -1, -1, -1, -1)
	if m := d.Mappings(); len(m) != 2 || m[1].File != "gone.h5" || m[1].Target.Spans[0].Start != 2 {
		t.Errorf("got %+v", m)
	}
}

func TestUnlimitedMappingsAndLiveFiles(t *testing.T) {
	folder := t.TempDir()
	python(t, "incomplete.py", folder)
	f := open(t, folder, "virtual.h5")
	for name, want := range map[string]string{
		"holed": "part2.h5 is missing", "no_series": "absent0.h5 is missing", "no_growing": "absent.h5 is missing", "cycle": "form a cycle",
	} {
		wantMessage(t, second(dataset(t, f, name).Int64s()), want)
	}
	wantValues(t, dataset(t, f, "holed").Filling(FillMissing), 0, 0, 1, 1, 9, 9, 3, 3)
	for name, writing := range map[string]bool{"writing.h5": true, "live.h5": false} {
		d := dataset(t, open(t, folder, name), "d")
		wantValues(t, d, 0, 1, 2, 3, 4, 5)
		if info := d.Source().Info(); info.Writing != writing {
			t.Errorf("got %+v", info)
		}
	}
}

func TestFileCutShortKeepsWhatItHas(t *testing.T) {
	folder := t.TempDir()
	python(t, "incomplete.py", folder)
	for _, name := range []string{"cut_earliest.h5", "cut_latest.h5"} {
		d := dataset(t, open(t, folder, name), "d").Filling(everyFill)
		if chunks, err := d.Chunks(); len(chunks) == 0 || !is[*TruncatedError](err) || !d.Source().Info().CutShort {
			t.Errorf("%s: got %d chunks, %v", name, len(chunks), err)
		}
		frame := make([]int32, 1024)
		for i := range 500 {
			err := d.Read([]int{i, 0}, []int{1, 1024}, dtype.Bytes(frame))
			if i >= 250 || i >= 240 && err != nil {
				wantMessage(t, failure[*TruncatedError](t, err), name+" is cut short")
			} else if err != nil || frame[1023] != int32(i) {
				t.Fatalf("%s: frame %d: got %d, %v", name, i, frame[1023], err)
			}
		}
	}
}

func TestFilesThatAreNotHDF5(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.h5")
	if _, err := Open(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantMessage(t, second(Open(filepath.Dir(path))), "not a regular file")
	for text, want := range map[string]string{"": "cut short", fileSignature: "cut short", strings.Repeat("text", 999): ErrNotHDF5.Error()} {
		check(t, os.WriteFile(path, []byte(text), 0o644))
		wantMessage(t, second(Open(path)), want)
	}
}

func TestUnknownFilterIsNamed(t *testing.T) {
	d := dataset(t, open(t, write(t, t.TempDir(), "a.h5", func(f *h5write.File) {
		spec := h5write.Chunking{Type: dtype.Uint8, Chunk: []int{1}, Filters: []h5write.Filter{{ID: 32013}}}
		check(t, f.Chunked("d", spec).WriteChunk([]byte{1}))
	})), "d")
	wantMessage(t, second(d.Int64s()), fmt.Sprintf("32013 (%s)", d.Filters()[0].Name))
}
