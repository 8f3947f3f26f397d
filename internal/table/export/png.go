package export

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// CheckPNG says why a layout cannot be drawn.
func CheckPNG(l *rows.Layout) error {
	grid, err := rows.NewGrid(l)
	if err == nil && (len(grid.Values) == 0 || grid.Rank() > 2) {
		return errors.New("it draws frames, cakes and curves, and this table has none: use parquet or csv")
	}
	return err
}

// NewPNG starts a folder of pictures.
func NewPNG(out rows.Output, l *rows.Layout) (rows.Encoder, error) {
	grid, err := rows.NewGrid(l)
	signal := grid.Signal(l)
	return newFolder(out, l, ".png", func(to *spool, b *rows.Batch, row int) error {
		shape, err := grid.Shape(b, row)
		if err != nil {
			return err
		}
		var picture image.Image
		switch {
		case len(shape) == 1:
			picture = plotCurve(b, row, grid.Axes, signal)
		case rows.Cells(shape) == 0:
			return fmt.Errorf("row %d has no bins to draw", b.First+int64(row))
		default:
			picture = drawImage(newList(b, signal, row), l.Fields[signal].Unit, shape[0], shape[1])
		}
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(to, picture)
	}), err
}

// drawImage keeps the greys of bytes, and of values whose unit is a fraction of white such as 1/65535. Others are stretched.
func drawImage(values list, unit string, height, width int) image.Image {
	if values.element == dtype.Uint8 {
		return &image.Gray{Pix: values.values, Stride: width, Rect: image.Rect(0, 0, width, height)}
	}
	var white float64
	if _, err := fmt.Sscanf(unit, "1/%g", &white); err == nil {
		return &heatMap{list: values, height: height, width: width, white: white, linear: true}
	}
	return newHeatMap(values, height, width)
}

// heatMap shows each value as one pixel, the first at the top left. Pixels are worked out as they are encoded.
type heatMap struct {
	list
	height, width int
	black, white  float64
	linear        bool
}

const (
	greys      = 255 // the palette's last entry is for what was not measured
	maxSamples = 1 << 16
)

var heatPalette = func() color.Palette {
	palette := make(color.Palette, 0, greys+1)
	for i := range greys {
		palette = append(palette, color.Gray{Y: uint8(i * 255 / (greys - 1))})
	}
	return append(palette, color.RGBA{R: 0x20, G: 0x60, B: 0xd0, A: 0xff})
}()

// newHeatMap spans the 0.5th to 99.5th percentile of a sample, so that a few hot pixels do not black out the rest.
func newHeatMap(values list, height, width int) *heatMap {
	count := min(values.count, maxSamples)
	sample := make([]float64, 0, count)
	for i := range count {
		// A step that is a large prime visits distinct pixels and keeps to no column.
		if v := values.at(int(uint64(i) * 2654435761 % uint64(values.count))); isFinite(v) {
			sample = append(sample, v)
		}
	}
	slices.Sort(sample)
	h := &heatMap{list: values, height: height, width: width}
	if n := len(sample); n > 0 {
		h.black, h.white = sample[n/200], sample[n-1-n/200]
	}
	if h.black == h.white { // a few counts on an even background
		h.black, h.white = values.extremes()
	}
	return h
}

func (h *heatMap) ColorModel() color.Model { return heatPalette }
func (h *heatMap) Bounds() image.Rectangle { return image.Rect(0, 0, h.width, h.height) }
func (h *heatMap) At(x, y int) color.Color { return heatPalette[h.ColorIndexAt(x, y)] }

// ColorIndexAt normally follows the square root of the value, which evens out counting noise.
func (h *heatMap) ColorIndexAt(x, y int) uint8 {
	v := h.at(y*h.width + x)
	if !isFinite(v) {
		return greys
	}
	light := fraction(v, h.black, h.white)
	if !h.linear {
		light = math.Sqrt(light)
	}
	return uint8(math.Round(light * (greys - 1)))
}

// fraction is where v lies between low and high, from 0 to 1.
func fraction(v, low, high float64) float64 {
	if f := (v - low) / (high - low); f > 0 {
		return min(f, 1)
	}
	return 0
}
