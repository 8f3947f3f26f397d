// Package binning works out once which share of each pixel falls in which bin, as a sparse matrix
// that the kernels then apply to every frame.
package binning

// The detector is cut into patches, numbered row-major. Those at the right and bottom edges are partial.
const (
	PatchWidth  = 32
	PatchHeight = 8
)

// WeightOne is the weight of a pixel that lies wholly in one bin.
const WeightOne = 1 << 23

// Matrix maps pixels to bins. A run holds the pixels of one patch that reach one bin.
// Device kernels read this layout as it is.
type Matrix struct {
	Height, Width int
	// Radial and Azimuth are the bin centres. Azimuth is in degrees, and nil for a curve.
	Radial, Azimuth []float64
	// PatchRuns has patches+1 values: the runs of patch p are PatchRuns[p]..PatchRuns[p+1], by ascending bin.
	PatchRuns []uint32
	// RunBin is each run's bin: azimuth*len(Radial) + radial.
	RunBin []uint32
	// RunEntries has runs+1 values: the entries of run r are RunEntries[r]..RunEntries[r+1], by ascending pixel.
	RunEntries []uint32
	// Entries are weight<<8 | pixel, with pixel = y*PatchWidth + x within the patch and weight in 1..WeightOne.
	// Excluded pixels have none.
	Entries []uint32
	// Norm has 256 values per patch: solid angle × polarisation × flat.
	Norm []float32
}

// Bins is the number of bins over both axes.
func (m *Matrix) Bins() int {
	return len(m.Radial) * max(len(m.Azimuth), 1)
}
