package centre

import (
	"math"
	"math/rand/v2"
)

// An Eiger 1M, 100 mm behind water, at 1 Å.
const (
	height, width   = 1065, 1030
	pixel, distance = 75e-6, 0.1
	polarization    = 0.99
	ringRadius      = 430
	length          = distance / pixel
)

var middle = vector{521.3, 540.8}

// scene is an exposure, with what may spoil it.
type scene struct {
	beam    vector
	counts  float64 // on the ring, averaged around it
	shading float64 // the share that is lost on one side
	crowded bool    // there are 1600 Bragg spots, not 400
	bare    bool    // the beam stop and its arm are not masked
}

// water is the profile, by pixels from the beam.
var water = func() (profile [2 * width]float64) {
	for r := range profile {
		q := 4 * math.Pi * math.Sin(math.Atan(float64(r)/length)/2)
		first, second := (q-1.95)/0.3, (q-2.9)/0.4
		profile[r] = 0.2 + 0.15*math.Exp(-q) + 0.75*math.Exp(-first*first/2) + 0.3*math.Exp(-second*second/2)
	}
	return profile
}()

// scatter is what reaches a place u columns and v rows from the beam.
func scatter(u, v float64) float64 {
	rr := u*u + v*v
	r := math.Sqrt(rr)
	below := int(r)
	return (water[below] + (r-float64(below))*(water[below+1]-water[below])) * (1 - (rr+polarization*(u*u-v*v))/(2*(rr+length*length)))
}

func (s scene) fromBeam(i int) (u, v float64) {
	return float64(i%width) - s.beam[0], float64(i/width) - s.beam[1]
}

func behindStop(u, v float64) bool { return u*u+v*v < 45*45 || u < 0 && math.Abs(v-u/4) < 14 }

// means is each pixel's expected count without Bragg spots, or NaN where it is masked.
func (s scene) means() []float64 {
	means, scale := make([]float64, height*width), s.counts/scatter(ringRadius/math.Sqrt2, ringRadius/math.Sqrt2)
	for i := range means {
		u, v := s.fromBeam(i)
		means[i] = scale * scatter(u, v) * (1 - s.shading*(1+u/math.Sqrt(u*u+v*v))/2)
		switch hidden, gap := behindStop(u, v), i/width >= 514 && i/width < 551; {
		case gap || hidden && !s.bare:
			means[i] = math.NaN()
		case hidden:
			means[i] /= 50
		}
	}
	return means
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func expose(means []float64, random *rand.Rand) []float64 {
	image := make([]float64, len(means))
	for i, mean := range means {
		image[i] = poisson(mean, random)
	}
	return image
}

func (s scene) withSpots(image []float64, random *rand.Rand) []float64 {
	spots := 400
	if s.crowded {
		spots = 1600
	}
	for range spots {
		x, y, peak := 3+random.IntN(width-6), 3+random.IntN(height-6), 30*s.counts*random.ExpFloat64()
		for k := range 49 {
			dx, dy := k%7-3, k/7-3
			image[(y+dy)*width+x+dx] += poisson(peak*math.Exp(-float64(dx*dx+dy*dy)/2), random)
		}
	}
	return image
}

// poisson is exact: it counts arrivals or, from 10 up, uses Hörmann's transformed rejection.
func poisson(mean float64, random *rand.Rand) (count float64) {
	if math.IsNaN(mean) {
		return mean
	}
	if mean < 10 {
		for wait := random.ExpFloat64(); wait < mean; wait += random.ExpFloat64() {
			count++
		}
		return count
	}
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := 0.02483*b - 0.059
	for {
		u, v := random.Float64()-0.5, random.Float64()
		rim := 0.5 - math.Abs(u)
		if count = math.Floor((2*a/rim+b)*u + mean + 0.43); rim >= 0.07 && v <= 0.9277-3.6224/(b-2) {
			return count
		}
		logFactorial, _ := math.Lgamma(count + 1)
		if count >= 0 && math.Log(v*(1.1239+1.1328/(b-3.4))/(a/(rim*rim)+b)) <= count*math.Log(mean)-mean-logFactorial {
			return count
		}
	}
}
