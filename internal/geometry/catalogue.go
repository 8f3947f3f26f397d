package geometry

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// model is one product: its name in PONI files, its unbinned shape and its other names.
type model struct {
	name          string
	height, width int
	aliases       string // separated by commas
}

// family holds the models that differ only in size.
type family struct {
	// pixel is the size that pyFAI assumes, which is that at the usual binning (1 if left out).
	pixel   float64
	binning int
	layout  layout
	// plate is set for an image plate, which can be scanned with pixels of any size.
	plate  bool
	models []model
}

func modules(height, width, rowGap, columnGap, seam int) layout {
	return layout{module: [2]int{height, width}, gap: [2]int{rowGap, columnGap}, seam: seam}
}

var catalogue = []family{
	{pixel: 172e-6, layout: modules(195, 487, 17, 7, 0), models: []model{
		{"Pilatus100k", 195, 487, ""}, {"Pilatus200k", 407, 487, ""}, {"Pilatus300k", 619, 487, ""},
		{"Pilatus300kw", 195, 1475, ""}, {"Pilatus900k", 619, 1475, ""}, {"Pilatus1M", 1043, 981, ""},
		{"Pilatus2M", 1679, 1475, ""}, {"Pilatus6M", 2527, 2463, ""},
	}},
	{pixel: 172e-6, layout: modules(195, 487, 17, 7, 3), models: []model{
		{"PilatusCdTe300k", 619, 487, "Pilatus 300k CdTe"}, {"PilatusCdTe300kw", 195, 1475, "Pilatus 300kw CdTe"},
		{"PilatusCdTe900kw", 195, 4439, "Pilatus 900kw CdTe"}, {"PilatusCdTe1M", 1043, 981, "Pilatus 1M CdTe"},
		{"PilatusCdTe2M", 1679, 1475, "Pilatus 2M CdTe"},
	}},
	{pixel: 150e-6, layout: modules(255, 513, 20, 7, 0), models: []model{
		{"Pilatus4_260k", 530, 513, ""}, {"Pilatus4_260kw", 255, 1033, ""}, {"Pilatus4_1M", 1080, 1033, ""},
		{"Pilatus4_2M", 1630, 1553, ""}, {"Pilatus4_4M", 2180, 2073, ""},
	}},
	{pixel: 150e-6, layout: modules(255, 513, 20, 7, 1), models: []model{
		{"Pilatus4_CdTe_260k", 530, 513, "Pilatus4 260k CdTe"}, {"Pilatus4_CdTe_260kw", 255, 1033, "Pilatus4 260kw CdTe"},
		{"Pilatus4_CdTe_1M", 1080, 1033, "Pilatus4 1M CdTe"}, {"Pilatus4_CdTe_2M", 1630, 1553, "Pilatus4 2M CdTe"},
		{"Pilatus4_CdTe_4M", 2180, 2073, "Pilatus4 4M CdTe"},
	}},
	{pixel: 75e-6, layout: modules(514, 1030, 37, 10, 0), models: []model{
		{"Eiger500k", 514, 1030, ""}, {"Eiger1M", 1065, 1030, ""}, {"Eiger4M", 2167, 2070, ""},
		{"Eiger9M", 3269, 3110, ""}, {"Eiger16M", 4371, 4150, ""},
	}},
	{pixel: 75e-6, layout: modules(512, 1028, 38, 12, 0), models: []model{
		{"Eiger2_250k", 512, 512, ""}, {"Eiger2_500k", 512, 1028, ""}, {"Eiger2_1M", 1062, 1028, ""},
		{"Eiger2_1MW", 512, 2068, ""}, {"Eiger2_2MW", 512, 4148, ""}, {"Eiger2_4M", 2162, 2068, ""},
		{"Eiger2_9M", 3262, 3108, ""}, {"Eiger2_16M", 4362, 4148, ""},
	}},
	{pixel: 75e-6, layout: modules(512, 1028, 38, 12, 2), models: []model{
		{"Eiger2CdTe_500k", 512, 1028, ""}, {"Eiger2CdTe_1M", 1062, 1028, ""}, {"Eiger2CdTe_1MW", 512, 2068, ""},
		{"Eiger2CdTe_2MW", 512, 4148, ""}, {"Eiger2CdTe_4M", 2162, 2068, ""}, {"Eiger2CdTe_9M", 3262, 3108, ""},
		{"Eiger2CdTe_16M", 4362, 4148, ""},
	}},
	{pixel: 75e-6, layout: modules(514, 1030, 36, 8, 0), models: []model{
		{"Jungfrau1M", 1064, 1030, ""}, {"Jungfrau4M", 2164, 2068, ""},
	}},
	{pixel: 55e-6, layout: modules(256, 256, 4, 4, 0), models: []model{
		{"Maxipix", 256, 256, "Maxipix 1x1"}, {"Maxipix2x2", 516, 516, ""}, {"Maxipix5x1", 256, 1296, ""},
		{"Lambda60k", 256, 256, ""}, {"Lambda250k", 516, 516, ""}, {"Lambda750k", 516, 1556, ""},
		{"Lambda2M", 1556, 1556, ""}, {"Lambda7M5", 2596, 2596, "Lambda 7.5M"}, {"Lambda10M", 2596, 4676, ""},
	}},
	{pixel: 55e-6, models: []model{{"Lambda9M", 3868, 3227, ""}}},
	{pixel: 150e-6, models: []model{
		{"HF_130K", 256, 512, ""}, {"HF_262k", 512, 512, ""}, {"HF_1M", 1024, 1024, ""},
		{"HF_2M", 1536, 1536, "HF-2.4M"}, {"HF_4M", 2048, 2048, ""}, {"HF_9M", 3072, 3072, "HF-9.4M"},
	}},

	{pixel: 200e-6, binning: 2, models: []model{{"Perkin", 4096, 4096, "Perkin detector,Perkin Elmer"}}},
	{pixel: 308e-6, binning: 2, models: []model{{"Pixium", 1910, 2480, "Pixium 4700,Pixium 4700 detector,Thales Electronics"}}},
	{pixel: 75e-6, models: []model{{"Dexela2923", 3888, 3072, ""}}},
	{pixel: 139e-6, models: []model{{"Mar555", 3072, 2560, ""}}},
	{pixel: 100e-6, layout: layout{disc: true}, plate: true, models: []model{{"Mar345", 3450, 3450, "Mar3450"}}},

	{pixel: 51e-6, models: []model{{"ADSC_Q315", 6144, 6144, "Quantum 315"}, {"ADSC_Q210", 4096, 4096, "Quantum 210"}}},
	{pixel: 120e-6, models: []model{{"Apex2", 1024, 1024, "ApexII,Bruker"}}},
	{pixel: 3.75e-6, models: []model{{"Basler", 966, 1296, "aca1300"}}},
	{pixel: 15e-6, models: []model{{"Fairchild", 4096, 4096, "Condor,Fairchild Condor 486:90"}}},
	{pixel: 50e-6, models: []model{{"FReLoN", 2048, 2048, ""}}},
	{pixel: 60e-6, models: []model{{"Titan", 2048, 2048, "Titan 2k x 2k,OXD Titan,Agilent Titan"}}},

	{pixel: 64e-6, binning: 2, layout: layout{disc: true}, models: []model{{"Rayonix133", 4096, 4096, "MAR 133"}}},
	{pixel: 39.5e-6, layout: layout{disc: true}, models: []model{{"RayonixSx165", 4096, 4096, "MAR 165"}}},
	{pixel: 48e-6, models: []model{{"RayonixSx200", 4096, 4096, ""}}},
	{pixel: 15.625e-6, models: []model{{"RayonixSx30hs", 1920, 1920, ""}}},
	{pixel: 44.2708e-6, models: []model{
		{"RayonixLx170", 1920, 3840, "Rayonix LX170-HS"}, {"RayonixMx170", 3840, 3840, "Rayonix MX170-HS"},
		{"RayonixLx255", 1920, 5760, "Rayonix LX255-HS,Rayonix LX225-HS"}, {"RayonixSx85hs", 1920, 1920, ""},
		{"RayonixMx425hs", 9600, 9600, ""},
	}},
	{pixel: 73.242e-6, binning: 2, models: []model{{"RayonixMx225", 6144, 6144, "MAR 225"}, {"RayonixMx300", 8192, 8192, "MAR 300"}}},
	{pixel: 78.125e-6, binning: 2, models: []model{{"RayonixMx225hs", 5760, 5760, ""}, {"RayonixMx300hs", 7680, 7680, ""}}},
	{pixel: 79.346e-6, binning: 2, models: []model{{"RayonixMx325", 8192, 8192, ""}}},
	{pixel: 88.5417e-6, binning: 2, models: []model{{"RayonixMx340hs", 7680, 7680, ""}}},
}

