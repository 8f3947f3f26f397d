package hdf5

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

func TestLinkedFilesAreFoundAfterAMove(t *testing.T) {
	folder := t.TempDir()
	writeFrames(t, folder, "scan/beside.h5", 1)
	writeFrames(t, folder, "scan/data/below.h5", 2)
	writeFrames(t, folder, "prefix/far.h5", 3)
	writeFrames(t, folder, "scan/named.h5", 4)
	t.Setenv(linkPrefix, filepath.Join(folder, "prefix"))
	names := []string{filepath.Join(folder, "old/beside.h5"), filepath.Join(folder, "old/data/below.h5"), "far.h5", "scan/named.h5"}
	master := write(t, folder, "scan/master.h5", func(f *h5write.File) {
		for i, name := range names {
			f.ExternalLink(fmt.Sprint(i+1), name, "d")
		}
	})
	alias := filepath.Join(folder, "alias.h5")
	check(t, os.Symlink(master, alias))
	for i := range int64(len(names)) {
		wantValues(t, dataset(t, open(t, master), fmt.Sprint(i+1)), i+1, i+1)
	}
	wantValues(t, dataset(t, open(t, alias), "1"), 1, 1)
}

func TestTheWorkingFolderNeverStandsInForAMissingFile(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(filepath.Dir(writeFrames(t, folder, "other/data.h5", 1)))
	master := write(t, folder, "scan/master.h5", func(f *h5write.File) {
		f.ExternalLink("relative", "data.h5", "d")
		f.ExternalLink("absolute", filepath.Join(folder, "old/data.h5"), "d")
		f.Virtual("virtual", h5write.Virtual{Type: dtype.Int32, Shape: []int{1, 2}, Sources: []h5write.Source{
			{File: "data.h5", Dataset: "d", Start: []int{0, 0}, Shape: []int{1, 2}},
		}})
	})
	for _, prefix := range []string{"", ".", "/nowhere:"} {
		t.Setenv(linkPrefix, prefix)
		t.Setenv(virtualPrefix, prefix)
		f := open(t, master)
		for _, err := range []error{second(f.Get("relative")), second(f.Get("absolute")), second(dataset(t, f, "virtual").Int64s())} {
			wantMessage(t, failure[*MissingFileError](t, err), "data.h5")
		}
	}
}

func TestLinkCyclesEnd(t *testing.T) {
	f := open(t, write(t, t.TempDir(), "a.h5", func(f *h5write.File) {
		f.SoftLink("soft", "/soft")
		f.ExternalLink("external", "a.h5", "/external")
		f.SoftLink("root", "/")
	}))
	wantMessage(t, second(f.Get("soft")), "cycle")
	wantMessage(t, second(f.Get("external")), "cycle")
	if g, err := f.Group("root/./root/"); err != nil || g.ID() != f.Root().ID() {
		t.Errorf("got %v, %v", g, err)
	}
}

func TestManyLinkedFilesShareFewDescriptors(t *testing.T) {
	const files = 5 * maxDescriptors
	folder := t.TempDir()
	f := open(t, write(t, folder, "master.h5", func(f *h5write.File) {
		for i := range int32(files) {
			f.ExternalLink(fmt.Sprint(i), writeFrames(t, folder, fmt.Sprint(i), i), "d")
		}
	}))
	first := dataset(t, f, "0")
	var readers errgroup.Group
	readers.SetLimit(8)
	for i := range int64(2 * files) {
		readers.Go(func() error {
			d, err := f.Dataset(fmt.Sprint(i % files))
			if err == nil {
				wantValues(t, d, i%files, i%files)
			}
			return err
		})
	}
	check(t, readers.Wait())
	descriptors := slices.Clone(f.descriptors.open)
	if len(descriptors) > maxDescriptors || len(f.Files()) != files+1 {
		t.Errorf("%d descriptors for %d files", len(descriptors), len(f.Files()))
	}
	check(t, f.Close())
	for _, d := range descriptors {
		if !errors.Is(d.Close(), fs.ErrClosed) {
			t.Errorf("%s was left open", d.Name())
		}
	}
	if _, err := first.Int64s(); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v after Close", err)
	}
}

func TestReplacedFileIsNotReadAtOldOffsets(t *testing.T) {
	folder := t.TempDir()
	f := open(t, writeFrames(t, folder, "a.h5", 1))
	d := dataset(t, f, "d")
	check(t, f.descriptors.remove(func(*descriptor) bool { return true }).Close())
	check(t, os.Rename(writeFrames(t, folder, "b.h5", 2), d.Source().Path()))
	wantMessage(t, second(d.Int64s()), "replaced")
}

func TestOffsetsLeadToTheStoredBytes(t *testing.T) {
	f := open(t, write(t, t.TempDir(), "a.h5", func(f *h5write.File) {
		f.Dataset("plain", []uint8{1, 2, 3})
		d := f.Chunked("chunked", h5write.Chunking{Type: dtype.Uint8, Chunk: []int{3}})
		check(t, errors.Join(d.WriteChunk([]byte{4, 5, 6}), d.WriteChunk([]byte{7, 8, 9})))
	}))
	offset, err := dataset(t, f, "plain").Offset()
	check(t, err)
	d := dataset(t, f, "chunked")
	chunk, err := d.ChunkAt([]int{4})
	check(t, err)
	got := make([]byte, 6)
	check(t, errors.Join(second(d.Source().ReadAt(got[:3], offset)), second(d.Source().ReadAt(got[3:], chunk.Offset))))
	if !slices.Equal(got, []byte{1, 2, 3, 7, 8, 9}) || d.ChunkStart(chunk)[0] != 3 || d.ChunkShape()[0] != 3 {
		t.Errorf("got %v from %+v", got, chunk)
	}
}

func TestWrongRequestsAreRefused(t *testing.T) {
	f := open(t, write(t, t.TempDir(), "a.h5", func(f *h5write.File) {
		f.Dataset("half", []float64{1, 2.5}).Attr("units", "mm").Attr("scale", 2)
		f.Dataset("huge", uint64(math.MaxUint64))
	}))
	d := dataset(t, f, "half")
	wantMessage(t, second(d.Int64s()), "2.5")
	wantMessage(t, second(dataset(t, f, "huge").Int64s()), "18446744073709551615")
	wantMessage(t, second(d.Strings()), "its type is float64")
	wantMessage(t, d.Read([]int{1}, []int{2}, make([]byte, 16)), "outside")
	wantMessage(t, d.Read([]int{0}, []int{2}, make([]byte, 15)), "do not fit")
	wantMessage(t, second(f.Group("half")), "not a group")
	for name, want := range map[string]string{"units": "mm", "scale": "", "absent": ""} {
		if got, err := d.Text(name); err != nil || got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func BenchmarkList100000Chunks(b *testing.B) {
	path := writeFrames(b, b.TempDir(), "a.h5", make([]int32, 100_000)...)
	b.ReportAllocs()
	for b.Loop() {
		if chunks, err := dataset(b, open(b, path), "d").Chunks(); len(chunks) != 100_000 {
			b.Fatal(len(chunks), err)
		}
	}
}
