package binning

import (
	"math"
	"slices"
	"testing"

	"jobrunner/internal/geometry"
)

// sums is what the kernels compute, with the axes.
type sums struct {
	Radial, Azimuth               []float64
	Signal, Variance, Norm, Count []float64
}

func build(t *testing.T, g geometry.Geometry, o Options) *Matrix {
	t.Helper()
	m, err := Build(g, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// eachEntry walks the matrix. The pixel is an index into a frame.
func eachEntry(m *Matrix, visit func(bin, pixel int, weight uint32, norm float32)) {
	across := (m.Width + PatchWidth - 1) / PatchWidth
	for p := range len(m.PatchRuns) - 1 {
		for run := m.PatchRuns[p]; run < m.PatchRuns[p+1]; run++ {
			for _, entry := range m.Entries[m.RunEntries[run]:m.RunEntries[run+1]] {
				within := int(entry & 0xff)
				y, x := p/across*PatchHeight+within/PatchWidth, p%across*PatchWidth+within%PatchWidth
				visit(int(m.RunBin[run]), y*m.Width+x, entry>>8, m.Norm[p*patchPixels+within])
			}
		}
	}
}

// integrate takes a pixel's variance as pyFAI does: its count, and at least 1.
func integrate(m *Matrix, image []float32) sums {
	n := m.Bins()
	s := sums{m.Radial, m.Azimuth, make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
	eachEntry(m, func(bin, pixel int, weight uint32, norm float32) {
		w, value := float64(weight)/WeightOne, float64(image[pixel])
		s.Signal[bin] += w * value
		s.Variance[bin] += w * w * max(value, 1)
		s.Norm[bin] += w * float64(norm)
		s.Count[bin] += w
	})
	return s
}

func total(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

// compare holds sums to the corpus's tolerances. pyFAI folds what is outside a range into the end bins,
// so those of a given range are left out.
func compare(t *testing.T, got, want sums, o Options) {
	t.Helper()
	compareAxis(t, "radial", got.Radial, want.Radial)
	compareAxis(t, "azimuth", got.Azimuth, want.Azimuth)
	var used []int
	for bin, count := range want.Count {
		radial, azimuth := bin%o.Bins, bin/o.Bins
		if o.Range != nil && (radial == 0 || radial == o.Bins-1) ||
			o.AzimuthRange != nil && o.AzimuthBins > 0 && (azimuth == 0 || azimuth == o.AzimuthBins-1) {
			continue
		}
		if math.Abs(got.Count[bin]-count) >= 0.5 {
			t.Fatalf("bin %d has %g pixels, want %g", bin, got.Count[bin], count)
		}
		if count >= 1 {
			used = append(used, bin)
		}
	}
	compareColumn(t, "count", got.Count, want.Count, used, o.Split)
	compareColumn(t, "normalisation", got.Norm, want.Norm, used, o.Split)
	if want.Signal != nil {
		compareColumn(t, "signal", got.Signal, want.Signal, used, o.Split)
		compareColumn(t, "root of variance", roots(got.Variance), roots(want.Variance), used, o.Split)
	}
}

func roots(values []float64) []float64 {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = math.Sqrt(value)
	}
	return values
}

func compareAxis(t *testing.T, name string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d %s bins, want %d", len(got), name, len(want))
	}
	for i := range want {
		if off := math.Abs(got[i]-want[i]) / (want[1] - want[0]); !(off <= 1e-3) {
			t.Fatalf("%s centre %d is %g, want %g", name, i, got[i], want[i])
		}
	}
}

func compareColumn(t *testing.T, name string, got, want []float64, used []int, split Split) {
	t.Helper()
	worstAllowed, usualAllowed := 3e-3, 3e-4
	if split == SplitNone {
		worstAllowed, usualAllowed = 1e-5, 1e-5
	}
	var mean float64
	for _, bin := range used {
		mean += math.Abs(want[bin]) / float64(len(used))
	}
	errors := make([]float64, len(used))
	for i, bin := range used {
		if errors[i] = math.Abs(got[bin]-want[bin]) / (math.Abs(want[bin]) + 1e-3*mean); !(errors[i] <= worstAllowed) {
			t.Fatalf("%s in bin %d is %.8g, want %.8g", name, bin, got[bin], want[bin])
		}
	}
	slices.Sort(errors)
	usual := errors[(len(errors)-1)*99/100]
	t.Logf("%s: greatest error %.1e, 99th percentile %.1e", name, errors[len(errors)-1], usual)
	if usual > usualAllowed {
		t.Errorf("%s: the 99th percentile of the errors is above %g", name, usualAllowed)
	}
}
