package imagefile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
)

func open(tb testing.TB, path string) *File {
	tb.Helper()
	return openWith(tb, Options{}, path)
}

func openWith(tb testing.TB, options Options, path string) *File {
	tb.Helper()
	file, err := options.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := file.Close(); err != nil {
			tb.Error(err)
		}
	})
	return file
}

func save(tb testing.TB, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "image")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// pixels gives all whole frames, and checks that bands read at the same time give the same bytes.
func pixels(tb testing.TB, file *File) []byte {
	tb.Helper()
	var all []byte
	for frame := range file.Whole {
		layout := file.Layout(frame)
		whole, banded := bytes.Repeat([]byte{0x55}, int(layout.Bytes())), bytes.Repeat([]byte{0xaa}, int(layout.Bytes()))
		var bands errgroup.Group
		bands.Go(func() error { return file.ReadRows(frame, 0, layout.Height, whole) })
		for y, rows := 0, 1; y < layout.Height; y, rows = y+rows, rows*2+1 {
			bands.Go(func() error { return file.ReadRows(frame, y, min(y+rows, layout.Height), banded[y*layout.RowBytes():]) })
		}
		if err := bands.Wait(); err != nil {
			tb.Fatal(err)
		}
		if !bytes.Equal(whole, banded) {
			tb.Fatalf("frame %d differs when read in bands", frame)
		}
		all = append(all, whole...)
	}
	return all
}
