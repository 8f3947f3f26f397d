package centre

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
)

// An Eiger 1M, 100 mm behind water, at 1 Å. The ring has a radius of 430 pixels.
const (
	height, width   = 1065, 1030
	pixel, distance = 75e-6, 0.1
	polarization    = 0.99
)

var middle = vector{521.3, 540.8}

// scene is an exposure, with what may spoil it.
type scene struct {
	beam    vector
	counts  float64 // on the ring
	shading float64 // the share that is lost on one side
	bare    bool    // the beam stop and its arm are not masked
}

// means is each pixel's expected count without Bragg spots, or NaN where it is masked.
func (s scene) means() []float64 {
	const length = distance / pixel
	profile := make([]float64, 16*2*width) // by sixteenths of a pixel
	for i := range profile {
		q := 4 * math.Pi * math.Sin(math.Atan((float64(i)+0.5)/16/length)/2)
		first, second := (q-1.95)/0.3, (q-2.9)/0.4
		profile[i] = s.counts * (0.2 + 0.15*math.Exp(-q) + 0.75*math.Exp(-first*first/2) + 0.3*math.Exp(-second*second/2))
	}
	means := make([]float64, height*width)
	for i := range means {
		u, v := float64(i%width)-s.beam[0], float64(i/width)-s.beam[1]
		rr := u*u + v*v
		r := math.Sqrt(rr)
		means[i] = profile[int(16*r)] * (1 - (rr+polarization*(u*u-v*v))/(2*(rr+length*length))) * (1 - s.shading*(1+u/r)/2)
		switch hidden := r < 45 || u < 0 && math.Abs(v-u/4) < 14; {
		case hidden && s.bare:
			means[i] /= 50
		case hidden || i/width >= 514 && i/width < 551:
			means[i] = math.NaN()
		}
	}
	return means
}

// expose adds 400 Bragg spots and Poisson noise.
func expose(means []float64, counts float64, seed uint64) []float64 {
	random, image := rand.New(rand.NewPCG(seed, 7)), slices.Clone(means)
	for range 400 {
		x, y, peak := 3+random.IntN(width-6), 3+random.IntN(height-6), 30*counts*random.ExpFloat64()
		for k := range 49 {
			dx, dy := k%7-3, k/7-3
			image[(y+dy)*width+x+dx] += peak * math.Exp(-float64(dx*dx+dy*dy)/2)
		}
	}
	return withNoise(image, random)
}

func withNoise(image []float64, random *rand.Rand) []float64 {
	for i, mean := range image {
		if !(mean < 5) {
			z := random.NormFloat64() // with the first three moments of Poisson's distribution
			image[i] = max(0, math.Round(mean+z*math.Sqrt(mean)+(z*z-1)/6))
			continue
		}
		image[i] = 0
		for wait := random.ExpFloat64(); wait < mean; wait += random.ExpFloat64() {
			image[i]++
		}
	}
	return image
}

// method is the whole search, of which a test may leave out a step.
type method struct {
	model
	rounds       int64
	polarization float64
	distance     float64
}

var whole = method{fullModel, ClipRounds, polarization, distance}

func buffer[T any](values []T) device.Buffer { return device.HostBuffer(dtype.Bytes(values)) }

// search starts at an offset from the beam, and gives the distance at which it ends.
func (m method) search(t *testing.T, image []float64, beam, offset vector) (Result, float64) {
	start := beam.plus(offset, 1)
	g := testenv.Must(geometry.FromBeamCentre(geometry.Generic(pixel, pixel), m.distance, start[0]+0.5, start[1]+0.5, 1e-10))(t)
	grid, band := testenv.Must(g.Grid(height, width, geometry.TwoThetaRadians))(t), testenv.Must(NewBand(1, [2]float64{2.2, 12}))(t)
	queue, cells := testenv.Must(cpu.Open().NewQueue())(t), make([]operand.Cell, operand.Cells)
	polar := operand.Polar{
		Sum:   operand.Frames{Data: buffer(image), Type: int64(dtype.Float64), N: 1, Width: width, Y1: height, Valid: operand.Range{Hi: math.MaxFloat64, Blank: -1}},
		Count: buffer(slices.Repeat([]float64{1}, len(image))), Frames: 1,
		Edges: buffer(band.Edges()), Polarization: m.polarization, Rounds: m.rounds, Photon: 1,
		Values: buffer(make([]float64, len(image))), Numbers: buffer(make([]uint16, len(image))),
	}
	result := testenv.Must(search{m.model, band, func(shift [2]float64) ([]operand.Cell, error) {
		polar.Layout = grid.Layout(shift[0], shift[1])
		kernels.SumCells(queue, polar, buffer(cells))
		return cells, nil
	}}.find())(t)
	return result, offset.plus(result.Shift, 1).length()
}