// plainName drops what differs between spellings of a name: letter case, spaces and punctuation.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func lookUp(name string) (family, model, error) {
	plain := plainName(name)
	matches := func(other string) bool { return other != "" && plainName(other) == plain }
	for _, f := range catalogue {
		for _, m := range f.models {
			if matches(m.name) || slices.ContainsFunc(strings.Split(m.aliases, ","), matches) {
				return f, m, nil
			}
		}
	}
	return family{}, model{}, fmt.Errorf("the detector %q is unknown: if its pixels form a regular grid, call it %q and give their size; "+
		"otherwise save it from pyFAI as a NeXus file, with detector.save(), and name that file", name, genericName)
}

// Named is the detector with one of pyFAI's names or aliases, such as "Eiger2 4M", at its usual binning.
func Named(name string) (Detector, error) {
	return namedDetector(name, detectorConfig{})
}

// namedDetector applies a PONI file's settings to a model. As in pyFAI, larger pixels mean binning.
func namedDetector(name string, config detectorConfig) (Detector, error) {
	f, m, err := lookUp(name)
	if err != nil {
		return Detector{}, err
	}
	d := Detector{Name: m.name, Orientation: AsStored, layout: f.layout}
	if config.ModuleSize != nil {
		d.layout.module = *config.ModuleSize
	}
	unbinned := f.pixel / float64(max(f.binning, 1))
	pixel, shape := [2]float64{config.Pixel1, config.Pixel2}, [2]int{m.height, m.width}
	for axis := range 2 {
		if pixel[axis] == 0 {
			pixel[axis] = f.pixel
		}
		ratio := pixel[axis] / unbinned
		if f.plate {
			shape[axis], ratio = int(math.Round(float64(shape[axis])/ratio)), 1
		}
		if config.MaxShape != nil {
			shape[axis] = config.MaxShape[axis]
		}
		d.binning[axis] = max(int(math.Round(min(ratio, maxSide))), 1)
		if config.Binning != nil {
			pixel[axis] *= float64(config.Binning[axis]) / float64(d.binning[axis])
			d.binning[axis] = config.Binning[axis]
		}
		shape[axis] = max(shape[axis]/d.binning[axis], 1)
	}
	d.Pixel1, d.Pixel2, d.Height, d.Width = pixel[0], pixel[1], shape[0], shape[1]
	return d, nil
}
