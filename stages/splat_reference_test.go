package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"jobrunner/internal/psf"
)

// glow is an event of a PSFEVENTS1 file.
type glow struct {
	x, y         float64
	colour       [3]float64
	flux, radius float64
}

// The tests' profile leaves 1% of its flux beyond 5.46 pixels, so its table is small.
const (
	glowFWHM, glowBeta, glowTail = 2.7, 4.5, 0.01
	glowReach                    = 7
)

var glowTable = sync.OnceValue(func() []float32 { return psf.NewMoffat(glowFWHM, glowBeta).Table(glowReach) })

// glows writes the input, for an image of the lab's size.
func (l *lab) glows(events []glow) {
	text := fmt.Appendf(nil, "PSFEVENTS1 %d %d %d %v %v %v\n", width, height, len(events), glowFWHM, glowBeta, glowTail)
	for _, e := range events {
		text = fmt.Appendln(text, e.x, e.y, e.colour[0], e.colour[1], e.colour[2], e.flux, e.radius)
	}
	l.inputs = "glows.txt"
	l.file(l.inputs, text)
}

// randomGlows lie in a square of this side.
func randomGlows(n int, left, top, side, radius float64) (events []glow) {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	for range n {
		events = append(events, glow{
			left + side*r.Float64(), top + side*r.Float64(), [3]float64{r.Float64(), r.Float64(), r.Float64()}, r.ExpFloat64(), radius * r.Float64(),
		})
	}
	return events
}

// serialSplat adds one event after another. Of the stage's code it shares only the table, which has tests of its own.
func serialSplat(events []glow) (image [3][height * width]float64, contributions int) {
	for _, e := range events {
		x, y := math.Floor(e.x), math.Floor(e.y)
		fx, fy, s := e.x-x, e.y-y, math.Ceil(e.radius)
		for dy := max(-s, -y); dy <= min(s, height-1-y); dy++ {
			g := e.radius*e.radius - (dy+0.5-fy)*(dy+0.5-fy)
			if g < 0 {
				continue
			}
			for dx := max(math.Ceil(fx-0.5-math.Sqrt(g)), -s, -x); dx <= min(math.Floor(fx-0.5+math.Sqrt(g)), s, width-1-x); dx++ {
				weight := blendedWeight
				if e.radius > glowReach {
					weight = directWeight
				}
				w := weight(dx, dy, fx, fy)
				for c := range image {
					image[c][int((y+dy)*width+x+dx)] += w * e.colour[c] * e.flux
				}
				contributions++
			}
		}
	}
	return image, contributions
}

func blendedWeight(dx, dy, fx, fy float64) float64 {
	const side = 2*glowReach + 1
	entry := func(i, j float64) float64 {
		return float64(glowTable()[int(((j*33+i)*side+dy+glowReach)*side+dx+glowReach)])
	}
	i, j := min(math.Floor(32*fx), 31), min(math.Floor(32*fy), 31)
	u, v := 32*fx-i, 32*fy-j
	return (1-v)*((1-u)*entry(i, j)+u*entry(i+1, j)) + v*((1-u)*entry(i, j+1)+u*entry(i+1, j+1))
}

// directWeight is the 4 × 4 Gauss-Legendre rule.
func directWeight(dx, dy, fx, fy float64) (sum float64) {
	inner, outer := math.Sqrt(3./7-2./7*math.Sqrt(1.2))/2, math.Sqrt(3./7+2./7*math.Sqrt(1.2))/2
	heavy, light := (18+math.Sqrt(30))/72, (18-math.Sqrt(30))/72
	points, weights := []float64{-outer, -inner, inner, outer}, []float64{light, heavy, heavy, light}
	alphaSquared := glowFWHM * glowFWHM / 4 / (math.Pow(2, 1/glowBeta) - 1)
	for k := range 16 {
		u, v := dx+0.5-fx+points[k%4], dy+0.5-fy+points[k/4]
		sum += weights[k%4] * weights[k/4] * math.Pow(1+(u*u+v*v)/alphaSquared, -glowBeta)
	}
	return sum * (glowBeta - 1) / (math.Pi * alphaSquared)
}
