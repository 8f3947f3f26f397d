package binning

import (
	"fmt"
	"math"
	"slices"

	"jobrunner/internal/geometry"
)

// Split says how a pixel that reaches several bins is shared among them.
type Split string

const (
	// SplitNone gives all to the bin that holds the pixel's centre.
	SplitNone Split = "none"
	// SplitBBox spreads it evenly over a box about the centre that reaches the farthest corner.
	SplitBBox Split = "bbox"
	// SplitFull spreads it over the quadrilateral of its corners, in radius and azimuth.
	SplitFull Split = "full"
)

// Splits lists them all.
var Splits = []Split{SplitNone, SplitBBox, SplitFull}

// maxBins is for both axes together.
const maxBins = 1 << 24

// Options describe the pixels and the bins.
type Options struct {
	// Height and Width are the shape of the frames.
	Height, Width int
	// Mask, if given, is non-zero for excluded pixels. The detector's gaps are always excluded.
	Mask []uint8
	// Flat, if given, goes into Norm. A pixel whose flat is not positive and finite is excluded.
	Flat []float32

	Unit geometry.Unit
	Bins int
	// Range is that of DefaultRange if nil. Its top is stretched by 1 + 2⁻²³, as in pyFAI.
	// What lies outside it is in no bin.
	Range *[2]float64
	// Log gives the radial bins edges in a constant ratio, and their geometric means as centres.
	Log   bool
	Split Split

	SolidAngle bool
	// Polarization is the factor, from -1 to 1, or nil for no correction.
	Polarization *float64

	// AzimuthBins is 0 for a curve.
	AzimuthBins int
	// AzimuthRange is in degrees, and the whole circle from -180 if nil. [170, -170] means [170, 190].
	// A curve takes the whole of each pixel that touches the sector, as in pyFAI.
	AzimuthRange *[2]float64

	// Threads is all that the process may use if 0. It does not change the result.
	Threads int
	// Memory, unless it is 0, is a budget in bytes. Build gives up a large matrix as soon as it passes that.
	Memory int64 `json:"-"`
}

// checkPixels covers the options that DefaultRange reads.
func (o *Options) checkPixels() error {
	if !slices.Contains(Splits, o.Split) {
		return fmt.Errorf("the splitting %q is unknown: use one of %v", o.Split, Splits)
	}
	if o.Mask != nil && len(o.Mask) != o.Height*o.Width {
		return fmt.Errorf("the mask has %d pixels but the frames are %d × %d", len(o.Mask), o.Height, o.Width)
	}
	return nil
}

// checkBins covers the others.
func (o *Options) checkBins() error {
	switch {
	case o.Flat != nil && len(o.Flat) != o.Height*o.Width:
		return fmt.Errorf("the flat has %d pixels but the frames are %d × %d", len(o.Flat), o.Height, o.Width)
	case o.Bins < 1 || o.AzimuthBins < 0:
		return fmt.Errorf("%d radial and %d azimuthal bins were asked for: the numbers must be positive", o.Bins, o.AzimuthBins)
	case o.Bins > maxBins/max(o.AzimuthBins, 1):
		return fmt.Errorf("%d × %d bins are too many: ask for at most %d in all", o.Bins, max(o.AzimuthBins, 1), maxBins)
	case o.Polarization != nil && !(math.Abs(*o.Polarization) <= 1):
		return fmt.Errorf("the polarization factor is %g: it must be from -1 to 1", *o.Polarization)
	}
	return nil
}
