package stages_test

import (
	"fmt"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/scan"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
)

// inBands runs stages with the least budget that they accept.
func (l *lab) inBands(stages ...string) outcome {
	l.Helper()
	for memory := int64(8 << 10); ; memory += memory / 4 {
		if o, err := l.try(pipeline.Machine{Memory: memory}, stages...); err == nil || !strings.Contains(err.Error(), "--memory") {
			return testenv.Must(o, err)(l.T)
		}
	}
}

func TestPreviewAveragesTheValidPixelsOfEachBox(t *testing.T) {
	const factor, hiddenRows, hiddenColumns = 16, 20, 24
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int32, dtype.Float32} {
		for _, masked := range []bool{false, true} {
			t.Run(fmt.Sprint(element, masked), func(t *testing.T) {
				l, stages := newLab(t), []string{"use: load_frames, invalid: none", "use: preview, factor: 16", "use: write, table: t"}
				l.scan("scan", testscan.Scan{Frames: 2, Type: element, Pixels: paint(sky)})
				if masked {
					stages = slices.Insert(stages, 1, fmt.Sprintf("use: mask, rectangles: {x: [0, %d], y: [0, %d]}", hiddenColumns, hiddenRows))
				}
				var boxes [4 * 7][]float64
				for i, v := range frameOf(1, sky) {
					if y, x := i/width, i%width; !masked || y >= hiddenRows || x >= hiddenColumns {
						boxes[y/factor*7+x/factor] = append(boxes[y/factor*7+x/factor], v)
					}
				}
				got := l.inBands(stages...).table("t")[1].list("signal")
				for i, box := range boxes {
					want := total(box) / float64(len(box))
					if !element.IsFloat() {
						want = math.Floor(want)
					}
					near(t, fmt.Sprint("box ", i), got[i], want, 1e-7)
				}
			})
		}
	}
}

func TestPicturesKeepTheGreysOfBytesAndOfEqualizedFrames(t *testing.T) {
	steps := paint(func(_, _, x int) float64 { return float64(x / 25 * 10) })
	for element, want := range map[dtype.Type]map[string][]uint8{
		dtype.Uint8:  {"before": {0, 10, 20, 30}, "after": {63, 127, 191, 255}},
		dtype.Uint16: {"after": {63, 127, 190, 255}}, // of 255 greys
	} {
		l := newLab(t)
		l.scan("scan", testscan.Scan{Frames: 1, Type: element, Pixels: steps})
		o := l.run("use: load_frames, invalid: none", "use: preview, factor: 25", "use: write, table: before, format: png",
			"use: equalize, from: load_frames", "use: preview, id: small, factor: 25", "use: write, table: after, format: png")
		for table, greys := range want {
			picture := testenv.Must(png.Decode(strings.NewReader(tableFiles(t, o.Output)[table+"/scan/scan_000000.png"])))(t)
			for x, grey := range greys {
				if got := color.GrayModel.Convert(picture.At(x, 2)); got != (color.Gray{Y: grey}) {
					t.Errorf("%s %s: box %d is %v, want %d", element, table, x, got, grey)
				}
			}
		}
	}
}

var imageFormats = map[string]string{"fits": ".fits", "tiff": ".tif", "npy": ".npy"}

// writeImages streams the second of two frames into each format, and gives the files. Signed types get negative values.
func writeImages(t *testing.T, element dtype.Type, stages ...string) (files []string, pixels []float64) {
	l, value := newLab(t), sky
	if !element.IsUnsigned() {
		value = func(frame, y, x int) float64 { return sky(frame, y, x) - 100 }
	}
	l.scan("scan", testscan.Scan{Frames: 2, Type: element, Pixels: paint(value)})
	stages = slices.Insert(stages, 0, "use: load_frames, invalid: none")
	for format := range imageFormats {
		stages = append(stages, fmt.Sprintf("use: write, table: %[1]s, format: %[1]s", format))
	}
	output := l.inBands(stages...).Output
	for format, extension := range imageFormats {
		files = append(files, filepath.Join(output, format, "scan", "scan_000001"+extension))
	}
	return files, frameOf(1, value)
}

func TestStreamedImagesHoldTheFramesWithNaNForWhatIsLeftOut(t *testing.T) {
	for _, element := range []dtype.Type{dtype.Int8, dtype.Uint16, dtype.Uint64, dtype.Float32} {
		for hidden, mask := range [][]string{nil, {"use: mask, rectangles: {x: [0, 1], y: [0, 1]}"}} {
			files, want := writeImages(t, element, mask...)
			for _, file := range files {
				got := testenv.Must(scan.ReadImage(file, ""))(t).Values
				if !slices.Equal(got[hidden:], want[hidden:]) || math.IsNaN(got[0]) != (hidden > 0) {
					t.Errorf("%s of %s starts with %v, want %v", file, element, got[:5], want[:5])
				}
			}
		}
	}
}

func TestPeersReadStreamedImagesInTheirOwnType(t *testing.T) {
	arguments := []string{filepath.Join("testdata", "same_images.py")}
	python := testenv.Python(t)
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int16, dtype.Int32, dtype.Float32} {
		files, pixels := writeImages(t, element)
		want := filepath.Join(t.TempDir(), element.String()+".npy")
		testenv.Must(0, os.WriteFile(want, append(npy.Preamble(dtype.Float64, height, width), dtype.Bytes(pixels)...), 0o644))(t)
		for _, file := range files {
			arguments = append(arguments, file, want)
		}
	}
	if said, err := exec.Command(python, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

// The image is larger than the smallest budgets, and the CPU cuts its tiles into several blocks.
func TestALargeImageIsTheSameEverywhere(t *testing.T) {
	const rows, columns = 600, 464
	l, pixels := newLab(t), make([]byte, rows*columns)
	for i := range pixels {
		pixels[i] = byte(sky(0, i/columns%height, i%columns/5))
	}
	l.inputs = "sky.npy"
	l.file(l.inputs, append(npy.Preamble(dtype.Uint8, rows, columns), pixels...))
	l.sameEverywhere("use: load_frames", "use: threshold", "use: write, table: threshold",
		"use: find_hits, from: load_frames, threshold: 120, window: 2, local_maxima: true", "use: write, table: hits",
		"use: preview, from: load_frames, factor: 16", "use: write, table: before, format: png",
		"use: equalize, from: load_frames", "use: write, table: image, format: fits", "use: preview, id: small, factor: 32", "use: write, table: after")
}
