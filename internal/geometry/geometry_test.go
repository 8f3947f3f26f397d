package geometry

import (
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"jobrunner/internal/testenv"
)

const (
	placement = "Distance: 0.1\nPoni1: 0.02\nPoni2: 0.03\nRot1: 0.01\nRot2: -0.02\nRot3: 0.3\nWavelength: 1e-10\n"
	pilatus   = "poni_version: 2.1\nDetector: Pilatus100k\nDetector_config: {\"orientation\": 3}\n" + placement
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func parse(t *testing.T, text string) Geometry {
	t.Helper()
	return testenv.Must(ParsePONI([]byte(text), t.TempDir()))(t)
}

func TestEverySpellingOfACalibrationIsTheSame(t *testing.T) {
	want := Geometry{testenv.Must(Named("Pilatus 100k"))(t), 0.1, 0.02, 0.03, 0.01, -0.02, 0.3, 1e-10}
	for name, text := range map[string]string{
		"version 1":   "Detector: Pilatus100k\nPixelSize1: 0.000172\nPixelSize2: 0.000172\nSplineFile: None\n" + placement,
		"version 2":   "poni_version: 2\nDetector: Pilatus100k\nDetector_config: {\"splineFile\": null, \"max_shape\": null}\n" + placement,
		"version 2.1": pilatus,
		"version 3": strings.NewReplacer("2.1", "3", "3}", `3, "sensor": {"material": "Si", "thickness": 0.00045}}`).Replace(pilatus) +
			"Parallax: False\n",
		"Windows":    "\ufeff" + strings.ReplaceAll(pilatus, "\n", "\r\n"),
		"UTF-16":     testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(pilatus))(t),
		"old Mac":    strings.ReplaceAll(pilatus, "\n", "\r"),
		"upper case": strings.ToUpper(pilatus),
		"untidy":     "Calibration: LaB6, 20 \xb0C\n\n" + strings.ReplaceAll(pilatus, ": ", " :\t") + "  # Distance: 7",
		"appended":   strings.ReplaceAll(pilatus, "0.0", "0.7") + pilatus,
	} {
		if got := parse(t, text); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

var refusedPONIs = map[string][]string{
	"":                                   {"Distance"},
	pilatus + "Parallax: True":           {"line 11", "parallax"},
	pilatus + "poni_version: 4":          {"version 4"},
	pilatus + "Rot1: 0,01":               {"line 11", "Rot1", "decimal point"},
	pilatus + "Rot1: nan":                {"finite"},
	pilatus + "Distance: -1":             {"positive"},
	pilatus + "Wavelength: 1.54":         {"metres"},
	pilatus + "Detector: Cirpad":         {"line 11", "Cirpad", "NeXus"},
	pilatus + "Detector: gone.h5":        {"gone.h5"},
	pilatus + "Detector: NexusDetector":  {"filename"},
	`{"dist": 0.1, "poni1": 0}`:          {"JSON", "import-pyfai"},
	placement:                            {"pixel size"},
	placement + "SplineFile: f4m.spline": {"spline", "f4m.spline"},

	strings.Replace(pilatus, "Rot1:", "Rott1:", 1):            {"line 7", "Rott1", `"Rot1:"`},
	strings.Replace(pilatus, "Rot3:", "Rot3 =", 1):            {"line 9", `"Rot3:"`},
	placement + "PixelSize1: 172\nPixelSize2: 172":            {"metres"},
	pilatus + `Detector_config: {"splineFile": "f4m.spline"}`: {"spline", "f4m.spline"},
	pilatus + `Detector_config: {"x_offset_file": "dx.cbf"}`:  {"offset", "dx.cbf"},
	pilatus + `Detector_config: {"orientation": 5}`:           {"orientation is 5"},
	pilatus + `Detector_config: {"orientaton": 2}`:            {"line 11", "orientaton"},
	pilatus + `Detector_config: {"max_shape": [1e12, 5]}`:     {"line 11", "rows"},
	pilatus + `Detector_config: {"orientation": `:             {"line 11", "Detector_config"},
}

func TestRefusedCalibrations(t *testing.T) {
	for text, parts := range refusedPONIs {
		_, err := ParsePONI([]byte(text), t.TempDir())
		wantError(t, err, parts...)
	}
}

func FuzzParsePONI(f *testing.F) {
	f.Add(pilatus)
	f.Add(pilatus + `Detector_config: {"binning": 2, "module_size": [50, 60], "max_shape": [101, 99]}`)
	for text := range refusedPONIs {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		defer testenv.Frugal(t, 256<<20)()
		g, err := ParsePONI([]byte(text), dir)
		if err != nil {
			return
		}
		height, width := max(g.Detector.Height, 1), max(g.Detector.Width, 1)
		if height*width < 1e6 && len(testenv.Must(g.Grid(height, width, RMillimetres))(t).Blind()) != height*width {
			t.Error("the mask has another size than the detector")
		}
	})
}

func TestGridRefusals(t *testing.T) {
	g := parse(t, pilatus)
	_, err := g.Grid(487, 195, QPerNanometre)
	wantError(t, err, "487 × 195", "195 × 487", "transpose")
	_, err = g.Grid(195, 486, QPerNanometre)
	wantError(t, err, "195 × 486", "195 × 487")
	_, err = g.Grid(195, 487, "q")
	wantError(t, err, "q_nm^-1")
	g.Wavelength = 0
	_, err = g.Grid(195, 487, DAngstroms)
	wantError(t, err, "wavelength")
	testenv.Must(g.Grid(195, 487, TwoThetaDegrees))(t)
	g.Detector = Generic(1e-4, 1e-4)
	_, err = g.Grid(1<<20, 1<<20, TwoThetaDegrees)
	wantError(t, err, "1048576 × 1048576")
}

func TestBraggsLaw(t *testing.T) {
	// The last pixel is 100 mm from the beam and the detector 100 mm from the sample.
	g := testenv.Must(FromBeamCentre(Generic(0.06, 0.04), 0.1, 0.5, 0.5, 1.5e-10))(t)
	d := 1.5 / (2 * math.Sin(math.Pi/8))
	for unit, want := range map[Unit]float64{
		RMillimetres: 100, TwoThetaDegrees: 45, TwoThetaRadians: math.Pi / 4,
		DAngstroms: d, DNanometres: d / 10, QPerAngstrom: 2 * math.Pi / d, QPerNanometre: 20 * math.Pi / d,
	} {
		near(t, string(unit), testenv.Must(g.Grid(2, 3, unit))(t).Radial()[5], want, 1e-13)
	}
}

func TestFit2DBeamMeetsItsCentreAtItsDistance(t *testing.T) {
	g := testenv.Must(Fit2D{DistanceMM: 250, CentreX: 7.5, CentreY: 3.5, Tilt: 30, TiltPlaneRotation: -110}.Geometry(Generic(1e-4, 2e-4), 0))(t)
	window := testenv.Must(g.Grid(10, 10, RMillimetres))(t).NewWindow()
	window.Move(3, 7, 1, 1)
	near(t, "distance from the beam", window.Radial()[0], 0, 1e-12)
	near(t, "distance along it", window.centrePoints()[0].z, 0.25, 1e-15)
	near(t, "solid angle", window.Correction(true, nil)[0], math.Pow(0.75, 1.5), 1e-15)
}

func TestRadialBoundsHoldEveryCorner(t *testing.T) {
	g := parse(t, pilatus)
	for _, g.Rot1 = range []float64{0, 0.3, math.Pi / 2, 3} {
		for _, unit := range Units {
			window := testenv.Must(g.Grid(195, 487, unit))(t).NewWindow()
			for i := range 24 * 15 {
				window.Move(i/15*8, i%15*32, 8, 32)
				low, high := window.RadialBounds()
				values := slices.Concat(window.Radial(), window.CornerRadial().values)
				if slices.Min(values) < low || slices.Max(values) > high {
					t.Fatalf("rot1 %g, %s, window %d: values leave [%g, %g]", g.Rot1, unit, i, low, high)
				}
			}
		}
	}
}

func TestKeyFollowsEveryNumber(t *testing.T) {
	keys := map[Key]bool{parse(t, pilatus).Key(): true}
	for _, change := range []string{
		"Distance: 0.10000000000000002", "Poni1: 0", "Poni2: 0", "Rot1: 0", "Rot2: 0", "Rot3: 0", "Wavelength: 2e-10",
		"Detector: Pilatus1M", "Detector: PilatusCdTe1M", `Detector_config: {"orientation": 2}`,
	} {
		key := parse(t, pilatus+change).Key()
		if keys[key] {
			t.Errorf("%s gives a key already seen", change)
		}
		keys[key] = true
	}
}
