package geometry

import "fmt"

// genericName is pyFAI's name for a detector known only by its pixel size.
const genericName = "Detector"

// Orientation says which corner of a frame is the detector's origin, by pyFAI's numbers.
type Orientation int

// The four orientations. The zero value means AsStored.
const (
	BothReversed    Orientation = 1
	RowsReversed    Orientation = 2
	AsStored        Orientation = 3
	ColumnsReversed Orientation = 4
)

func (o Orientation) reversesRows() bool    { return o == BothReversed || o == RowsReversed }
func (o Orientation) reversesColumns() bool { return o == BothReversed || o == ColumnsReversed }

// Detector describes the pixels. Get one from Generic, Named or ReadDetector.
type Detector struct {
	Name string
	// File is the NeXus file that it was read from, if any.
	File string
	// Pixel1 and Pixel2 are a pixel's height and width, after binning.
	Pixel1, Pixel2 float64
	// Height and Width are the shape of its frames, or 0 if any shape will do.
	Height, Width int
	Orientation   Orientation

	layout layout
	// binning is along rows and columns, and is 0 where there is no layout.
	binning [2]int
	pixels  *pixelMap
}

// layout says which unbinned pixels are blind.
type layout struct {
	// module and gap are along rows and columns.
	module, gap [2]int
	// seam is the number of columns in the middle of each module, where two sensors meet.
	seam int
	// disc is set if only the inscribed circle is sensitive.
	disc bool
}

// pixelMap is what a NeXus file says about single pixels.
type pixelMap struct {
	// corners has 4 corners × (depth, axis 1, axis 2) per pixel, or is nil for a regular grid.
	corners []float32
	// curved is set if pixels leave the detector's plane.
	curved bool
	mask   []uint8
	key    Key
}

// Generic is a flat detector without gaps that takes the shape of the frames.
func Generic(pixel1, pixel2 float64) Detector {
	return Detector{Name: genericName, Pixel1: pixel1, Pixel2: pixel2, Orientation: AsStored}
}

func (d Detector) validate() error {
	if !(d.Pixel1 > 0 && d.Pixel1 < 1 && d.Pixel2 > 0 && d.Pixel2 < 1) {
		return fmt.Errorf("the pixel size is %g × %g m: give it in metres, as in 75e-6", d.Pixel1, d.Pixel2)
	}
	if d.Orientation < 0 || d.Orientation > ColumnsReversed {
		return fmt.Errorf("the orientation is %d: it must be 1, 2, 3 or 4", d.Orientation)
	}
	return nil
}

// checkShape refuses frames that are not this detector's.
func (d Detector) checkShape(height, width int) error {
	if d.Height == 0 && d.Width == 0 || d.Height == height && d.Width == width {
		return nil
	}
	remedy := "use the calibration made for these frames"
	if d.Height == width && d.Width == height {
		remedy = "one is the transpose of the other; " + remedy
	}
	return fmt.Errorf("the frames are %d × %d pixels (rows × columns) but the geometry's detector, %s, has %d × %d: %s",
		height, width, d.Name, d.Height, d.Width, remedy)
}

// blindLines marks the rows (axis 0) or columns (axis 1) that touch a gap or a seam.
func (d Detector) blindLines(axis, count int) []uint8 {
	blind := make([]uint8, count)
	module, binning := d.layout.module[axis], d.binning[axis]
	if module == 0 {
		return blind
	}
	seamStart := module/2 - d.layout.seam/2
	for line := range count * binning {
		within := line % (module + d.layout.gap[axis])
		if within >= module || axis == 1 && within >= seamStart && within < seamStart+d.layout.seam {
			blind[line/binning] = 1
		}
	}
	return blind
}

// blindPixels is 1 for each pixel that never counts. Orientation does not move them.
func (d Detector) blindPixels(height, width int) []uint8 {
	mask := make([]uint8, height*width)
	if d.pixels != nil {
		copy(mask, d.pixels.mask)
		return mask
	}
	rows, columns := d.blindLines(0, height), d.blindLines(1, width)
	for y, blind := range rows {
		row := mask[y*width:][:width]
		copy(row, columns)
		if blind == 0 && !d.layout.disc {
			continue
		}
		for x := range row {
			// In half pixels, so that all is in integers.
			up, across, radius := 2*(y-height/2)+1, 2*(x-width/2)+1, 2*(height/2)
			if blind != 0 || up*up+across*across > radius*radius {
				row[x] = 1
			}
		}
	}
	return mask
}
