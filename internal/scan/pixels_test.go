package scan

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/testscan"
)

func masked(s *Scan) (pixels []int) {
	for i, flag := range flow.Values[uint8](s.Desc.Pixels.Mask) {
		if flag != 0 {
			pixels = append(pixels, i)
		}
	}
	return pixels
}

func TestInvalidValues(t *testing.T) {
	eiger := func(s testscan.Scan) string { return writeEiger(t, t.TempDir(), s) }
	plain := func(element dtype.Type, description string) string {
		return tempHDF5(t, func(f *h5write.File) {
			f.Dataset("entry/data/data", h5write.Array{Type: element, Shape: []int{height, width}, Data: make([]byte, height*width*element.Size())})
			f.Dataset("entry/instrument/detector/description", description)
		})
	}
	edf := func(fields string) string {
		header := "{\nDim_1 = 2 ;\nDim_2 = 2 ;\nDataType = FloatValue ;\nByteOrder = LowByteFirst ;\nSize = 16 ;\n" + fields
		return writeFile(t, filepath.Join(t.TempDir(), "a.edf"), fmt.Appendf(nil, "%-510s}\n%s", header, make([]byte, 16)))
	}
	pilatus := writeCBF(t, filepath.Join(t.TempDir(), "a.cbf"), 0,
		imagefile.Header{{Key: "Detector:", Value: "PILATUS3 1M"}, {Key: "Count_cutoff", Value: "1000 counts"}})
	type values = []float64
	for name, c := range map[string]struct {
		path                      string
		rule                      Rule
		valid, invalid, saturated values
	}{
		"Eiger uint16":     {eiger(testscan.Scan{Type: dtype.Uint16}), Auto, values{0, 65534}, values{65535}, nil},
		"Eiger uint32":     {eiger(testscan.Scan{}), Auto, values{65535}, values{math.MaxUint32}, nil},
		"Eiger data file":  {dataFile(eiger(testscan.Scan{Type: dtype.Uint8}), 1), Auto, values{254}, values{255}, nil},
		"saturation_value": {eiger(testscan.Scan{Saturation: 900, CountCutoff: 500}), Auto, values{900}, values{math.MaxUint32}, values{901, 1e6}},
		"count cutoff":     {eiger(testscan.Scan{CountCutoff: 500}), Auto, values{500}, nil, values{501}},
		"none":             {eiger(testscan.Scan{Saturation: 900}), None, values{901, math.MaxUint32}, nil, nil},
		"8-bit image":      {plain(dtype.Uint8, "camera"), Auto, values{255}, nil, nil},
		"16-bit image":     {plain(dtype.Uint16, "CCD"), Auto, values{65535}, nil, nil},
		"any uint32":       {plain(dtype.Uint32, "CCD"), Auto, nil, values{math.MaxUint32}, nil},
		"integrating":      {plain(dtype.Int32, "JUNGFRAU 4M"), Auto, values{-5}, nil, nil},
		"Pilatus in HDF5":  {plain(dtype.Int32, "Pilatus 2M"), Auto, values{0}, values{-1, -2}, nil},
		"Pilatus CBF":      {pilatus, Auto, values{0, 1000}, values{-1}, values{1001}},
		"negative":         {plain(dtype.Float32, "CCD"), Negative, values{0}, values{-0.5, math.NaN(), math.Inf(1)}, nil},
		"max of int16":     {plain(dtype.Int16, "CCD"), Max, values{-1, 32766}, values{32767}, nil},
		"max of uint64":    {plain(dtype.Uint64, "CCD"), Max, values{1 << 63}, values{math.MaxUint64}, nil},
		"EDF dummy":        {edf("Dummy = -0.1 ;\n"), Auto, values{-1, 0}, values{float64(float32(-0.1))}, nil},
		"EDF dummy range":  {edf("Dummy = -1.5 ;\nDDummy = 1 ;\n"), Auto, values{-0.25, 0}, values{-1, -2}, nil},
	} {
		s := mustOpen(t, Options{Invalid: c.rule}, c.path)
		for kind, list := range []values{c.valid, c.invalid, c.saturated} {
			for _, v := range list {
				if valid, saturated := s.Desc.Pixels.Valid.Holds(v), s.Saturated.Holds(v); valid != (kind == 0) || saturated != (kind == 2) {
					t.Errorf("%s: for %g, valid is %v and saturated %v under the rule %q", name, v, valid, saturated, s.Rule)
				}
			}
		}
	}
}

func TestFileMask(t *testing.T) {
	job := newJob(t)
	open := func(flagged int, use bool) *Scan {
		mask := make([]uint32, height*width)
		mask[flagged] = 1 << 8
		s, err := job.open(Options{FileMask: use}, writeEiger(t, t.TempDir(), testscan.Scan{Mask: mask}))
		check(t, err)
		return s
	}
	first := open(9, true)
	equal(t, "masked", masked(first), 9)
	equal(t, "the next scan's", masked(open(10, true)), 10)
	equal(t, "without file_mask", masked(open(9, false)))
	if open(9, true).Desc.Pixels.Mask != first.Desc.Pixels.Mask {
		t.Error("an equal mask was decoded again")
	}
}

