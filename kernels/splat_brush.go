package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
)

// sheet is a rectangle of the canvas that the CPU sums in, with a plane for each channel.
type sheet struct {
	pixels                   []float64
	left, top, width, height int64
}

// brush adds spots to a sheet.
type brush struct {
	stroke
	sheet  sheet
	canvas *operand.Canvas
	table  []float32
	fast   bool
}

// stroke is what all rows of a spot have in common. Its distances count elements.
type stroke struct {
	shares           [4]float64 // of the squares around the spot's phase
	amplitudes       [operand.MaxChannels]float64
	channels, plane  int64
	nextInX, nextInY int64 // from a square to that of the next phase
}

func newBrush(q device.Queue, canvas *operand.Canvas, on sheet) brush {
	square := (2*canvas.Reach + 1) * (2*canvas.Reach + 1)
	return brush{
		stroke{channels: canvas.Channels, plane: on.width * on.height, nextInX: square, nextInY: (psf.Phases + 1) * square},
		on, canvas, float32s(canvas.Table), mayVectorize(q),
	}
}

// paint takes only the rows whose number leaves this remainder, so that threads can share a sheet.
func (b *brush) paint(spot *operand.Spot, remainder, divisor int64) {
	f, on := footprintOf(b.canvas, spot), &b.sheet
	i, j := min(int64(f.FX*psf.Phases), psf.Phases-1), min(int64(f.FY*psf.Phases), psf.Phases-1)
	u, v := float64(f.FX*psf.Phases)-float64(i), float64(f.FY*psf.Phases)-float64(j)
	b.shares, b.amplitudes = [4]float64{(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}, spot.Amplitudes
	reach := b.canvas.Reach
	for y := firstRow(max(f.Top, on.top), remainder, divisor); y <= min(f.Bottom, on.top+on.height-1); y += divisor {
		first, last := f.Row(y)
		if first, last = max(first, on.left), min(last, on.left+on.width-1); first > last {
			continue
		}
		pixels := on.pixels[(y-on.top)*on.width+first-on.left:]
		entries := b.table[j*b.nextInY+i*b.nextInX+(y-f.Y+reach)*(2*reach+1)+first-f.X+reach:]
		if n := last - first + 1; !b.fast || !b.addVectorized(pixels, entries, n) {
			b.add(pixels, entries, n)
		}
	}
}

func firstRow(top, remainder, divisor int64) int64 {
	return top + (divisor+remainder-top%divisor)%divisor
}

func (s *stroke) add(pixels []float64, entries []float32, n int64) {
	for x := range n {
		weight := float64(s.shares[0] * float64(entries[x]))
		for k, at := range [...]int64{s.nextInX, s.nextInY, s.nextInX + s.nextInY} {
			weight = math.FMA(s.shares[k+1], float64(entries[at+x]), weight)
		}
		for c := range s.channels {
			pixels[c*s.plane+x] = math.FMA(weight, s.amplitudes[c], pixels[c*s.plane+x])
		}
	}
}
