package stages_test

import (
	"fmt"
	"slices"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/cbf"
	"jobrunner/internal/imagefile/edf"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/testscan"
)

const (
	byHeader = "use: integrate, header: true, bins: 1"
	writeT   = "use: write, table: t"
)

// threeHeaders writes a series, and the same frames as one file, in which only the middle frame has the changed field.
func (l *lab) threeHeaders(changed imagefile.Header) {
	pixels := make([]int32, height*width)
	var stack []byte
	for n := range 3 {
		header := imagefile.Header{
			{Key: "Pixel_size", Value: "100e-6 m x 100e-6 m"}, {Key: "Wavelength", Value: "1.0000 A"},
			{Key: "Detector_distance", Value: "0.2000 m"}, {Key: "Beam_xy", Value: "(50, 30) pixels"},
		}
		if n == 1 {
			header = slices.Concat(changed, header)
		}
		l.file(fmt.Sprintf("img_%03d.cbf", n), cbf.Encode(pixels, width, header))
		stack = slices.Concat(stack, edf.Preamble(raster.Layout{Height: height, Width: width, Type: dtype.Int32}, header), dtype.Bytes(pixels))
	}
	l.file("stack.edf", stack)
	l.inputs = "img*.cbf"
}

func TestFramesWhoseHeadersDifferAreRefused(t *testing.T) {
	l := newLab(t)
	for words, changed := range map[string]imagefile.Header{
		"from 1 to 1.2 Å":     {{Key: "Wavelength", Value: "1.2 A"}},
		"from 200 to 300 mm":  {{Key: "Detector_distance", Value: "0.3 m"}},
		"from 30 to 31 pixel": {{Key: "Beam_xy", Value: "(50, 31) pixels"}},
		"from 0 to 5 degrees": {{Key: "Detector_2theta", Value: "5 deg."}},
	} {
		l.threeHeaders(changed)
		l.refuses([]string{words, "series to false"}, "use: load_frames", byHeader, writeT)
		l.inputs = "stack.edf"
		l.refuses([]string{words}, "use: load_frames", byHeader, writeT)
	}
}

func TestAnEnergySeriesNeedsOneWavelengthOnlyWhereItIsUsed(t *testing.T) {
	const calibrated = "use: integrate, fit2d: {distance: 200, centre_x: 50, centre_y: 30}, detector: 100, bins: 1, wavelength: "
	l := newLab(t)
	l.threeHeaders(imagefile.Header{{Key: "Wavelength", Value: "1.25 A"}})
	l.refuses([]string{"1.25 Å"}, "use: load_frames", calibrated+"header", writeT)
	for _, stage := range []string{calibrated + "1", byHeader + ", wavelength: 1", byHeader + ", unit: 2th_deg"} {
		l.rows(stage)
	}
	apart := l.run("use: load_frames, series: false", byHeader, writeT).table("t")
	near(t, "q at the longer wavelength", apart[1].list("radial")[0], apart[0].list("radial")[0]/1.25, 1e-6)

	l.threeHeaders(imagefile.Header{{Key: "Wavelength", Value: "1.0001 A"}, {Key: "Detector_distance", Value: "0.2001 m"}})
	near(t, "q despite jitter", l.rows(byHeader)[1].list("radial")[0], apart[0].list("radial")[0], 0)
}

func TestGeometryThatHDF5StatesForEachFrame(t *testing.T) {
	l := newLab(t)
	write := func(distance, wavelength any) {
		const detector = "entry/instrument/detector/"
		l.scan("scan", testscan.Scan{Frames: 2, Pixels: even(1), Extra: map[string]any{
			detector + "x_pixel_size": 1e-4, detector + "y_pixel_size": 1e-4, detector + "beam_center_x": 50.0, detector + "beam_center_y": 30.0,
			detector + "distance": distance, "entry/instrument/beam/incident_wavelength": wavelength,
		}})
	}
	write(0.2, 1.0)
	want := l.rows(byHeader)[0].list("radial")[0]
	write([]float64{0.2, 0.20001}, []float64{1, 1.00001})
	near(t, "q despite jitter", l.rows(byHeader)[1].list("radial")[0], want, 0)
	write([]float64{0.2, 0.3}, 1.0)
	l.refuses([]string{"distance", "from 200 to 300 mm"}, "use: load_frames", byHeader, writeT)
	write(0.2, []float64{1, 1.1})
	l.refuses([]string{"wavelength", "from 1 to 1.1 Å"}, "use: load_frames", byHeader, writeT)
}
