package stages_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
)

// A square detector that holds the water ring, on which the beam has drifted since it was calibrated.
const (
	side, sidePixel = 280, 2e-4
	driftX, driftY  = 3.4, -2.1
	findCentre      = "use: beam_centre, poni: start.poni"
)

func facingWater(t *testing.T, d geometry.Detector, tilt float64) geometry.Geometry {
	return testenv.Must(geometry.Fit2D{DistanceMM: 70, CentreX: 135.5, CentreY: 150.5, Tilt: tilt, TiltPlaneRotation: 30}.Geometry(d, 1e-10))(t)
}

// water writes start.poni, and a scan of the ring as the geometry sees it after the drift. A tenth of the pixels are
// invalid in the first frame.
func (l *lab) water(start geometry.Geometry, frames int, peak float64) {
	l.file("start.poni", testenv.Must(start.PONI())(l.T))
	grid := testenv.Must(start.Moved(driftX, driftY).Grid(side, side, geometry.QPerAngstrom))(l.T)
	window, random := grid.NewWindow(), rand.New(rand.NewPCG(1, 2))
	window.Move(0, 0, side, side)
	q, efficiency := window.Radial(), window.Correction(true, new(0.99))
	l.scan("scan", testscan.Scan{Height: side, Width: side, Frames: frames, Pixels: func(frame int, pixels []float64) {
		for i := range pixels {
			z := (q[i] - 1.95) / 0.25
			pixels[i] = counts(random, efficiency[i]*(10+peak*math.Exp(-z*z/2)))
			if frame == 0 && i%side < side/10 {
				pixels[i] = math.Inf(1)
			}
		}
	}})
}

// panels is a detector whose right half is mounted upside down, further out and further back.
func (l *lab) panels() geometry.Detector {
	var corners []float32
	for i := range side * side {
		for _, corner := range [][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
			depth, y, x := 0.0, float64(i/side+corner[0]), float64(i%side+corner[1])
			if i%side >= side/2 {
				depth, y, x = 5, side-y+2.5, 1.5*side-x+6
			}
			corners = append(corners, float32(depth*sidePixel), float32(y*sidePixel), float32(x*sidePixel))
		}
	}
	file := testenv.Must(os.Create(filepath.Join(l.dir, "panels.h5")))(l.T)
	f := h5write.New(file)
	group := f.Subgroup("entry/panels")
	group.Attr("NX_class", "NXdetector")
	group.Dataset("pixel_size", []float64{sidePixel, sidePixel})
	group.Dataset("shape", []int64{side, side})
	group.Dataset("IS_FLAT", int64(0))
	group.Dataset("pixel_corners", h5write.Array{Type: dtype.Float32, Shape: []int{side, side, 4, 3}, Data: dtype.Bytes(corners)})
	if err := errors.Join(f.Close(), file.Close()); err != nil {
		l.Fatal(err)
	}
	return testenv.Must(geometry.ReadDetector(file.Name()))(l.T)
}

func centreIs(t *testing.T, r row, x, y, tolerance float64) {
	t.Helper()
	if miss := math.Hypot(r.number("x")-x, r.number("y")-y); r["accepted"] != true || r["reason"] != "" || !(miss < tolerance) {
		t.Errorf("the centre is %.2f pixels from %g, %g: %v", miss, x, y, r)
	}
}

func TestBeamCentreOnAnyDetector(t *testing.T) {
	plain, turned := geometry.Generic(sidePixel, sidePixel), geometry.Generic(sidePixel, sidePixel)
	turned.Orientation = geometry.BothReversed
	for name, c := range map[string]struct {
		detector   func(*lab) geometry.Detector
		tilt, x, y float64
	}{
		"flat":     {func(*lab) geometry.Detector { return plain }, 0, 135, 150},
		"tilted":   {func(*lab) geometry.Detector { return plain }, 25, 135, 150},
		"reversed": {func(*lab) geometry.Detector { return turned }, 10, side - 1 - 135, side - 1 - 150},
		"panels":   {(*lab).panels, 5, 135, 150},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.water(facingWater(t, c.detector(l), c.tilt), 3, 40)
			r := l.rows(findCentre)[0]
			if centreIs(t, r, c.x+driftX, c.y+driftY, 3*r.number("sigma")); r.number("sigma") > 0.06 || r.number("residual") > 1.2 || r.number("frames") != 3 {
				t.Errorf("the fit is poorer than the counts allow: %v", r)
			}
			if strings.Contains(r["poni"].(string), l.dir) {
				t.Errorf("the table holds an absolute path: %s", r["poni"])
			}
		})
	}
}

func TestCentreFromGivesTheCurvesOfTheCorrectedPONI(t *testing.T) {
	l := newLab(t)
	l.water(facingWater(t, geometry.Generic(sidePixel, sidePixel), 10), 2, 40)
	const bins = "use: integrate, from: load_frames, bins: 50, errors: azimuthal, "
	o := l.run("use: load_frames", findCentre, "use: write, table: calib, format: poni",
		bins+"centre_from: beam_centre, range: [5, 25]", "use: write, table: ranged",
		bins+"centre_from: beam_centre, poni: start.poni", "use: write, table: found", bins+"poni: start.poni", "use: write, table: stale")
	l.file("corrected.poni", testenv.Must(os.ReadFile(filepath.Join(o.Output, "calib", "scan.poni")))(t))
	if got, want := o.table("ranged")[1].list("intensity"), l.rows(bins + "poni: corrected.poni, range: [5, 25]")[1].list("intensity"); !slices.Equal(got, want) {
		t.Errorf("centre_from gives %v, and the corrected file %v", got, want)
	}
	found, stale := o.table("found")[1], o.table("stale")[1]
	flank, _ := slices.BinarySearch(found.list("radial"), 17)
	if !slices.Equal(found.list("radial"), stale.list("radial")) || !(found.list("sigma")[flank] < 0.97*stale.list("sigma")[flank]) {
		t.Errorf("want the starting axis, and less scatter around the ring's flank: %v and %v", found, stale)
	}
	l.refuses([]string{"not that from which beam_centre starts"},
		"use: load_frames", findCentre, bins+"centre_from: beam_centre, poni: corrected.poni", "use: write, table: t")
}