var tenOff = vector{8, -6}

// The RMS error of 8 images lies from 0.6 to 1.41 times its expectation, in 98 cases of 100.
func TestErrorFallsWithCountsAsSigmaSays(t *testing.T) {
	const images = 8
	for counts, expected := range map[float64]float64{0.2: 1.05, 2: 0.35, 20: 0.11, 200: 0.04} {
		t.Run(fmt.Sprint(counts), func(t *testing.T) {
			t.Parallel()
			means := scene{beam: middle, counts: counts}.means()
			var squares, sigma float64
			var iterations []int
			for seed := range uint64(images) {
				result, miss := whole.search(t, expose(means, counts, seed), middle, tenOff)
				squares, sigma, iterations = squares+miss*miss/images, sigma+result.Sigma/images, append(iterations, result.Iterations)
				if accepted := result.Refusal == ""; accepted != (result.Sigma <= 1) || result.Iterations > 5 {
					t.Errorf("seed %d: %+v", seed, result)
				}
			}
			rms := math.Sqrt(squares)
			if t.Logf("RMS error %.3f, mean sigma %.3f, iterations %v", rms, sigma, iterations); !(sigma < 1.15*expected && rms < 1.41*sigma && rms > 0.6*sigma) {
				t.Errorf("want a sigma of about %g, and an RMS error like it", expected)
			}
			if counts >= 20 && rms > expected {
				t.Errorf("want an RMS error of at most %g", expected)
			}
		})
	}
}

func TestAFarStartFindsTheCentreOrIsRefused(t *testing.T) {
	t.Parallel()
	image := expose(scene{beam: middle, counts: 20}.means(), 20, 1)
	directions := []vector{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	for far, count := range map[float64]int{125: 4, 150: 4, 175: 2, 300: 1} {
		for _, direction := range directions[:count] {
			result, miss := whole.search(t, image, middle, vector{}.plus(direction, far))
			t.Logf("from %g: %.2f off, after %d iterations, sigma %.2f", far, miss, result.Iterations, result.Sigma)
			if found := result.Refusal == ""; found != (miss < 0.3) || !found && far < 300 || far <= 125 && result.Iterations > 7 {
				t.Errorf("from %g pixels it ends %.2f off: %+v", far, miss, result)
			}
		}
	}
}

func TestEachStepEarnsItsPlace(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scene
		omit func(*method)
	}{
		"clipping":     {scene{beam: middle, counts: 20}, func(m *method) { m.rounds = 0 }},
		"reweighting":  {scene{beam: middle, counts: 20, bare: true}, func(m *method) { m.solves = 1 }},
		"gains":        {scene{beam: middle, counts: 20, shading: 0.1}, func(m *method) { m.gains = false }},
		"polarisation": {scene{beam: vector{60.3, 300.8}, counts: 20}, func(m *method) { m.polarization = 0 }},
	} {
		image, lesser := expose(c.means(), c.counts, 1), whole
		c.omit(&lesser)
		full, with := whole.search(t, image, c.beam, tenOff)
		result, without := lesser.search(t, image, c.beam, tenOff)
		if t.Logf("%s: %.3f with and %.3f without (sigma %.2f)", name, with, without, result.Sigma); !(with < 2*full.Sigma && without > 3*full.Sigma && without > 2*with) {
			t.Errorf("%s: the error is %.2f with it and %.2f without", name, with, without)
		}
	}
}

func TestAFlatImageIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		counts, polarization, distance float64
		reason                         string
	}{
		{0, polarization, distance, "no feature"},
		{20, polarization, distance, "above the limit"},
		{1e5, 0, distance, "above the limit"}, // where a correction by angle would draw a sharp feature
		{20, 0, 20 * distance, "rings have enough"},
	} {
		image := withNoise(slices.Repeat([]float64{c.counts}, height*width), rand.New(rand.NewPCG(1, 1)))
		result, _ := method{fullModel, ClipRounds, c.polarization, c.distance}.search(t, image, middle, vector{})
		if t.Logf("%+v: sigma %.2f", c, result.Sigma); !strings.Contains(result.Refusal, c.reason) {
			t.Errorf("%+v: %+v", c, result)
		}
	}
}

func TestSigmaMustBeWellBelowTheWidthOfARing(t *testing.T) {
	if doubt := (solution{sigma: 0.8, ringPixels: 1}).doubt(); !strings.Contains(doubt, "false centre") {
		t.Errorf("the doubt is %q", doubt)
	}
}
