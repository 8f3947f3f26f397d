package stages_test

import (
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/npy"
)

func TestImagesOfSeveralTypesShareAFolder(t *testing.T) {
	l := newLab(t)
	l.inputs = "*.npy"
	l.file("bytes.npy", append(npy.Preamble(dtype.Uint8, 2, 2), 1, 2, 3, 4))
	l.image("reals.npy", func(y, x int) float64 { return float64(y - x) })
	if o := l.run("use: load_frames", "use: write, table: images, format: tiff"); len(o.Jobs) != 2 {
		t.Errorf("the jobs are %v", o.Jobs)
	}
}
