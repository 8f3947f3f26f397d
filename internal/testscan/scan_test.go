package testscan

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

func ramp(frame int, pixels []float64) {
	for i := range pixels {
		pixels[i] = float64(i%100 + frame)
	}
	pixels[0], pixels[1] = math.Inf(1), math.Inf(-1)
}

func TestH5pyAndFabioReadTheScans(t *testing.T) {
	python, folder := testenv.Python(t), t.TempDir()
	mask := make([]uint32, 61*73)
	mask[73+2] = 4
	scans := map[string]Scan{
		"header": {
			Mask: mask, Saturation: 1000, CountCutoff: 999, Declared: 6, Triggers: 2,
			Geometry: &Geometry{Description: "Dectris Eiger 1M", Distance: 0.1, PixelSize: 75e-6, Wavelength: 0.7, BeamX: 30, BeamY: 20},
			Extra:    map[string]any{"/entry/instrument/i0/data": []float64{1, 2, 3, 4, 5}},
		},
		"virtual": {Virtual: true},
		"damaged": {Unwritten: []int{2}, Damage: func(frame int, chunk []byte) []byte {
			if frame == 4 {
				chunk[0] = 0xff
			}
			return chunk
		}},
	}
	for elementType := dtype.Uint8; elementType <= dtype.Float64; elementType++ {
		for compression := range Gzip + 1 {
			scans[fmt.Sprintf("%v-%d", elementType, compression)] = Scan{Type: elementType, Compression: compression}
		}
	}
	for name, scan := range scans {
		scan.Height, scan.Width, scan.Frames, scan.FramesPerFile, scan.Pixels = 61, 73, 5, 2, ramp
		if _, err := Write(folder, name, scan); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.Command(python, "testdata/check.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestIntegersSaturate(t *testing.T) {
	got := make([]int16, 5)
	store(dtype.Bytes(got), []float64{-1e9, -2, 7, 32768, math.Inf(1)}, dtype.Int16)
	if want := []int16{-32768, -2, 7, 32767, 32767}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
