package raster

import (
	"strings"
	"testing"
)

func TestNumberStripsUnits(t *testing.T) {
	for text, want := range map[string]float64{
		"0.1 s": 0.1, "199.5mA": 199.5, "-2": -2, "1.5D+03": 1500, "0.0000 deg.": 0, "12 keV": 12, "5eV": 5,
		"3 1/s": 3, "20 °C": 20, "50%": 50, "1e6 ph/s": 1e6, "0.4 (estimated)": 0.4,
	} {
		if got, err := (Header{{"k", text}}).Number("K"); got != want || err != nil {
			t.Errorf("%q gave %v (%v)", text, got, err)
		}
	}
	for _, text := range []string{"", "2011-Nov-01T17:59:04", "17:59", "1 2 3", "1,5 s", "1.2.3", "low gain", "3rd_scan.edf"} {
		if got, err := (Header{{"k", text}}).Number("k"); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestExactCaseWins(t *testing.T) {
	if got, _ := (Header{{"I0", "1"}, {"i0", "2"}}).Number("i0"); got != 2 {
		t.Errorf("i0 is %v", got)
	}
}

func pilatus(lines ...string) (header Header) {
	for _, line := range lines {
		header = header.AppendPilatus("# " + line + "\r\n")
	}
	return header
}

func TestGeometry(t *testing.T) {
	header := pilatus("Pixel_size 75e-6 m x 150e-6 m", "Beam_xy (-10.50, 20.25) pixels", "Detector_2theta 30.0 deg.")
	got, err := append(pilatus("Detector_distance 250 mm"), header...).Geometry()
	if want := (Geometry{Distance: 0.25, BeamX: -10.5, BeamY: 20.25, PixelX: 75e-6, PixelY: 150e-6, TwoTheta: 30}); got != want {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
	for _, line := range []string{"Tau = 0 s", "Detector_distance 0.00000 m", "Detector_distance 3 feet", "Detector_distance (nil)"} {
		if _, err := append(pilatus(line), header...).Geometry(); err == nil || !strings.Contains(err.Error(), "Detector_distance") {
			t.Errorf("%q gave %v", line, err)
		}
	}
}

func TestIntegratingDetectorKeepsNegativeValues(t *testing.T) {
	convention := Field{"_array_data.header_convention", "PILATUS_1.2"}
	for detector, want := range map[string]bool{"Detector: PILATUS3 6M": true, "Detector: Dectris Eiger 9M": true, "Detector: ADSC Q315": false, "Tau = 0 s": true} {
		if got := append(pilatus(detector), convention).PilatusValidity().Negative; got != want {
			t.Errorf("%s: negative is invalid: %v", detector, got)
		}
	}
}
