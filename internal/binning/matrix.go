// Package binning works out once which share of each pixel falls in which bin, as a sparse matrix
// that the kernels then apply to every frame.
package binning

import "jobrunner/internal/parallel"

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
	// RunTotals has a value for each run.
	RunTotals []RunTotal
}

// RunTotal is a run's sums of weight × norm and of weight, which hold for every frame in which all its pixels are valid.
type RunTotal struct{ Norm, Count float64 }

// TotalRuns fills RunTotals. It adds in the kernels' order, and as its products are exact, it gives their bits.
func (m *Matrix) TotalRuns(threads int) {
	m.RunTotals = make([]RunTotal, len(m.RunEntries)-1)
	patches, shares := int64(len(m.PatchRuns)-1), int64(threads)
	parallel.Each(shares, func(i int64) {
		for patch := patches * i / shares; patch < patches*(i+1)/shares; patch++ {
			m.totalPatch(patch)
		}
	})
}

func (m *Matrix) totalPatch(patch int64) {
	norms := (*[patchPixels]float32)(m.Norm[patch*patchPixels:])
	for run := m.PatchRuns[patch]; run < m.PatchRuns[patch+1]; run++ {
		var norm, count float64
		for _, entry := range m.Entries[m.RunEntries[run]:m.RunEntries[run+1]] {
			weight := float64(entry >> 8)
			norm, count = norm+float64(weight*float64(norms[uint8(entry)])), count+weight
		}
		m.RunTotals[run] = RunTotal{norm / WeightOne, count / WeightOne}
	}
}

// Bins is the number of bins over both axes.
func (m *Matrix) Bins() int {
	return len(m.Radial) * max(len(m.Azimuth), 1)
}

// ListRunsByBin gives the runs of bin b, in patch order, as runsByBin[binRuns[b]:binRuns[b+1]], and the most pixels in any bin.
func (m *Matrix) ListRunsByBin() (binRuns, runsByBin []uint32, mostPixels int64) {
	binRuns, runsByBin = make([]uint32, m.Bins()+2), make([]uint32, len(m.RunBin))
	pixels := make([]int64, m.Bins())
	for run, bin := range m.RunBin {
		binRuns[bin+2]++
		pixels[bin] += int64(m.RunEntries[run+1] - m.RunEntries[run])
		mostPixels = max(mostPixels, pixels[bin])
	}
	for i := 2; i < len(binRuns); i++ {
		binRuns[i] += binRuns[i-1]
	}
	for run, bin := range m.RunBin {
		runsByBin[binRuns[bin+1]] = uint32(run)
		binRuns[bin+1]++
	}
	return binRuns[:m.Bins()+1], runsByBin, mostPixels
}

// RunsBefore is the number of runs in the patches that start above a row.
func (m *Matrix) RunsBefore(row int) int64 {
	across := (m.Width + PatchWidth - 1) / PatchWidth
	return int64(m.PatchRuns[(min(row, m.Height)+PatchHeight-1)/PatchHeight*across])
}
