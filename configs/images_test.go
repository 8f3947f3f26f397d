package configs_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"jobrunner/internal/scan"
	"jobrunner/internal/testenv"
)

func checkImage(t *testing.T, o output) {
	const pixels, inDiscs = 240 * 288, 30 * 81
	foreground := o.rows(t, "foreground/field", 1)[0]
	within(t, "the pixels above the threshold", foreground["count"][0], inDiscs, 0)
	within(t, "the dimmest of them", foreground["min"][0], 150, 0)
	var bright float64
	for _, r := range o.rows(t, "levels/field", 256)[50:] {
		bright += r["count"][0]
	}
	within(t, "the pixels from level 50 up", bright, inDiscs, 0)
	// No level holds more than 4% of the pixels, so that is how even they can be.
	greys := testenv.Must(scan.ReadImage(filepath.Join(string(o), "equalized", "field", "field_000000.fits"), ""))(t).Values
	slices.Sort(greys)
	for _, fraction := range []float64{0.1, 0.25, 0.5, 0.75, 0.99} {
		within(t, "a quantile of the equalised image", greys[int(fraction*pixels)]/255, fraction, 0.04)
	}
}

func checkSerial(t *testing.T, o output) {
	crystals := []float64{3, 4, 11, 18, 29, 37}
	o.rows(t, "spots/jet", 6*12+8)
	for i, r := range o.rows(t, "curves/jet", len(crystals)) {
		within(t, "a crystal's shot", r["frame"][0], crystals[i], 0)
		for _, n := range []float64{1, 2, 3} {
			onRing, _ := slices.BinarySearch(r["radial"], lab6Ring(n))
			if light := slices.Max(r["intensity"][onRing-1 : onRing+1]); math.IsNaN(light) || light < 1 {
				t.Errorf("shot %v has only %v on ring %v, and the background is 0.1", crystals[i], light, n)
			}
		}
	}
}
