package binning

import "slices"

// OfRegions makes a matrix with a bin for each region, in which every weight and normalisation is 1.
// Regions may overlap: within appends, each once, the numbers of those that hold a pixel.
func OfRegions(height, width, regions int, within func(numbers []uint32, y, x int) []uint32) *Matrix {
	var s sorter
	var shares []share
	var numbers []uint32
	for top := 0; top < height; top += PatchHeight {
		for left := 0; left < width; left += PatchWidth {
			shares = shares[:0]
			for pixel := range patchPixels {
				y, x := top+pixel/PatchWidth, left+pixel%PatchWidth
				if y >= height || x >= width {
					continue
				}
				numbers = within(numbers[:0], y, x)
				for _, number := range numbers {
					shares = append(shares, share{radial: number, entry: WeightOne<<8 | uint32(pixel)})
				}
			}
			s.addPatch(shares, uint32(regions))
		}
	}
	m := &Matrix{Height: height, Width: width, Radial: make([]float64, regions)}
	m.Norm = slices.Repeat([]float32{1}, len(s.patchLengths)*patchPixels)
	m.join([]runs{s.runs})
	m.TotalRuns(1)
	return m
}
