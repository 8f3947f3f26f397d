// Package configs_test runs the pipelines in this folder, and checks their results against the physics of the samples.
package configs_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/geometry"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

var checks = map[string]func(*testing.T, output){
	"powder.yaml": checkPowder, "cake.yaml": checkCake, "saxs.yaml": checkSAXS, "mapping.yaml": checkMap,
	"diffraction.yaml": checkDiffraction, "lightcurve.yaml": checkLightCurve,
	"splat.yaml": checkSplat,
	"image.yaml": checkImage, "serial.yaml": checkSerial,
	"drift.yaml": checkDrift,
}

func TestEveryPipelineFindsWhatItsSampleHolds(t *testing.T) {
	for _, name := range testenv.Must(filepath.Glob("*.yaml"))(t) {
		t.Run(name, func(t *testing.T) {
			if checks[name] == nil {
				t.Fatal("nothing checks this pipeline")
			}
			loaded := testenv.Must(pipeline.Load(name, stages.Registry(), pipeline.Overrides{Output: t.TempDir()}))(t)
			runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(t)
			defer func() { _ = runner.Close() }()
			if result := testenv.Must(runner.Run(t.Context(), loaded, pipeline.Options{}))(t); *result.ExitStatus != 0 {
				t.Fatal(result.Error, result.Jobs)
			}
			checks[name](t, output(loaded.Output()))
		})
	}
}

type output string

// row has a table's numbers and list columns, a number being a list of one.
type row map[string][]float64

func (o output) rows(t *testing.T, file string, want int) (rows []row) {
	reader := testenv.Must(table.Open(filepath.Join(string(o), file+".parquet")))(t)
	defer func() { _ = reader.Close() }()
	for {
		batch, err := reader.Read()
		if errors.Is(err, io.EOF) && len(rows) == want {
			return rows
		} else if err != nil {
			t.Fatalf("%s after %d of %d rows: %v", file, len(rows), want, err)
		}
		for i := range int(batch.NumRows()) {
			r := row{}
			for k, column := range batch.Columns() {
				switch column := column.(type) {
				case *array.List:
					r[batch.ColumnName(k)] = table.Floats(column, i)
				case *array.Int64:
					r[batch.ColumnName(k)] = []float64{float64(column.Value(i))}
				case *array.Float64:
					r[batch.ColumnName(k)] = []float64{column.Value(i)}
				}
			}
			rows = append(rows, r)
		}
	}
}

// lab6Ring is q in 1/nm for h² + k² + l² = n, by the lattice constant of NIST's SRM 660c.
func lab6Ring(n float64) float64 { return 2 * math.Pi * math.Sqrt(n) / 0.4156826 }

const powderBackground = 0.2

// centroid is that of the counts above the background, within reach of where a ring should be.
func centroid(x, y []float64, near, reach float64) float64 {
	var moment, area float64
	for i := range x {
		if math.Abs(x[i]-near) < reach {
			moment, area = moment+x[i]*(y[i]-powderBackground), area+y[i]-powderBackground
		}
	}
	return moment / area
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if near := math.Abs(got-want) <= tolerance; !near {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, tolerance)
	}
}

// One frame's expansion moves the first ring by 0.015/nm, and the others by more.
func checkPowder(t *testing.T, o output) {
	for frame, r := range o.rows(t, "curves/lab6_heating", 3) {
		for _, n := range []float64{1, 2, 3, 4, 5, 6, 9} {
			want := lab6Ring(n) / (1 + 0.001*float64(frame))
			within(t, "a ring's q", centroid(r["radial"], r["intensity"], want, 0.6), want, 0.005)
		}
	}
	// No h, k and l give 7, so only background lies there.
	for _, r := range o.rows(t, "curves/lab6", 2) {
		first, _ := slices.BinarySearch(r["radial"], lab6Ring(7)-1)
		var mean float64
		for _, value := range r["intensity"][first : first+40] {
			mean += value / 40
		}
		within(t, "the background", mean, powderBackground, 0.02)
	}
}

func checkCake(t *testing.T, o output) {
	const wavelength = 0.07293 // nm
	want := 2 * math.Asin(lab6Ring(2)*wavelength/(4*math.Pi)) * 180 / math.Pi
	for _, r := range o.rows(t, "cakes/lab6", 2) {
		within(t, "the number of values", float64(len(r["intensity"])), 36*250, 0)
		for sector := range slices.Chunk(r["intensity"], len(r["radial"])) {
			within(t, "the 110 ring's angle in a sector", centroid(r["radial"], sector, want, 0.5), want, 0.02)
		}
	}
}

// Spheres scatter 2,000 × (3 (sin x − x cos x) / x³)², with x = qR. A bin blurs that, which shows only where it is bright.
func checkSAXS(t *testing.T, o output) {
	for job, radius := range map[string]float64{"spheres_5nm": 5, "spheres_8nm": 8} {
		r := o.rows(t, "curves/"+job, 1)[0]
		var chiSquared, bins float64
		for i, q := range r["radial"] {
			x := q * radius
			want := 2000 * math.Pow(3*(math.Sin(x)-x*math.Cos(x))/(x*x*x), 2)
			if x < 4.5 {
				within(t, job+": the central peak", r["intensity"][i], want, 20)
			} else {
				z := (r["intensity"][i] - want) / r["sigma"][i]
				chiSquared, bins = chiSquared+z*z, bins+1
			}
		}
		within(t, job+": χ² of the fringes", chiSquared/bins, 1, 0.6)
	}
}

func checkDrift(t *testing.T, o output) {
	for scan := range 3 {
		job, x, y := fmt.Sprint("water", scan+1), 140+1.5*float64(scan), 150-float64(scan)
		found := o.rows(t, "centres/"+job, 1)[0]
		within(t, job+": the centre's error", math.Hypot(found["x"][0]-x, found["y"][0]-y), 0, 0.25)
		saved := testenv.Must(geometry.ReadPONI(filepath.Join(string(o), "calibrations", job+".poni")))(t)
		within(t, job+": the calibration's error", math.Hypot(saved.Poni2/172e-6-0.5-x, saved.Poni1/172e-6-0.5-y), 0, 0.25)
		curve := o.rows(t, "curves/"+job, 1)[0]
		ring, _ := slices.BinarySearch(curve["radial"], 19.5)
		within(t, job+": the ring's height", curve["intensity"][ring], 20, 0.5)
	}
}

func checkMap(t *testing.T, o output) {
	const step, want = 0.05, `
..........
.####..##.
...#...#..
...#...#..
.#.#......
..#.......`
	got := []byte(strings.Repeat("\n??????????", 6))
	for _, r := range o.rows(t, "phases/section", 60) {
		at := 11*int(math.Round(r["y"][0]/step)) + 1 + int(math.Round(r["x"][0]/step))
		if got[at] = '.'; r["lab6_sum"][0] > r["silicon_sum"][0] {
			got[at] = '#'
		}
	}
	if string(got) != want {
		t.Errorf("LaB6 lies at%s\nwant%s", got, want)
	}
}
