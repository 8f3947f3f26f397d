package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

const framesPath = "entry/data/data"

// virtualOver gives a dataset of this shape. A source in the same file fills its first corner, and any other all of it.
func virtualOver(file string, shape ...int) func(*h5write.File) {
	return func(f *h5write.File) {
		f.Dataset("source", array(make([]float64, 8), 2, 2, 2))
		source := h5write.Source{File: file, Dataset: "source", Start: []int{0, 0, 0}, Shape: []int{2, 2, 2}}
		if file != "." {
			source.Shape = shape
		}
		f.Virtual(framesPath, h5write.Virtual{Type: dtype.Float64, Shape: shape, Sources: []h5write.Source{source}})
	}
}

func TestShapesPastTheLimitsAreRefused(t *testing.T) {
	defer testenv.Frugal(t, 16<<20)()
	fails(t, failure(t, Options{}, tempHDF5(t, virtualOver(".", maxFrames+1, 2, 2))), false, fmt.Sprint(maxFrames, " frames"))
	fails(t, failure(t, Options{}, tempHDF5(t, virtualOver(".", 2, 2, maxSide+1))), false, fmt.Sprint(maxSide, " rows"))
	fails(t, failure(t, Options{}, tempHDF5(t, virtualOver(".", 2, maxImagePixels>>15+1, 1<<15))), false, "too large for a mask")
}

// A search for each frame would allocate gigabytes.
func TestMillionsOfAbsentFramesAreCountedAtOnce(t *testing.T) {
	setAside := func(rowShape ...int) func(*h5write.File) {
		return func(f *h5write.File) {
			chunk := append(slices.Repeat([]int{1}, len(rowShape)-1), 2, 2)
			data := f.Chunked(framesPath, h5write.Chunking{Type: dtype.Uint8, RowShape: rowShape, Chunk: chunk})
			for frame := range 1000 {
				if frame%333 != 0 {
					data.SkipChunk()
				} else {
					check(t, data.WriteChunk(make([]byte, 4)))
				}
			}
			data.SetRows(4 * maxFrames / product(rowShape))
		}
	}
	defer testenv.Frugal(t, 32<<20)()
	const unwritten = "never written (frames 1-332, 334-665, 667-998, 1000-16777215)"
	for _, c := range []struct {
		fill func(*h5write.File)
		says string
	}{
		{setAside(2, 2), unwritten}, {setAside(8, 2, 2), unwritten}, {setAside(maxFrames/8, 2, 2), unwritten},
		{virtualOver(".", maxFrames, 2, 2), "maps no source (frames 2-16777215)"},
		{virtualOver("gone.h5", maxFrames, 2, 2), "gone.h5 is missing (frames 0-16777215)"},
	} {
		fails(t, failure(t, Options{}, tempHDF5(t, c.fill)), true, c.says)
	}
}

func TestNestedVirtualDatasetsAreVisitedOnce(t *testing.T) {
	const levels, parts = 7, 20
	path := tempHDF5(t, func(f *h5write.File) {
		f.Dataset("0", stamped(1))
		for level := range levels {
			source := h5write.Source{File: ".", Dataset: fmt.Sprint(level), Start: []int{0, 0, 0}, Shape: []int{1, height, width}}
			f.Virtual(fmt.Sprint(level+1), h5write.Virtual{Type: dtype.Uint16, Shape: source.Shape, Sources: slices.Repeat([]h5write.Source{source}, parts)})
		}
	})
	if linked := linkedFiles(path, Options{Dataset: fmt.Sprint(levels)}); len(linked) != 0 {
		t.Errorf("it links %v", linked)
	}
}

func TestFramesThatCannotBeCountedAreNotGivenANumber(t *testing.T) {
	master := linkParts(t, 0, 0)
	job := newJob(t)
	_, err := job.open(Options{}, master)
	fails(t, err, true, "no frame can be read", "data_1.h5 is missing, data_2.h5 is missing")
	whole := testenv.Must(os.ReadFile(writeEiger(t, filepath.Dir(master), testscan.Scan{})))(t)
	for size := 1; size < len(whole); size += 97 {
		if _, err := job.open(Options{}, writeFile(t, master, whole[:size])); err != nil && strings.Contains(err.Error(), "of 1 frames") {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestFramesThatShareChunksAreHeldWithinTheBudget(t *testing.T) {
	const frames, frameBytes = 40, 2 * height * width
	path := tempHDF5(t, func(f *h5write.File) {
		shuffle := []h5write.Filter{{ID: 2, Params: []uint32{1}}} // of single bytes, which changes nothing
		data := f.Chunked(framesPath, h5write.Chunking{Type: dtype.Uint16, RowShape: []int{height, width}, Chunk: []int{frames, height, width}, Filters: shuffle})
		check(t, data.WriteChunk(stamped(frames).Data))
	})
	want := stamps(t, mustOpen(t, Options{}, path))
	for budget, held := range map[int64]int64{4 * frameBytes: 0, 28 * frameBytes: 7 * frameBytes, 1 << 40: 4 * frames * frameBytes} {
		job := newJob(t)
		job.Memory = budget
		s := testenv.Must(job.open(Options{}, path))(t)
		if equal(t, "frames", stamps(t, s), want...); s.Frames.Held() != held {
			t.Errorf("with a budget of %d, %d bytes are held, want %d", budget, s.Frames.Held(), held)
		}
	}
}