func TestMaskThatCannotBeAppliedFailsTheJob(t *testing.T) {
	const at = "entry/instrument/detector/pixel_mask"
	transposed := writeEiger(t, t.TempDir(), testscan.Scan{Virtual: true, Extra: map[string]any{at: array(make([]float64, height*width), width, height)}})
	for _, dataset := range []string{"", "/entry/data/data"} {
		fails(t, failure(t, Options{FileMask: true, Dataset: dataset}, transposed), false, "[8 6]", "6×8", "file_mask")
	}
	fails(t, failure(t, Options{FileMask: true}, tempHDF5(t, func(f *h5write.File) {
		f.Dataset("entry/data/data", stamped(2))
		f.ExternalLink(at, "scan_meta.h5", "/mask")
	})), true, "scan_meta.h5 is missing")
}

func TestEachDetectorKeepsItsOwnMask(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		for i, name := range []string{"saxs", "waxs"} {
			mask := make([]float64, height*width)
			mask[i] = 1
			group(f, "entry/instrument/"+name, "NXdetector").Dataset("pixel_mask", array(mask, height, width))
			f.Dataset("entry/instrument/"+name+"/data", stamped(2))
			f.SoftLink("entry/measurement/"+name, "/entry/instrument/"+name+"/data")
		}
	})
	equal(t, "masked", masked(mustOpen(t, Options{FileMask: true, Dataset: "/entry/measurement/waxs"}, path)), 1)
}

func TestHeaderGeometry(t *testing.T) {
	want := flow.Header{Detector: "PILATUS", Distance: 0.25, Wavelength: 1.5e-10, PixelWidth: 172e-6, PixelHeight: 172e-6, BeamX: 3.5, BeamY: 2}
	master := writeEiger(t, t.TempDir(), testscan.Scan{Geometry: &testscan.Geometry{
		Description: "PILATUS", Distance: 0.25, PixelSize: 172e-6, Wavelength: 1.5, BeamX: 3.5, BeamY: 2,
	}})
	otherUnits := tempHDF5(t, func(f *h5write.File) {
		f.Dataset("entry/data/data", stamped(2))
		f.Dataset("entry/instrument/monochromator/energy", 12.398419843320026/1.5).Attr("units", "keV")
		detector := f.Subgroup("entry/instrument/detector")
		detector.Dataset("description", "PILATUS")
		detector.Dataset("distance", []float64{250, 250}).Attr("units", "mm")
		detector.Dataset("x_pixel_size", 172).Attr("units", "microns")
		detector.Dataset("y_pixel_size", 0.172).Attr("units", "mm")
		detector.Dataset("beam_center_x", 3.5*0.172).Attr("units", "mm")
		detector.Dataset("beam_center_y", 2)
	})
	image := writeCBF(t, filepath.Join(t.TempDir(), "a.cbf"), 0, imagefile.Header{
		{Key: "Detector:", Value: "PILATUS"}, {Key: "Pixel_size", Value: "172e-6 m x 172e-6 m"}, {Key: "Wavelength", Value: "1.5 A"},
		{Key: "Detector_distance", Value: "0.25 m"}, {Key: "Beam_xy", Value: "(3.5, 2) pixels"},
	})
	for _, path := range []string{master, otherUnits, image} {
		h := mustOpen(t, Options{}, path).Desc.Pixels.Header
		if h.Detector != want.Detector || !near(h.Distance, want.Distance) || !near(h.Wavelength, want.Wavelength) || h.TwoTheta != 0 ||
			!near(h.PixelWidth, want.PixelWidth) || !near(h.PixelHeight, want.PixelHeight) || !near(h.BeamX, want.BeamX) || !near(h.BeamY, want.BeamY) {
			t.Errorf("%s: got %+v, want %+v", filepath.Base(path), *h, want)
		}
	}
}

// onArm is an NXmx detector on an arm that turns about an axis, with the beamline's own names for its groups.
func onArm(t *testing.T, axis []float64, angle float64) *flow.Header {
	return mustOpen(t, Options{}, tempHDF5(t, func(f *h5write.File) {
		f.Dataset("entry/data/data", stamped(2))
		instrument := group(f, "entry/I19", "NXinstrument")
		group(f, "entry/I19/dcm", "NXmonochromator").Dataset("wavelength", 0.07).Attr("units", "nm")
		group(f, "entry/I19/eiger", "NXdetector")
		module := group(f, "entry/I19/eiger/module", "NXdetector_module")
		add := func(g *h5write.Group, name string, value float64, unit, kind string, vector []float64, on string) {
			d := g.Dataset(name, value)
			for key, text := range map[string]string{"units": unit, "transformation_type": kind, "depends_on": on} {
				d.Attr(key, text)
			}
			d.Attr("vector", vector)
		}
		add(module, "fast_pixel_direction", 0.075, "mm", "translation", []float64{-1, 0, 0}, "module_offset")
		add(module, "slow_pixel_direction", 0.075, "mm", "translation", []float64{0, -1, 0}, "module_offset")
		add(module, "module_offset", 5, "mm", "translation", []float64{1, 0, 0}, "/entry/I19/arm")
		add(instrument, "arm", angle, "deg", "rotation", axis, ".")
	})).Desc.Pixels.Header
}