func TestCentreFromWithSelectedFrames(t *testing.T) {
	l := newLab(t)
	l.water(facingWater(t, geometry.Generic(sidePixel, sidePixel), 0), 3, 40)
	stages := func(fitted string, least int) []string {
		return []string{
			"use: load_frames", "use: frame_stats", fmt.Sprint("use: select, from: [load_frames, frame_stats], column: valid, min: ", least),
			findCentre + ", from: " + fitted, "use: write, table: centres",
			"use: integrate, from: select, bins: 9, centre_from: beam_centre", "use: write, table: curves",
		}
	}
	for fitted, frames := range map[string]float64{"load_frames": 3, "select": 2} {
		o := l.run(stages(fitted, side*side)...)
		found := o.table("centres")
		if centreIs(t, found[0], 135+driftX, 150+driftY, 0.2); len(found) != 1 || found[0].number("frames") != frames || len(o.table("curves")) != 2 {
			t.Errorf("from %s: %v, and %d curves", fitted, found, len(o.table("curves")))
		}
	}
	l.refuses([]string{"found no centre"}, stages("select", side*side+1)...)
}

func TestARefusedCentreIsReportedAndNeverUsed(t *testing.T) {
	l := newLab(t)
	l.water(facingWater(t, geometry.Generic(sidePixel, sidePixel), 0), 1, 0)
	for fields, reason := range map[string]string{"": "sigma is", ", d_spacing: [0.4, 12]": "does not reach", ", d_spacing: [0.6, 0.9]": "0 of the 64 rings"} {
		r := l.rows(findCentre + fields)[0]
		if r["accepted"] != false || !strings.Contains(r["reason"].(string), reason) || r["poni"] != "" || math.IsNaN(r.number("x")) != (fields != "") {
			t.Errorf("with %q: %v", fields, r)
		}
	}
	l.refuses([]string{"integrate: beam_centre found no centre", "sigma is"},
		"use: load_frames", findCentre, "use: integrate, from: load_frames, bins: 9, centre_from: beam_centre", "use: write, table: t")
	l.refuses([]string{"no calibration to write", "sigma is"}, "use: load_frames", findCentre, "use: write, table: t, format: poni")
}

func TestBeamCentreIsTheSameEverywhere(t *testing.T) {
	l := newLab(t)
	l.water(facingWater(t, l.panels(), 5), 2, 40)
	l.sameEverywhere("use: load_frames", "use: mask, circles: [{x: 60, y: 60, radius: 20}]", findCentre, "use: write, table: centres",
		"use: integrate, from: mask, bins: 20, split: none, centre_from: beam_centre", "use: write, table: curves")
}

// The centres are those of the beamlines' own calibrations, as pyFAI converts them.
func TestBeamCentreOfRealFrames(t *testing.T) {
	for _, c := range []struct {
		folder, frame, poni, spacings string
		off, x, y                     float64
		refusal                       string
	}{
		{"pilatus1m_ceo2", "CeO2_Pil207_E30_2Nov2016_001.tif.gz", "orientation2.poni", "2.2, 12", 2, 468.98, 528.06, ""},
		{"pilatus1m_ceo2", "CeO2_Pil207_E30_2Nov2016_001.tif.gz", "orientation2.poni", "2.2, 12", -40, 468.98, 528.06, ""},
		{"pixium_flat_panel", "pixium_03150.tif.gz", "DLS_CeO2_1200mm_pyFAI.poni", "1, 3", 10, 711.66, 724.15, ""},
		{"pixium_flat_panel", "pixium_03150.tif.gz", "DLS_CeO2_1200mm_pyFAI.poni", "2.2, 12", 2, 711.66, 724.15, ""},
		{"pixium_flat_panel", "pixium_03150.tif.gz", "DLS_CeO2_1200mm_pyFAI.poni", "2.2, 12", -40, 0, 0, "false centre"},
		{"pilatus100k_lab6", "LaB6.cbf", "atT_WAXS.poni", "2.2, 12", 0, 0, 0, "rings have enough usable pixels"},
	} {
		t.Run(c.folder, func(t *testing.T) {
			l := newLab(t)
			l.inputs = testenv.Corpus(t, "frames", c.folder, c.frame)
			calibrated := testenv.Must(geometry.ReadPONI(testenv.Corpus(t, "frames", c.folder, c.poni)))(t)
			l.file("start.poni", testenv.Must(calibrated.Moved(-0.8*c.off, 0.6*c.off).PONI())(t))
			r := l.rows(fmt.Sprintf("%s, d_spacing: [%s]", findCentre, c.spacings))[0]
			if c.refusal == "" {
				centreIs(t, r, c.x, c.y, 0.25)
			} else if !strings.Contains(r["reason"].(string), c.refusal) {
				t.Error(r)
			}
		})
	}
}
