package hdf5

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/codec"
	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testdamage"
	"jobrunner/internal/testenv"
)

func built(t *testing.T, fill func(*h5write.File)) *File {
	file := testenv.Must(os.Create(filepath.Join(t.TempDir(), "a.h5")))(t)
	w := h5write.New(file)
	fill(w)
	check(t, errors.Join(w.Close(), file.Close()))
	return open(t, file.Name())
}

func TestDepthsUpToTheLimitsAreRead(t *testing.T) {
	one := []int{1}
	for _, c := range []struct {
		limit int
		says  string
		write func(f *h5write.File, depth int) (path string)
	}{
		{maxGroupDepth, "nested more than 128", func(f *h5write.File, depth int) string {
			f.Dataset(strings.Repeat("/g", depth), []float64{7})
			return strings.Repeat("/g", depth)
		}},
		{maxLinkHops, "chain of more than 32", func(f *h5write.File, depth int) string {
			for i := range depth {
				f.SoftLink(fmt.Sprint(i+1), fmt.Sprint("/", i))
			}
			return fmt.Sprint(depth)
		}},
		{maxVirtualDepth, "chain of more than 8", func(f *h5write.File, depth int) string {
			for i := range depth {
				source := h5write.Source{File: ".", Dataset: fmt.Sprint(i), Start: []int{0}, Shape: one}
				f.Virtual(fmt.Sprint(i+1), h5write.Virtual{Type: dtype.Float64, Shape: one, Sources: []h5write.Source{source}})
			}
			return fmt.Sprint(depth)
		}},
	} {
		read := func(depth int) ([]float64, error) {
			var path string
			d, err := built(t, func(f *h5write.File) { f.Dataset("0", []float64{7}); path = c.write(f, depth) }).Dataset(path)
			if err != nil {
				return nil, err
			}
			return d.Float64s()
		}
		if values, err := read(c.limit); !slices.Equal(values, []float64{7}) {
			t.Errorf("at a depth of %d: %v, %v", c.limit, values, err)
		}
		wantMessage(t, second(read(c.limit+1)), c.says)
	}
}

func TestSizesPastTheLimitsTakeNoMemory(t *testing.T) {
	f := built(t, func(f *h5write.File) {
		packed := f.Chunked("packed", h5write.Chunking{Type: dtype.Uint8, Chunk: []int{smallChunkBytes + 1}, Filters: []h5write.Filter{{ID: codec.Gzip}}})
		check(t, packed.WriteChunk(make([]byte, smallChunkBytes/maxChunkRatio)))
		f.Chunked("chunks", h5write.Chunking{Type: dtype.Uint8, Chunk: []int{1}}).SetRows(maxChunks + 1)
		f.Chunked("long", h5write.Chunking{Type: dtype.Float64, Chunk: []int{1 << 20}}).SetRows(maxWholeBytes/8 + 1)
	})
	defer testenv.Frugal(t, 16<<20)()
	wantMessage(t, dataset(t, f, "packed").Read([]int{0}, []int{1}, make([]byte, 1)), "4096 times")
	wantMessage(t, second(dataset(t, f, "chunks").Float64s()), "more than 16777216 chunks")
	wantMessage(t, second(dataset(t, f, "long").Float64s()), "more than 1024 MiB")
}

func TestOneLinkOfManyIsFoundWithoutListingThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.h5")
	for _, content := range testdamage.Seeds(t, "*.links") {
		check(t, os.WriteFile(path, content, 0o644))
		for _, want := range testenv.Must(open(t, path).Root().Links())(t) {
			root := open(t, path).Root()
			got, found, err := root.link(want.Name)
			if _, listed := root.source.links.Load(root.address); got != want || !found || listed {
				t.Fatalf("%s gives %+v and %v; the group was listed: %v", want.Name, got, err, listed)
			}
		}
		if _, err := open(t, path).Get("17a"); !is[*NotFoundError](err) {
			t.Errorf("an absent name gives %v", err)
		}
	}
}
