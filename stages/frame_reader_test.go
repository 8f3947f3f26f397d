package stages_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/record"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
)

// On the CPU these frames are decoded in bands, which start and end within blocks or lie wholly inside one.
func TestEveryPixelOfAPackedFrameArrives(t *testing.T) {
	for _, element := range []dtype.Type{dtype.Uint8, dtype.Int16, dtype.Uint32, dtype.Float64} {
		for _, shape := range [][2]int{{2, 3}, {7, 293}, {83, 1031}, {2051, 13}, {500, 777}} {
			value := func(frame, i int) float64 { return float64((i*i/7*i>>9 + frame) % 101) }
			l := newLab(t)
			l.scan("scan", testscan.Scan{Height: shape[0], Width: shape[1], Frames: 9, Type: element, Pixels: func(frame int, pixels []float64) {
				for i := range pixels {
					pixels[i] = value(frame, i)
				}
			}})
			for frame, stats := range l.rows("use: mask, circles: [{x: -9, y: 0, radius: 1}]", "use: frame_stats") {
				var want float64
				for i := range shape[0] * shape[1] {
					want += value(frame, i)
				}
				near(t, element.String()+" sum", stats.number("sum"), want, 0)
			}
		}
	}
}

func TestADamagedChunkFailsItsJobAlone(t *testing.T) {
	for name, damage := range map[string]func([]byte){
		"block length": func(chunk []byte) { chunk[12] = 0x7f },
		"match offset": func(chunk []byte) { copy(chunk[16:], []byte{0x1f, 1, 0xff, 0x7f}) },
	} {
		l := newLab(t)
		l.scan("scan1", testscan.Scan{Frames: 40, FramesPerFile: 10, Pixels: noise(1), Damage: func(frame int, chunk []byte) []byte {
			if frame == 13 || frame == 33 {
				damage(chunk)
			}
			return chunk
		}})
		l.scan("scan2", testscan.Scan{Frames: 2, Pixels: noise(1)})
		o, _ := l.try(pipeline.Machine{}, "use: load_frames", "use: frame_stats", "use: write, table: t")
		if job := o.Jobs[0]; job.Status != pipeline.Failed || !strings.Contains(job.Reason, "frame 13") || !strings.Contains(job.Reason, "scan1_data_000002.h5") {
			t.Errorf("%s: the job is %s: %s", name, job.Status, job.Reason)
		}
		if files, _ := filepath.Glob(filepath.Join(o.Output, "t", "*")); len(files) != 1 || filepath.Base(files[0]) != "scan2.parquet" || *o.ExitStatus != 1 {
			t.Errorf("%s: exit status %d, and the tables %v", name, *o.ExitStatus, files)
		}
	}
}

func TestInvalidAndSaturatedPixelsAreCounted(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 20, Saturation: 500, Pixels: paint(func(_, y, x int) float64 {
		switch {
		case y == 0:
			return 1e99
		case x == 0:
			return 501
		}
		return 500
	})})
	got := l.run("use: load_frames", "use: frame_stats", "use: write, table: t").Jobs[0].Counts
	if want := (record.Tallies{{Name: flow.InvalidPixels, Count: 20 * width}, {Name: flow.SaturatedPixels, Count: 20 * (height - 1)}}); !slices.Equal(got, want) {
		t.Errorf("counted %v, want %v", got, want)
	}
}

// Writers that append to a dataset may each choose their own block size.
func TestBlockSizesMayChangeWithinADataset(t *testing.T) {
	l := newLab(t)
	scan := testscan.Scan{Frames: 40, Pixels: paint(func(frame, y, x int) float64 { return float64(frame*y + x) })}
	l.scan("scan", scan)
	want := l.rows("use: frame_stats")
	scan.Damage = func(frame int, chunk []byte) []byte {
		raw := make([]byte, 4*height*width)
		if err := bitshuffle.Decode(raw, chunk, 4); err != nil {
			t.Error(err)
		}
		return bitshuffle.Encode(nil, raw, 4, []int{1024, 256, 1 << 16}[frame/14])
	}
	l = newLab(t)
	l.scan("scan", scan)
	o := l.run("use: load_frames", "use: frame_stats", "use: write, table: t")
	if got := o.table("t"); !reflect.DeepEqual(got, want) || o.Jobs[0].Used != 40 {
		t.Errorf("%d frames were used, and give %v", o.Jobs[0].Used, got)
	}
}
