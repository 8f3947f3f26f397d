package stages_test

import (
	"math"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/imagefile/edf"
	"jobrunner/internal/imagefile/npy"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/testscan"
)

// twosBut is an image of the lab's detector whose first pixel differs.
func twosBut[T uint16 | int32 | float32](first T) []T {
	return append([]T{first}, slices.Repeat([]T{2}, height*width-1)...)
}

func (l *lab) edf(name string, first float32, header imagefile.Header) {
	l.file(name, append(edf.Preamble(raster.Layout{Height: height, Width: width, Type: dtype.Float32}, header), dtype.Bytes(twosBut(first))...))
}

func TestInvalidPixelsOfACalibrationImageAreLeftOut(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Type: dtype.Uint16, Pixels: even(10)})
	eiger := func(name string, first float64, s testscan.Scan) {
		s.Frames, s.Pixels = 1, func(frame int, pixels []float64) {
			even(2)(frame, pixels)
			pixels[0] = first
		}
		l.scan(name, s)
	}
	eiger("wide", math.Inf(1), testscan.Scan{})
	eiger("narrow", math.Inf(1), testscan.Scan{Type: dtype.Uint16})
	eiger("saturated", 5000, testscan.Scan{Saturation: 4000})
	eiger("hot", 5000, testscan.Scan{Mask: append([]uint32{8}, make([]uint32, height*width-1)...)})
	l.edf("dummy.edf", 9999.1, imagefile.Header{{Key: "Dummy", Value: "9999.1"}})
	l.edf("near.edf", -10.01, imagefile.Header{{Key: "Dummy", Value: "-10"}, {Key: "DDummy", Value: "0.1"}})
	l.file("pilatus.cbf", cbf.Encode(twosBut[int32](-2), width, imagefile.Header{{Key: "Detector:", Value: "PILATUS 1M"}}))
	l.file("bare.npy", append(npy.Preamble(dtype.Uint16, height, width), dtype.Bytes(twosBut[uint16](65535))...))
	leavesOneOut := func(stage string, want float64) {
		stats := l.rows("use: "+stage, "use: frame_stats")[0]
		near(t, stage+": valid", stats.number("valid"), height*width-1, 0)
		near(t, stage+": min", stats.number("min"), want, 0)
		near(t, stage+": max", stats.number("max"), want, 0)
	}
	for _, file := range []string{"wide_master.h5", "narrow_data_000001.h5", "saturated_master.h5", "dummy.edf", "near.edf", "pilatus.cbf"} {
		leavesOneOut("correct, dark: "+file, 8)
		leavesOneOut("correct, flat: "+file, 5)
		leavesOneOut("subtract, file: "+file, 8)
	}
	leavesOneOut("correct, dark: hot_master.h5, dark_dataset: /entry/data/data_000001", 8)
	leavesOneOut("divide, file: hot_master.h5, dataset: /entry/data/data_000001", 5)
	leavesOneOut("correct, dark: bare.npy", 8)
}

func TestANegativeDarkValueIsSubtracted(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: even(10)})
	l.edf("dummy.edf", -20, imagefile.Header{{Key: "Dummy", Value: "-1.5"}, {Key: "DDummy", Value: "1"}})
	l.edf("processed.edf", -20, imagefile.Header{{Key: "Detector", Value: "Eiger"}})
	l.file("integers.npy", append(npy.Preamble(dtype.Int32, height, width), dtype.Bytes(twosBut[int32](-20))...))
	for _, file := range []string{"dummy.edf", "processed.edf", "integers.npy"} {
		near(t, file, l.rows("use: mask, below: 0", "use: correct, dark: "+file, "use: frame_stats")[0].number("max"), 30, 0)
	}
}

func TestAStackOfDarksIsRefusedWithTheRemedy(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 4, Pixels: even(10)})
	l.file("darks.npy", append(npy.Preamble(dtype.Uint8, 4, height, width), make([]byte, 4*height*width)...))
	for _, file := range []string{"darks.npy", "scan_master.h5"} {
		l.refuses([]string{"4 frames", "average"}, "use: load_frames", "use: correct, dark: "+file, "use: write, table: t")
	}
}
