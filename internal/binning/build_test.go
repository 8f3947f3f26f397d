package binning

import (
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/geometry"
	"jobrunner/internal/testenv"
)

const height, width = 61, 75

// facing has the beam at column x and row y of a detector with 1 mm pixels.
func facing(x, y float64) geometry.Geometry {
	return geometry.Geometry{Detector: geometry.Generic(1e-3, 1e-3), Distance: 0.1, Poni1: y * 1e-3, Poni2: x * 1e-3, Wavelength: 1e-10}
}

func tilted() geometry.Geometry {
	g := facing(30.2, 20.7)
	g.Rot1, g.Rot2, g.Rot3 = 0.1, -0.15, 0.4
	return g
}

func options(split Split) Options {
	return Options{Height: height, Width: width, Unit: geometry.QPerNanometre, Bins: 90, Split: split}
}

func counts(m *Matrix) []float64 {
	return integrate(m, make([]float32, m.Height*m.Width)).Count
}

// eachKind runs a test for every splitting, as a curve and as a cake.
func eachKind(t *testing.T, test func(t *testing.T, o Options)) {
	t.Helper()
	for _, split := range Splits {
		for _, azimuthBins := range []int{0, 72} {
			o := options(split)
			o.AzimuthBins = azimuthBins
			t.Run(fmt.Sprint(split, azimuthBins), func(t *testing.T) { test(t, o) })
		}
	}
}

func TestWeightsOfEveryPixelAddUpToOne(t *testing.T) {
	eachKind(t, func(t *testing.T, o Options) {
		// The beam is anywhere in a pixel, on its centre, on a corner, and off the detector.
		for _, g := range []geometry.Geometry{tilted(), facing(30.5, 20.5), facing(30, 20), facing(200, 30)} {
			for _, o.AzimuthRange = range []*[2]float64{nil, {0, 360}, {-360, 0}} {
				weights := make([]uint32, height*width)
				eachEntry(build(t, g, o), func(_, pixel int, weight uint32, _ float32) { weights[pixel] += weight })
				if i := slices.IndexFunc(weights, func(w uint32) bool { return w != WeightOne }); i >= 0 {
					t.Errorf("beam at %g, %g, azimuths %v: pixel %d has weight %d", g.Poni1, g.Poni2, o.AzimuthRange, i, weights[i])
				}
			}
		}
	})
}

func TestLayoutIsOrdered(t *testing.T) {
	eachKind(t, func(t *testing.T, o Options) {
		m := build(t, tilted(), o)
		const patches = 8 * 3
		if len(m.PatchRuns) != patches+1 || len(m.Norm) != patches*256 || int(m.PatchRuns[patches]) != len(m.RunBin) ||
			len(m.RunEntries) != len(m.RunBin)+1 || int(m.RunEntries[len(m.RunBin)]) != len(m.Entries) {
			t.Fatal("the lengths do not fit together")
		}
		for p := range patches {
			previous := -1
			for run := m.PatchRuns[p]; run < m.PatchRuns[p+1]; run++ {
				for _, entry := range m.Entries[m.RunEntries[run]:m.RunEntries[run+1]] {
					place := int(m.RunBin[run])<<8 | int(entry&0xff)
					if place <= previous || entry>>8 == 0 {
						t.Fatalf("patch %d, run %d: entry %#x is empty or out of order", p, run, entry)
					}
					previous = place
				}
			}
		}
	})
}

// Stored results depend on these bits, so the digest holds for every CPU, compiler and number of threads.
func TestSameMatrixEverywhere(t *testing.T) {
	const want = "116ee616d61e5cf41b1bbb24d5db6940"
	for _, threads := range []int{1, 3} {
		digest := sha256.New()
		eachKind(t, func(t *testing.T, o Options) {
			o.Threads, o.SolidAngle, o.Polarization = threads, true, new(0.9)
			for i, unit := range geometry.Units {
				o.Unit, o.Log = unit, i%2 == 1
				m := build(t, tilted(), o)
				digest.Write(fmt.Appendf(nil, "{%v %v %v %v %v %v %v %v %v}", m.Height, m.Width, m.Radial, m.Azimuth, m.PatchRuns, m.RunBin, m.RunEntries, m.Entries, m.Norm))
				totals := m.RunTotals // they follow from the rest
				if m.TotalRuns(1); !slices.Equal(totals, m.RunTotals) {
					t.Errorf("%d threads give other totals of the runs than one", threads)
				}
			}
		})
		if got := fmt.Sprintf("%x", digest.Sum(nil)[:16]); got != want {
			t.Errorf("%d threads: the digest is %s, want %s", threads, got, want)
		}
	}
}

