package flow

import (
	"math"

	"jobrunner/internal/operand"
)

// Pixels is what has still to be applied to stored pixels. Every consumer does so as it loads them.
type Pixels struct {
	Valid operand.Range
	Mask  *Constant // uint8 per pixel; non-zero is excluded
	Dark  *Constant // float32 per pixel, subtracted
	Flat  *Constant // float32 per pixel, divided by
	// Rescaled says that the values are no longer those of one exposure, so that no dark fits them.
	Rescaled bool
	// Quantum is the variance that one count gives a record, where that is not 1.
	Quantum func(record int64) float64
	// Picture, if set, says what was done to the values for the sake of looking at them.
	Picture string
	// Header is the geometry that the file itself states, if it does.
	Header *Header
}

// Header is a detector's place as its files record it. Lengths are in metres, and 0 is unknown.
type Header struct {
	Detector                string
	Distance, Wavelength    float64
	WavelengthChosen        bool // the user named its source, so it replaces a calibration's
	PixelWidth, PixelHeight float64
	BeamX, BeamY            float64 // in pixels, from the corner of the first; NaN is unknown
	TwoTheta                float64 // the detector's swing, in degrees
	// Drift says why these values, which are the first frame's, do not serve for all frames. It may read every
	// frame's header, so it is for the stages that use them. It is nil if there is only one header.
	Drift func() (wavelength, position error)
}

// AllFinite is the rule that only NaN and infinity are invalid.
func AllFinite() operand.Range {
	return operand.Range{Lo: -math.MaxFloat64, Hi: math.MaxFloat64, Blank: math.NaN()}
}

// Loader returns a function that presents blocks of these frames to kernels.
func (d *Desc) Loader(m Memory) func(Block) operand.Frames {
	whole := operand.Frames{
		Type: int64(d.Columns[0].Type), Width: int64(d.Width), Valid: d.Pixels.Valid,
		Mask: m.Constant(d.Pixels.Mask), Dark: m.Constant(d.Pixels.Dark), Flat: m.Constant(d.Pixels.Flat),
	}
	return func(b Block) operand.Frames {
		f := whole
		f.Data, f.Stride, f.N, f.Y0, f.Y1 = b.Columns[0], b.Stride, b.N, int64(b.Y0), int64(b.Y1)
		if len(b.Columns) > 1 {
			f.Variance = b.Columns[1]
		}
		return f
	}
}
