package main

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"

	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/imagefile/tiff"
	"jobrunner/internal/portable"
	"jobrunner/internal/testscan"
)

const polarization = 0.99

// beamline is a detector that faces the beam squarely, behind a round beam stop on an arm.
type beamline struct {
	testscan.Geometry
	model         string // pyFAI's name for the detector, if it has one
	height, width int
	stopRadius    float64 // pixels

	folder     string
	q          []float64 // of each pixel, in 1/nm
	efficiency []float64 // solid angle times polarisation; 0 behind the beam stop
}

// open works out what each pixel sees, and writes the calibration and the mask into folder.
func (b *beamline) open(folder string) (err error) {
	detector := geometry.Generic(b.PixelSize, b.PixelSize)
	if b.model != "" {
		if detector, err = geometry.Named(b.model); err != nil {
			return err
		}
	}
	g, err := geometry.FromBeamCentre(detector, b.Distance, b.BeamX, b.BeamY, b.Wavelength/1e10)
	if err != nil {
		return err
	}
	grid, err := g.Grid(b.height, b.width, geometry.QPerNanometre)
	if err != nil {
		return err
	}
	window := grid.NewWindow()
	window.Move(0, 0, b.height, b.width)
	b.folder, b.q, b.efficiency = folder, grid.Radial(), window.Correction(true, new(polarization))
	poni, err := g.PONI()
	return cmp.Or(err, os.MkdirAll(folder, 0o777), b.write("detector.poni", poni), b.placeStop())
}

func (b *beamline) write(name string, content []byte) error {
	return os.WriteFile(filepath.Join(b.folder, name), content, 0o666)
}

func (b *beamline) placeStop() error {
	mask := make([]byte, b.height*b.width)
	for i := range mask {
		x, y := float64(i%b.width)+0.5-b.BeamX, float64(i/b.width)+0.5-b.BeamY
		if float64(x*x)+float64(y*y) < b.stopRadius*b.stopRadius || x < 0 && math.Abs(y) < b.stopRadius/3 {
			mask[i], b.efficiency[i] = 1, 0
		}
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(append(tiff.Preamble(raster.Layout{Height: b.height, Width: b.width, Type: dtype.Uint8}, "beam stop"), mask...))
	return errors.Join(err, writer.Close(), b.write("beamstop.tif.gz", packed.Bytes()))
}

// scan records photons from a sample whose intensity is in counts per pixel. A few pixels are hot, and flagged as such.
func (b *beamline) scan(name string, s testscan.Scan, intensity func(frame int, q float64) float64) error {
	const noisy, hotCounts, hotEvery = 1 << 4, 5e4, 20011
	random := rand.New(rand.NewPCG(xxh3.HashString(name), 0))
	s.Height, s.Width, s.Geometry = b.height, b.width, &b.Geometry
	s.Mask = make([]uint32, len(b.q))
	for i := hotEvery / 7; i < len(s.Mask); i += hotEvery {
		s.Mask[i] = noisy
	}
	s.Pixels = func(frame int, pixels []float64) {
		for i, q := range b.q {
			if pixels[i] = hotCounts; s.Mask[i] == 0 {
				pixels[i] = poisson(random, float64(intensity(frame, q)*b.efficiency[i]))
			}
		}
	}
	_, err := testscan.Write(b.folder, name, s)
	return err
}

// poisson counts random arrivals, in stretches that are short enough for their probabilities not to underflow.
func poisson(random *rand.Rand, mean float64) (count float64) {
	const stretch = 500
	for ; mean > 0; mean -= stretch {
		limit := portable.Exp(-min(mean, stretch))
		for product := random.Float64(); product > limit; product *= random.Float64() {
			count++
		}
	}
	return count
}
