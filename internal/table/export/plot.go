package export

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strconv"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"jobrunner/internal/dtype"
	"jobrunner/internal/portable"
	"jobrunner/internal/table/rows"
)

// Colours of a plot, as positions in its palette.
const (
	paper = iota
	ruling
	ink
	trace
)

var (
	plotPalette = color.Palette{paper: color.White, ruling: color.Gray{Y: 0xe0}, ink: color.Black, trace: color.RGBA{R: 0xc0, G: 0x30, B: 0x20, A: 0xff}}
	plotBounds  = image.Rect(0, 0, 960, 540)
	plotArea    = image.Rect(90, 30, 920, 490)
)

// scale maps values to a length in pixels.
type scale struct {
	low, high   float64
	logarithmic bool
}

func newScale(values list, mayBeLogarithmic bool) scale {
	low, high := values.extremes()
	if low > high {
		low, high = 0, 0
	}
	if low == high {
		low, high = low-1, high+1
	}
	return scale{low, high, mayBeLogarithmic && low > 0 && high > 100*low}
}

func (s scale) pixel(v float64, length int) int {
	f := fraction(v, s.low, s.high)
	if s.logarithmic {
		f = fraction(portable.Log(v), portable.Log(s.low), portable.Log(s.high))
	}
	return int(math.Round(f * float64(length-1)))
}

// ticks are round values within the scale: powers of ten, or multiples of 1, 2 or 5 times one.
func (s scale) ticks() []float64 {
	const most = 10
	var ticks []float64
	for exponent := -40; exponent <= 40; exponent++ {
		power := math.Pow10(exponent)
		if s.logarithmic {
			if power >= s.low && power <= s.high {
				ticks = append(ticks, power)
			}
			continue
		}
		for _, step := range []float64{power, float64(2 * power), float64(5 * power)} {
			if (s.high-s.low)/step > most {
				continue
			}
			first := math.Ceil(s.low / step)
			for i := 0.0; i <= most && float64((first+i)*step) <= s.high; i++ {
				ticks = append(ticks, float64((first+i)*step))
			}
			return ticks
		}
	}
	return ticks
}

type plot struct {
	*image.Paletted
	x, y scale
}

// plotCurve draws a row's signal against its axis, or against the index if it has none. NaN leaves a gap.
func plotCurve(b *rows.Batch, row int, axes []int, signal int) image.Image {
	y := newList(b, signal, row)
	x, title := indexList(y.count), "index"
	if len(axes) > 0 {
		x, title = newList(b, axes[0], row), b.Columns[axes[0]].Label()
	}
	p := plot{image.NewPaletted(plotBounds, plotPalette), newScale(x, false), newScale(y, true)}
	p.rule()
	p.text(title, (plotArea.Min.X+plotArea.Max.X)/2, plotArea.Max.Y+38, 1)
	p.text(b.Columns[signal].Label(), plotArea.Min.X, plotArea.Min.Y-10, 0)
	var last image.Point
	joined := false
	for i := range y.count {
		if !isFinite(x.at(i)) || !isFinite(y.at(i)) {
			joined = false
			continue
		}
		next := p.point(x.at(i), y.at(i))
		if !joined {
			last = next
		}
		p.line(last, next)
		last, joined = next, true
	}
	return p.Paletted
}

func indexList(count int) list {
	indexes := make([]int32, count)
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return list{dtype.Bytes(indexes), dtype.Int32, count}
}

func (p plot) point(x, y float64) image.Point {
	return image.Pt(plotArea.Min.X+p.x.pixel(x, plotArea.Dx()), plotArea.Max.Y-1-p.y.pixel(y, plotArea.Dy()))
}

// rule draws the frame, and a labelled line at each tick.
func (p plot) rule() {
	p.fill(plotArea.Inset(-1), ink)
	p.fill(plotArea, paper)
	for _, tick := range p.x.ticks() {
		x := p.point(tick, p.y.low).X
		p.fill(image.Rect(x, plotArea.Min.Y, x+1, plotArea.Max.Y), ruling)
		p.text(strconv.FormatFloat(tick, 'g', 6, 64), x, plotArea.Max.Y+18, 1)
	}
	for _, tick := range p.y.ticks() {
		y := p.point(p.x.low, tick).Y
		p.fill(image.Rect(plotArea.Min.X, y, plotArea.Max.X, y+1), ruling)
		p.text(strconv.FormatFloat(tick, 'g', 6, 64), plotArea.Min.X-6, y+4, 2)
	}
}

func (p plot) fill(area image.Rectangle, colour int) {
	draw.Draw(p.Paletted, area, image.NewUniform(plotPalette[colour]), image.Point{}, draw.Src)
}

func (p plot) line(from, to image.Point) {
	delta := to.Sub(from)
	steps := max(delta.X, -delta.X, delta.Y, -delta.Y, 1)
	for i := range steps + 1 {
		at := from.Add(delta.Mul(i).Div(steps))
		p.SetColorIndex(at.X, at.Y, trace)
	}
}

// text writes on baseline y, with none, one or both of its halves to the left of x.
func (p plot) text(text string, x, y, halvesLeft int) {
	pen := font.Drawer{Dst: p.Paletted, Src: image.NewUniform(plotPalette[ink]), Face: basicfont.Face7x13}
	pen.Dot = fixed.P(x-pen.MeasureString(text).Round()*halvesLeft/2, y)
	pen.DrawString(text)
}
