package configs_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/testenv"
)

// The spectrum of the source, the banks' efficiencies and the lengths of the runs all cancel, which leaves the chance to scatter.
func checkDiffraction(t *testing.T, o output) {
	const lattice, background, width = 5.431144, 0.1, 0.025 // Å, and 1/Å
	heights := map[float64]float64{8: 0.9, 11: 0.6, 16: 0.3, 19: 0.4, 24: 0.5, 27: 0.3}
	for _, r := range o.rows(t, "patterns/silicon", 2) {
		var chiSquared, moment, area float64
		for i, d := range r["radial"] {
			want := background
			for n, height := range heights {
				from, across := 2*math.Pi*(1/d-math.Sqrt(n)/lattice)/width, 2*math.Pi/d*math.Ln2/140/width // the bin, in standard deviations
				want += height * math.Sqrt(math.Pi/2) * (math.Erf((from+across/2)/math.Sqrt2) - math.Erf((from-across/2)/math.Sqrt2)) / across
			}
			// A ratio of a few dozen counts is skewed, and its logarithm is not.
			chiSquared += math.Pow(math.Log(r["intensity"][i]/want)*r["intensity"][i]/r["sigma"][i], 2)
			if math.Abs(d-1.64) < 0.04 {
				moment, area = moment+d*(r["intensity"][i]-background), area+r["intensity"][i]-background
			}
		}
		within(t, "χ² of the pattern", chiSquared/float64(len(r["radial"])), 1, 0.35)
		within(t, "the lattice constant by the 311 peak", moment/area*math.Sqrt(11), lattice, 0.005)
		within(t, "the exposure without the weak pulses", r["exposure"][0], 54, 1e-9)
	}
	within(t, "the number of xye files", float64(len(testenv.Must(filepath.Glob(filepath.Join(string(o), "rietveld", "silicon", "*.xye")))(t))), 2, 0)
}

func checkLightCurve(t *testing.T, o output) {
	for _, r := range o.rows(t, "lightcurve/star", 20) {
		start, want := r["t_lo"][0], 5.0
		exposure := 50 - max(0, min(start+50, 420)-max(start, 230))
		if start >= 600 && start < 700 {
			want = 20
		}
		if within(t, "a bin's exposure", r["exposure"][0], exposure, 0); exposure > 0 {
			within(t, "the star's rate", r["rate"][0], want, 3.5*r["sigma"][0])
		}
	}
	image := o.rows(t, "image/star", 1)[0]["signal"]
	within(t, "the brightest pixel", float64(slices.Index(image, slices.Max(image))), 22*64+40, 0)
	var empty float64
	for _, count := range image[32*64:] {
		empty += count
	}
	within(t, "the background in the half without the star", empty, 2*810/2, 100)
}
