package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/imagefile/edf"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/imagefile/tiff"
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

func headerOf(tb testing.TB, file *File, frame int) Header {
	tb.Helper()
	header, err := file.Header(frame)
	if err != nil {
		tb.Fatal(err)
	}
	return header
}

var smallFrame = Layout{Height: 9, Width: 31, Type: dtype.Int32}

// counts is a frame of low counts with a few gaps and peaks.
func counts(layout Layout, seed uint64) []int32 {
	random := rand.New(rand.NewPCG(seed, 1))
	frame := make([]int32, layout.Height*layout.Width)
	for i := range frame {
		if frame[i] = random.Int32N(30) - 1; random.IntN(1000) < 5 {
			frame[i] = random.Int32N(1 << random.IntN(21))
		}
	}
	return frame
}

// written gives a file in each format that we write, of as many small frames as it can hold up to frames.
func written(frames int) map[string][]byte {
	first := counts(smallFrame, 0)
	files := map[string][]byte{
		"TIFF": append(tiff.Preamble(smallFrame, "# Exposure_time 0.5 s"), dtype.Bytes(first)...),
		"npy":  npy.Preamble(dtype.Int32, frames, smallFrame.Height, smallFrame.Width),
	}
	for seed := range uint64(frames) {
		frame, header := counts(smallFrame, seed), Header{{Key: "Exposure_time", Value: fmt.Sprint(seed, ".5 s")}}
		files["CBF"] = append(files["CBF"], cbf.Encode(frame, smallFrame.Width, header)...)
		files["EDF"] = slices.Concat(files["EDF"], edf.Preamble(smallFrame, header), dtype.Bytes(frame))
		files["npy"] = append(files["npy"], dtype.Bytes(frame)...)
	}
	return files
}

func gzipped(tb testing.TB, content []byte) []byte {
	tb.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	if err := errors.Join(err, writer.Close()); err != nil {
		tb.Fatal(err)
	}
	return packed.Bytes()
}