func TestIsotropicSampleGivesFlatCurve(t *testing.T) {
	image, flat := make([]float32, height*width), make([]float32, height*width)
	for i := range image {
		y, x := float64(i/width)+0.5-20.7, float64(i%width)+0.5-30.2
		twoTheta, chi := math.Atan(math.Hypot(x, y)/100), math.Atan2(y, x)
		cos, sin := math.Cos(twoTheta), math.Sin(twoTheta)
		flat[i] = 1 + float32(i%7)/10
		image[i] = 100 * flat[i] * float32(cos*cos*cos*(1+cos*cos-0.8*math.Cos(2*chi)*sin*sin)/2)
	}
	eachKind(t, func(t *testing.T, o Options) {
		o.Flat, o.SolidAngle, o.Polarization = flat, true, new(0.8)
		s := integrate(build(t, facing(30.2, 20.7), o), image)
		for bin, count := range s.Count {
			if intensity := s.Signal[bin] / s.Norm[bin]; count > 0 && !(math.Abs(intensity-100) < 1e-4) {
				t.Fatalf("bin %d has intensity %g, want 100", bin, intensity)
			}
		}
	})
}

func TestRingsHoldTheirArea(t *testing.T) {
	for _, log := range []bool{false, true} {
		o := options(SplitFull)
		o.Unit, o.Bins, o.Range, o.Log = geometry.RMillimetres, 4, &[2]float64{8, 24}, log
		m := build(t, facing(37.3, 30.1), o)
		for bin, count := range counts(m) {
			k := float64(bin)
			inner, centre, outer := 8+4*k, 10+4*k, 12+4*k
			if log {
				inner, centre, outer = 8*math.Pow(3, k/4), 8*math.Pow(3, (k+0.5)/4), 8*math.Pow(3, (k+1)/4)
			}
			if area := math.Pi * (outer*outer - inner*inner); math.Abs(count/area-1) > 1e-3 || math.Abs(m.Radial[bin]-centre) > 1e-5 {
				t.Errorf("log %t: bin %d has %g pixels at %g mm, want %g at %g", log, bin, count, m.Radial[bin], area, centre)
			}
		}
	}
}

func TestLogBinsStartNearTheBeam(t *testing.T) {
	for _, split := range Splits {
		o := options(split)
		o.Unit, o.Log = geometry.RMillimetres, true
		if limits := testenv.Must(DefaultRange(facing(30.5, 20.5), o))(t); limits[0] < 0.5 || limits[0] > 0.71 {
			t.Errorf("%s: the range is %v, want it to start about half a pixel out", split, limits)
		}
	}
}

func TestRangeOnlyCuts(t *testing.T) {
	eachKind(t, func(t *testing.T, o Options) {
		o.Unit, o.Bins, o.Range = geometry.RMillimetres, 400, &[2]float64{0, 100 / stretch}
		wide := counts(build(t, tilted(), o))
		o.Bins, o.Range = 40, &[2]float64{10, 20 / stretch}
		for bin, count := range counts(build(t, tilted(), o)) {
			if want := wide[bin/40*400+40+bin%40]; math.Abs(count-want) > 1e-5 {
				t.Fatalf("bin %d has %g pixels, but %g in the wider range", bin, count, want)
			}
		}
		if beyond := total(wide[360:400]); beyond != 0 {
			t.Errorf("%g pixels lie beyond the detector", beyond)
		}
	})
}

func TestSectorsCrossTheSeam(t *testing.T) {
	for _, split := range Splits {
		for _, azimuthBins := range []int{0, 4} {
			o := options(split)
			o.AzimuthBins = azimuthBins
			o.Unit, o.Range = geometry.RMillimetres, &[2]float64{2.1, 50}
			inSector := func(low, high float64) float64 {
				o.AzimuthRange = &[2]float64{low, high}
				return total(counts(build(t, facing(width/2., height/2.), o)))
			}
			want := inSector(-10, 10)
			for _, got := range []float64{inSector(170, 190), inSector(170, -170), inSector(-190, -170)} {
				if math.Abs(got-want) > 1e-3 || want < 200 {
					t.Errorf("%s, %d bins: %g pixels about 180°, but %g about 0°", split, azimuthBins, got, want)
				}
			}
		}
	}
}

func TestDefaultAzimuthsIgnoreTheMask(t *testing.T) {
	o := options(SplitBBox)
	o.AzimuthBins, o.Mask = 360, slices.Repeat([]uint8{1}, height*width)
	o.Mask[100] = 0
	for i, centre := range build(t, tilted(), o).Azimuth {
		if centre != float64(i)-179.5 {
			t.Fatalf("centre %d is %v", i, centre)
		}
	}
}

