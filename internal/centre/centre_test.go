package centre

import (
	"flag"
	"fmt"
	"math"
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

// method is the whole search, of which a test may leave out a step.
type method struct {
	model
	rounds       int64
	polarization float64
	distance     float64
}

var whole = method{fullModel, ClipRounds, polarization, distance}

func buffer[T any](values []T) device.Buffer { return device.HostBuffer(dtype.Bytes(values)) }

// search starts at an offset from the beam, and gives the offset at which it ends.
func (m method) search(t *testing.T, image []float64, beam, offset vector) (Result, vector) {
	start := beam.plus(offset, 1)
	g := testenv.Must(geometry.FromBeamCentre(geometry.Generic(pixel, pixel), m.distance, start[0]+0.5, start[1]+0.5, 1e-10))(t)
	grid, band := testenv.Must(g.Grid(height, width, geometry.TwoThetaRadians))(t), testenv.Must(NewBand(1, [2]float64{2.2, 12}))(t)
	queue, cells := testenv.Must(cpu.Open().NewQueue())(t), make([]operand.Cell, operand.Cells)
	polar := operand.Polar{
		Sum:   operand.Frames{Data: buffer(image), Type: int64(dtype.Float64), N: 1, Width: width, Y1: height, Valid: operand.Range{Hi: math.MaxFloat64, Blank: -1}},
		Count: buffer(slices.Repeat([]float64{1}, len(image))), Frames: 1,
		Edges: buffer(band.Edges()), Polarization: m.polarization, Rounds: m.rounds, Photon: 1,
		Values: buffer(make([]float64, len(image))), Numbers: buffer(make([]uint16, len(image))),
		Levels: buffer(make([]float64, operand.LevelBytes/8*operand.Cells)),
	}
	result := testenv.Must(search{m.model, band, func(shift [2]float64) ([]operand.Cell, error) {
		polar.Layout = grid.Layout(shift[0], shift[1])
		kernels.SumCells(queue, polar, buffer(cells))
		return cells, nil
	}}.find())(t)
	return result, offset.plus(result.Shift, 1)
}

var tenOff = vector{8, -6}

var images = flag.Int("images", 8, "the number of images at each level of counts; half as many show what each step earns")

// accuracy is how a method does on a series of images, in pixels.
type accuracy struct {
	expected    float64 // RMS error, from the bound and the excess over the ideal
	seen, ideal float64 // RMS errors on these very images
	sigma       float64 // the mean
	results     []Result
}

func (a accuracy) String() string {
	return fmt.Sprintf("RMS error %.4f (%.4f on these images, where the ideal has %.4f), mean sigma %.4f", a.expected, a.seen, a.ideal, a.sigma)
}

func (m method) accuracy(t *testing.T, s scene, best ideal, images int) (a accuracy) {
	n, excess := float64(images), 0.0
	for seed := range images {
		random := seeded(seed)
		image := expose(best.means, random)
		least := best.miss(image)
		result, miss := m.search(t, s.withSpots(image, random), s.beam, tenOff)
		beyond := miss.plus(least, -1)
		excess, a.seen, a.ideal = excess+beyond.dot(beyond)/n, a.seen+miss.dot(miss)/n, a.ideal+least.dot(least)/n
		a.sigma, a.results = a.sigma+result.Sigma/n, append(a.results, result)
	}
	a.expected, a.seen, a.ideal = math.Hypot(best.bound(), math.Sqrt(excess)), math.Sqrt(a.seen), math.Sqrt(a.ideal)
	return a
}

func TestTheErrorIsNearTheLeastPossible(t *testing.T) {
	// At 0.2 counts no estimator can reach the target, and the bound alone sets the limit.
	for counts, target := range map[float64]float64{0.2: 0.77, 2: 0.35, 20: 0.11, 200: 0.04} {
		t.Run(fmt.Sprint(counts), func(t *testing.T) {
			t.Parallel()
			s := scene{beam: middle, counts: counts}
			best := s.ideal(unknownProfile)
			a, bound := whole.accuracy(t, s, best, *images), best.bound()
			limit := 1.1 * bound
			if counts > 0.2 {
				limit = min(limit, target)
			} else if known := s.ideal().bound(); known < target {
				t.Errorf("with the profile known the bound is %.3f, so %g may be within reach", known, target)
			}
			if t.Logf("bound %.4f, %v", bound, a); !(a.expected <= limit) {
				t.Errorf("want an RMS error of at most %.4f", limit)
			}
			if !(a.sigma < 1.1*bound && a.sigma > 0.9*a.expected) {
				t.Error("want a sigma like the RMS error")
			}
			// The RMS error of 8 images lies from 0.6 to 1.41 times its expectation, in 98 cases of 100.
			if !(a.seen < 1.41*a.sigma && a.seen > 0.6*a.sigma && a.ideal < 1.41*bound && a.ideal > 0.6*bound) {
				t.Error("want errors on these images like those that are expected")
			}
			for seed, result := range a.results {
				if accepted := result.Refusal == ""; accepted != (result.Sigma <= 1) || result.Iterations > 5 {
					t.Errorf("seed %d: %+v", seed, result)
				}
			}
		})
	}
}

func TestAFarStartFindsTheCentreOrIsRefused(t *testing.T) {
	t.Parallel()
	s, random := scene{beam: middle, counts: 20}, seeded(1)
	image := s.withSpots(expose(s.means(), random), random)
	directions := []vector{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	for far, count := range map[float64]int{100: 4, 125: 4, 150: 4, 175: 2, 300: 1} {
		for _, direction := range directions[:count] {
			result, end := whole.search(t, image, middle, vector{}.plus(direction, far))
			miss := end.length()
			t.Logf("from %g: %.2f off, after %d iterations, sigma %.2f", far, miss, result.Iterations, result.Sigma)
			if found := result.Refusal == ""; found != (miss < 0.3) || !found && far < 300 || far <= 125 && result.Iterations > 7 {
				t.Errorf("from %g pixels it ends %.2f off: %+v", far, miss, result)
			}
		}
	}
}

func TestEachStepEarnsItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		limit float64 // of the RMS error, in units of the bound
		omit  func(*method)
	}{
		"clipping":     {scene{beam: middle, counts: 20, crowded: true}, 1.15, func(m *method) { m.rounds = 0 }},
		"reweighting":  {scene{beam: middle, counts: 20, bare: true}, 1.15, func(m *method) { m.solves = 1 }},
		"gains":        {scene{beam: middle, counts: 20, shading: 0.1}, 1.1, func(m *method) { m.gains = false }},
		"polarisation": {scene{beam: vector{60.3, 300.8}, counts: 20}, 1.3, func(m *method) { m.polarization = 0 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			best, lesser := c.ideal(unknownProfile, unknownGains), whole
			c.omit(&lesser)
			with, without := whole.accuracy(t, c.scene, best, *images/2), lesser.accuracy(t, c.scene, best, *images/2)
			t.Logf("bound %.4f\nwith: %v\nwithout: %v", best.bound(), with, without)
			if !(with.expected <= c.limit*best.bound() && with.seen < 2*with.sigma) {
				t.Errorf("want an RMS error of at most %g times the bound", c.limit)
			}
			if !(without.expected > 3*with.sigma && without.seen > 2*with.seen) {
				t.Error("want a far larger error without the step")
			}
		})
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
		image := expose(slices.Repeat([]float64{c.counts}, height*width), seeded(1))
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
