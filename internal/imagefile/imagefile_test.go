package imagefile

import (
	"bytes"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/imagefile/edf"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
	"jobrunner/internal/testenv"
)

func TestFormatIsToldByContent(t *testing.T) {
	for format, content := range written(3) {
		for wrapper, content := range map[string][]byte{"": content, "gzip": gzipped(t, content)} {
			file := open(t, save(t, content))
			var want []int32
			for frame := range file.Frames {
				want = append(want, counts(smallFrame, uint64(frame))...)
				if exposure, err := headerOf(t, file, frame).Number("exposure_time"); format != "npy" && exposure != float64(frame)+0.5 {
					t.Errorf("%s frame %d: exposure %v (%v)", format, frame, exposure, err)
				}
			}
			if file.Format != format || file.Wrapper != wrapper || (file.Frames == 3) == (format == "TIFF") || !bytes.Equal(pixels(t, file), dtype.Bytes(want)) {
				t.Errorf("%s %s read as %s %s with %d frames, or with other pixels", format, wrapper, file.Format, file.Wrapper, file.Frames)
			}
		}
	}
}

func TestPilatusHeaders(t *testing.T) {
	for name, cutoff := range map[string]float64{"in16c_010001.cbf": 1302749, "GI2_A9_19_001_0000.tiff": 1380198} {
		file := open(t, testenv.Corpus(t, "frames", "formats", name))
		header := headerOf(t, file, 0)
		if got := file.Validity(header); got != (Validity{Negative: true, HasSaturation: true, Saturation: cutoff}) {
			t.Errorf("%s: %+v", name, got)
		}
		for key, want := range map[string]float64{"Exposure_time": 1, "Sensor_thickness": 320e-6, "Pixel_size": 172e-6} {
			if got, err := header.Number(key); got != want {
				t.Errorf("%s: %s is %v (%v)", name, key, got, err)
			}
		}
		got, err := header.Geometry()
		if file.Format == "TIFF" {
			if err == nil {
				t.Errorf("%s has no beam centre, but gave %+v", name, got)
			}
			continue
		}
		want := raster.Geometry{Distance: 0.04, BeamX: 244, BeamY: 308, PixelX: 172e-6, PixelY: 172e-6, Wavelength: got.Wavelength}
		if got != want || math.Abs(got.Wavelength-1.542e-10) > 1e-24 {
			t.Errorf("%s: %+v (%v)", name, got, err)
		}
	}
}

func TestEDFGeneralBlockAndDummy(t *testing.T) {
	general := "\n{\r\nEDF_DataFormatVersion = 2.42 ;\r\nEDF_DataBlocks = 2 ;\r\nDummy = -10 ;\r\nDDummy = 0.1 ;\r\n}\r\n"
	frame := dtype.Bytes(counts(smallFrame, 0))
	file := open(t, save(t, slices.Concat([]byte(general), edf.Preamble(smallFrame, nil), frame,
		edf.Preamble(smallFrame, Header{{Key: "Dummy", Value: "0"}}), frame, []byte("\n\x00"))))
	for frame, want := range []Validity{{HasBlank: true, Blank: -10, BlankTolerance: 0.1}, {}} {
		if got := file.Validity(headerOf(t, file, frame)); got != want {
			t.Errorf("frame %d: %+v, want %+v", frame, got, want)
		}
	}
}

func TestRowsOutsideTheFrameAreRefused(t *testing.T) {
	file := open(t, save(t, written(1)["EDF"]))
	for _, c := range [][4]int{{1, 0, 1, 124}, {-1, 0, 1, 124}, {0, -1, 1, 248}, {0, 9, 10, 124}, {0, 2, 1, 124}, {0, 0, 2, 247}} {
		if file.ReadRows(c[0], c[1], c[2], make([]byte, c[3])) == nil {
			t.Errorf("frame, rows and size %v were accepted", c)
		}
	}
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestBandOfAHugeImageTakesLittleMemory(t *testing.T) {
	huge := Layout{Height: 1 << 17, Width: 1 << 17, Type: dtype.Uint8}
	for _, preamble := range [][]byte{
		tiff.Preamble(huge, ""), npy.Preamble(huge.Type, huge.Height, huge.Width), edf.Preamble(huge, nil),
		fitsHeader("SIMPLE=T", "BITPIX=8", "NAXIS=2", "NAXIS1=131072", "NAXIS2=131072"),
	} {
		path := save(t, preamble)
		sparse, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, err = sparse.WriteAt([]byte{42}, int64(len(preamble))+huge.Bytes()-1)
		if err := errors.Join(err, sparse.Close()); err != nil {
			t.Fatal(err)
		}
		band := make([]byte, 4*huge.Width)
		used := allocated(func() { err = open(t, path).ReadRows(0, huge.Height-4, huge.Height, band) })
		if err != nil || bytes.IndexByte(band, 42) != len(band)-1 || used > 1<<20 {
			t.Errorf("%q: took %d bytes, and gave %v", preamble[:6], used, err)
		}
	}
}

func TestLargeGzippedFileLeavesNothingBehind(t *testing.T) {
	frame := make([]byte, 6000*6000)
	frame[len(frame)-1] = 42
	path, temporary := save(t, gzipped(t, append(npy.Preamble(dtype.Uint8, 6000, 6000), frame...))), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	if !bytes.Equal(pixels(t, open(t, path)), frame) {
		t.Error("the pixels differ")
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left %v (%v)", left, err)
	}
}

// BenchmarkPilatus1M takes one file of a series: open, header, validity, pixels and close.
func BenchmarkPilatus1M(b *testing.B) {
	layout := Layout{Height: 1043, Width: 981, Type: dtype.Int32}
	frames := map[string]func(*testing.B) []int32{
		"synthetic": func(*testing.B) []int32 { return counts(layout, 0) },
		"CeO2": func(b *testing.B) []int32 {
			return dtype.View[int32](pixels(b, open(b, testenv.Corpus(b, "frames", "pilatus1m_ceo2", "CeO2_Pil207_E30_2Nov2016_001.tif.gz"))))
		},
		"bright": func(*testing.B) []int32 {
			frame := counts(layout, 0)
			for i := range frame {
				frame[i] *= 20
			}
			return frame
		},
	}
	for name, frame := range frames {
		b.Run(name, func(b *testing.B) {
			path := save(b, cbf.Encode(frame(b), layout.Width, Header{{Key: "Count_cutoff", Value: "1048574 counts"}}))
			dst := make([]byte, layout.Bytes())
			b.ReportAllocs()
			for b.Loop() {
				file, err := Open(path)
				if err != nil {
					b.Fatal(err)
				}
				file.Validity(headerOf(b, file, 0))
				if err := errors.Join(file.ReadRows(0, 0, layout.Height, dst), file.Close()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
