// Package testdamage feeds damaged files to parsers: a fixed sample in a plain test run, and guided ones under the fuzzer.
package testdamage

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"io/fs"
	"math/rand/v2"
	"testing"

	"jobrunner/internal/hdf5/lookup3"
	"jobrunner/internal/testenv"
)

//go:embed testdata/seeds.zip
var seeds []byte

// Seeds gives the small files of other writers whose names match a pattern. See testdata/write_seeds.py.
func Seeds(tb testing.TB, pattern string) (files [][]byte) {
	archive := testenv.Must(zip.NewReader(bytes.NewReader(seeds), int64(len(seeds))))(tb)
	for _, name := range testenv.Must(fs.Glob(archive, pattern))(tb) {
		files = append(files, testenv.Must(fs.ReadFile(archive, name))(tb))
	}
	if len(files) == 0 {
		tb.Fatalf("no seed matches %s", pattern)
	}
	return files
}

// Fuzz has read try damaged copies of the files. The fuzzer's own changes mostly shift what follows them, which no
// format with offsets survives, so it is also given a list of edits to vary. HDF5's checksums are ignored meanwhile.
// A reading fails if it allocates over budget bytes.
func Fuzz(f *testing.F, files [][]byte, budget uint64, read func(t *testing.T, content []byte)) {
	const sample = 300
	random := rand.New(rand.NewPCG(1, 2))
	for i := range len(files) + sample {
		var edits []byte
		if i >= len(files) {
			edits = make([]byte, editBytes<<random.IntN(3))
			for k := range edits {
				edits[k] = byte(random.Uint32())
			}
		}
		f.Add(files[i%len(files)], edits)
	}
	lookup3.Ignored = true
	f.Cleanup(func() { lookup3.Ignored = false })
	f.Fuzz(func(t *testing.T, content, edits []byte) {
		damaged := apply(content, edits)
		defer testenv.Frugal(t, budget)()
		read(t, damaged)
	})
}