func TestEvenSplitHalvesSignalAndQuartersVariance(t *testing.T) {
	o := Options{Height: 1, Width: 1, Unit: geometry.RMillimetres, Bins: 2, Range: &[2]float64{8, 12 / stretch}, Split: SplitBBox}
	s := integrate(build(t, facing(-9.5, 0.5), o), []float32{100})
	if !slices.Equal(s.Signal, []float64{50, 50}) || !slices.Equal(s.Variance, []float64{25, 25}) {
		t.Errorf("signal %v and variance %v, want 50 and 25 in each bin", s.Signal, s.Variance)
	}
}

func TestMaskGapsAndBadFlatAddUp(t *testing.T) {
	g := tilted()
	g.Detector = testenv.Must(geometry.Named("Pilatus200k"))(t)
	o := Options{Height: 407, Width: 487, Unit: geometry.TwoThetaDegrees, Bins: 50, Split: SplitBBox}
	o.Mask = make([]uint8, 407*487)
	o.Mask[len(o.Mask)-1], o.Mask[200*487] = 128, 1 // the farthest pixel, and one in the gap
	withoutFlat := build(t, g, o)
	o.Flat = slices.Repeat([]float32{1}, 407*487)
	copy(o.Flat[len(o.Flat)-5:], []float32{0, -1, float32(math.NaN()), float32(math.Inf(1))})
	m := build(t, g, o)
	if got, want := total(counts(m)), 2*195*487-5.; got != want {
		t.Errorf("%g pixels, want %g", got, want)
	}
	if !slices.Equal(m.Radial, withoutFlat.Radial) {
		t.Error("the flat moved the default range")
	}
	o.Range = new(testenv.Must(DefaultRange(g, o))(t))
	if !reflect.DeepEqual(m, build(t, g, o)) {
		t.Error("stating the default range changed the matrix")
	}
}

func TestPixelOnTheBeamHasNoSpacing(t *testing.T) {
	o := options(SplitNone)
	o.Unit = geometry.DAngstroms
	if got := total(counts(build(t, facing(0.5, 0.5), o))); got != height*width-1 {
		t.Errorf("%g pixels, want all but one", got)
	}
}

func TestSpacingsHaveNoDefaultRangeFromAPointAlmostOnTheBeam(t *testing.T) {
	for _, unit := range []geometry.Unit{geometry.DAngstroms, geometry.DNanometres} {
		for split, at := range map[Split]float64{SplitNone: 20.5, SplitBBox: 20, SplitFull: 20} {
			o := options(split)
			o.Unit = unit
			if _, err := DefaultRange(facing(at+1e-9, at), o); err == nil || !strings.Contains(err.Error(), "give a range") {
				t.Errorf("%s, %s: the error is %v", unit, split, err)
			}
			build(t, facing(at+0.01, at), o)
			o.Range = &[2]float64{1, 10}
			build(t, facing(at+1e-9, at), o)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"splitting \"no\"":   func(o *Options) { o.Split = "no" },
		"mask has 3 pixels":  func(o *Options) { o.Mask = make([]uint8, 3) },
		"flat has 3 pixels":  func(o *Options) { o.Flat = make([]float32, 3) },
		"every pixel":        func(o *Options) { o.Mask = slices.Repeat([]uint8{1}, height*width) },
		"must be positive":   func(o *Options) { o.Bins = 0 },
		"too many":           func(o *Options) { o.Bins, o.AzimuthBins = 1<<40, 1<<40 },
		"too much memory":    func(o *Options) { o.Bins = 1 << 22 },
		"ask for fewer bins": func(o *Options) { o.Height, o.Width, o.Unit, o.Bins = 4000, 4000, geometry.RMillimetres, 300000 },
		"raise --memory": func(o *Options) {
			o.Height, o.Width, o.Unit, o.Bins, o.Memory = 1000, 1000, geometry.RMillimetres, 100000, 1
		},
		"polarization":         func(o *Options) { o.Polarization = new(99.) },
		"lower end first":      func(o *Options) { o.Range = &[2]float64{5, 1} },
		"must be finite":       func(o *Options) { o.Range = &[2]float64{0, math.Inf(1)} },
		"starts above 0":       func(o *Options) { o.Range, o.Log = &[2]float64{0, 1}, true },
		"at most 360":          func(o *Options) { o.AzimuthRange = &[2]float64{-180, 200} },
		"span more than 0":     func(o *Options) { o.AzimuthRange = &[2]float64{10, 10} },
		"-1 × 75 pixels":       func(o *Options) { o.Height = -1 },
		"radial range is [2 2": func(o *Options) { o.Range = &[2]float64{2, 2} },
	} {
		o := options(SplitBBox)
		change(&o)
		if _, err := Build(tilted(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
