package operand

import "jobrunner/internal/device"

// The band of scattering angles in which a beam centre is sought is cut into cells, numbered ring by ring.
const (
	Rings   = 64
	Sectors = 36
	Cells   = Rings * Sectors
)

// The sizes of a Cell, of its bounds and of its level.
const (
	CellBytes  = 40
	BoxBytes   = 16
	LevelBytes = 16
)

// Cell is the sums over a cell's pixels. Slope is the mean of how the scattering angle
// changes as the centre moves by a column and by a row.
type Cell struct {
	Count, Sum, Squares float64
	Slope               [2]float64
}

// Layout places pixels in the laboratory, where the sample is the origin and the beam runs along z.
type Layout struct {
	// A pixel is at Origin + x·Across + y·Down or, if there are Places (3 float32 each), at Origin + its place.
	Origin, Across, Down [3]float64
	Places               device.Buffer
	// Normal is the unit vector from the sample to the nearest point of the detector, and Tilt its distance from the beam.
	Normal [3]float64
	Tilt   float64
}

// Polar is one summed frame, seen from a trial centre.
type Polar struct {
	// Sum is whole and float64. Each pixel is scaled by Frames over its Count (float64), the frames in which it was valid.
	Sum    Frames
	Count  device.Buffer
	Frames float64

	Layout Layout
	// Edges holds falling cosines, as float64: Rings+1 of the scattering angle, then Sectors/2+1 of the azimuth.
	Edges        device.Buffer
	Polarization float64
	// Rounds of clipping find each cell's mean, and its margin of 3 standard deviations and one Photon. A pixel is in a spot
	// if, of the 3 × 3 around it, one passes its margin and all together pass their means by 3 margins.
	Rounds int64
	Photon float64

	// These are scratch: a float64 and a uint16 for each pixel, and for each cell its bounds (on a GPU) and its level.
	Values, Numbers, Boxes, Levels device.Buffer
}
