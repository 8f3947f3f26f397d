package main

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/raster"
)

// writeSky makes a dim image with one bright disc somewhere in each cell of a grid.
func writeSky(folder string) error {
	const cell, down, across, radius = 48, 5, 6, 5
	layout := raster.Layout{Height: down * cell, Width: across * cell, Type: dtype.Uint8}
	random, pixels := rand.New(rand.NewPCG(13, 0)), make([]byte, layout.Bytes())
	for i := range pixels {
		pixels[i] = byte(10 + i%layout.Width/10 + random.IntN(8))
	}
	for disc := range down * across {
		y, x := disc/across*cell+radius+random.IntN(cell-2*radius), disc%across*cell+radius+random.IntN(cell-2*radius)
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				if inside := radius*radius - dy*dy - dx*dx; inside >= 0 {
					pixels[(y+dy)*layout.Width+x+dx] = byte(150 + disc + 2*inside)
				}
			}
		}
	}
	file := slices.Concat(fits.Preamble(layout), pixels, fits.Padding(layout))
	return cmp.Or(os.MkdirAll(folder, 0o777), os.WriteFile(filepath.Join(folder, "field.fits"), file, 0o666))
}