func TestTheChainShowsATiltedDetector(t *testing.T) {
	x, z := []float64{1, 0, 0}, []float64{0, 0, 1}
	equal(t, "swings", []float64{onArm(t, x, -30).TwoTheta, onArm(t, x, 0.2).TwoTheta, onArm(t, x, 180).TwoTheta, onArm(t, z, 30).TwoTheta}, 30, 0, 0, 0)
	if got := onArm(t, x, 0).Wavelength; !near(got, 7e-11) {
		t.Errorf("the wavelength is %g m", got)
	}
}

func TestNumberedMasksAddTheirLowerBits(t *testing.T) {
	flagging := func(flags ...float64) h5write.Array {
		return array(append(flags, make([]float64, height*width-len(flags))...), height, width)
	}
	for _, detector := range []string{"entry/instrument/detector", "entry/saxs/instrument/detector"} {
		path := tempHDF5(t, func(f *h5write.File) {
			g := group(f, detector, "NXdetector")
			g.Dataset("data", stamped(2))
			g.Dataset("pixel_mask", flagging(1, 1<<31))
			g.Dataset("pixel_mask_2", flagging(0, 0, 1<<8, 1<<31, -1<<31, 1<<31+2))
			g.Dataset("pixel_mask_10", flagging(0, 0, 0, 0, 0, 0, 1<<16, 1<<15))
			g.Dataset("pixel_mask_3", stamped(2))
			g.Dataset("pixel_mask_applied", 1)
		})
		s := mustOpen(t, Options{FileMask: true}, path)
		equal(t, "masked", masked(s), 0, 1, 2, 5, 7)
		equal(t, "unfit masks", s.UnfitMasks, "/"+detector+"/pixel_mask_3")
		equal(t, "without file_mask", masked(mustOpen(t, Options{}, path)))
	}
}

func TestWavelengthFromDataset(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		f.Dataset("entry/data/data", stamped(2))
		f.Dataset("lambda", 0.1).Attr("units", "nm")
		f.Dataset("bare", 12398.419843320026)
		f.Dataset("scanned", []float64{1, 1.1}).Attr("units", "Angstroms")
	})
	for _, o := range []Options{{Wavelength: "/lambda"}, {Wavelength: "/bare", WavelengthUnit: "eV"}} {
		if got := mustOpen(t, o, path).Desc.Pixels.Header.Wavelength; !near(got, 1e-10) {
			t.Errorf("%s gives %g m", o.Wavelength, got)
		}
	}
	fails(t, failure(t, Options{Wavelength: "/bare"}, path), false, "unit: angstrom")
	fails(t, failure(t, Options{Wavelength: "/scanned"}, path), false, "from 1 to 1.1")
}

func TestReadImage(t *testing.T) {
	mask := make([]uint32, height*width)
	mask[0] = 9
	master := writeEiger(t, t.TempDir(), testscan.Scan{Mask: mask, Extra: map[string]any{"entry/flat": stamped(1)}})
	two := tempHDF5(t, func(f *h5write.File) {
		f.Dataset("dark", stamped())
		f.Dataset("flat", stamped())
	})
	for _, c := range []struct {
		path, dataset string
		first         float64
		foundMask     bool
	}{
		{master, "", 9, true},
		{master, "entry/flat", 0, false},
		{tempHDF5(t, func(f *h5write.File) { f.Dataset("a/b", stamped()) }), "", 0, false},
		{writeCBF(t, filepath.Join(t.TempDir(), "a.cbf"), -3, nil), "", -3, false},
	} {
		image, err := ReadImage(c.path, c.dataset)
		check(t, err)
		if image.Height != height || image.Width != width || image.Values[0] != c.first || image.FoundMask != c.foundMask {
			t.Errorf("%s %s: got %+v", c.path, c.dataset, image)
		}
	}
	_, err := ReadImage(two, "")
	fails(t, err, false, "/dark, /flat")
	_, err = ReadImage(dataFile(master, 1), "")
	fails(t, err, false, "[2 6 8]", "one image")
}

func TestAVirtualDarkLacksItsGapsAndItsSourcesMaximum(t *testing.T) {
	path := tempHDF5(t, func(f *h5write.File) {
		f.Dataset("module", h5write.Array{Type: dtype.Uint16, Shape: []int{1, 2}, Data: dtype.Bytes([]uint16{7, 65535})})
		f.Virtual("eiger", h5write.Virtual{Type: dtype.Int32, Shape: []int{2, 2}, Sources: []h5write.Source{
			{File: ".", Dataset: "module", Start: []int{0, 0}, Shape: []int{1, 2}},
		}})
	})
	image, err := ReadMeasured(path, "eiger")
	check(t, err)
	if got := fmt.Sprint(image.Values); got != "[7 NaN NaN NaN]" {
		t.Errorf("got %s", got)
	}
}
