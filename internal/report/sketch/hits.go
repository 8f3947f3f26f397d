package sketch

import (
	"math"
	"slices"
)

const hitSide = 128

// hits counts hits over the detector, in squares that grow to hold the farthest, and from frame to frame.
type hits struct {
	x, y     int // columns
	perFrame *profile

	counts        []float64
	square        int
	width, height int
}

func newHits(c columns, along position) *hits {
	along.width = absent
	return &hits{x: c.number("x"), y: c.number("y"), perFrame: newProfile(along), counts: make([]float64, hitSide*hitSide), square: 1}
}

func (v *hits) add(b *batch) {
	v.perFrame.add(v.perFrame.along.of(b), slices.Repeat([]float64{1}, b.rows))
	xs, ys := b.numbers(v.x), b.numbers(v.y)
	for i := range b.rows {
		if onDetector := min(xs[i], ys[i]) >= 0 && max(xs[i], ys[i]) < math.MaxInt32; !onDetector {
			continue
		}
		x, y := int(xs[i]), int(ys[i])
		v.width, v.height = max(v.width, x+1), max(v.height, y+1)
		for max(x, y) >= hitSide*v.square {
			v.grow()
		}
		v.counts[y/v.square*hitSide+x/v.square]++
	}
}

func (v *hits) grow() {
	v.square *= 2
	for i, count := range v.counts {
		v.counts[i] = 0
		v.counts[i/hitSide/2*hitSide+i%hitSide/2] += count
	}
}

func (v *hits) plots() []plot {
	p := plot{kind: picture, title: "Hits", value: "hits", totals: true}
	p.x, p.y = countingAxis("x (pixel)", v.width, v.square), countingAxis("y (pixel)", v.height, v.square)
	for y := range p.y.cells() {
		p.values = append(p.values, v.counts[y*hitSide:][:p.x.cells()]...)
	}
	return []plot{v.perFrame.plot("Hits per frame", "hits"), p}
}
