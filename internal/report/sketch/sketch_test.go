package sketch

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
)

// scalars is a record of float64 columns, from its rows.
func scalars(names []string, rows ...[]float64) arrow.Record {
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, name := range names {
		column := make([]float64, len(rows))
		for k, row := range rows {
			column[k] = row[i]
		}
		fields, arrays = append(fields, table.NumberField(name, dtype.Float64, "")), append(arrays, table.Numbers(column))
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(len(rows)))
}

var curveSchema = arrow.NewSchema([]arrow.Field{
	table.NumberField("frame", dtype.Int64, ""), table.AxisField("radial", "q_nm^-1"), table.ListField("intensity", dtype.Float32, ""),
}, nil)

// curveRecord has bin i at q = i/10.
func curveRecord(frames []int64, bins int, intensity func(frame int64, bin int) float64) arrow.Record {
	var values []float32
	for _, frame := range frames {
		for bin := range bins {
			values = append(values, float32(intensity(frame, bin)))
		}
	}
	centres := make([]float64, bins)
	for i := range centres {
		centres[i] = float64(i) / 10
	}
	arrays := []arrow.Array{table.Numbers(frames), table.ConstantAxis(centres).Rows(len(frames)), table.Lists(table.Numbers(values), len(frames))}
	return array.NewRecord(curveSchema, arrays, int64(len(frames)))
}

func upTo(count int) (frames []int64) {
	for frame := range int64(count) {
		frames = append(frames, frame)
	}
	return frames
}

// sketched takes a record in pieces, as tiles bring it.
func sketched(tb testing.TB, record arrow.Record) *Sketch {
	s := testenv.Must(New(record.Schema()))(tb)
	for from := int64(0); from < record.NumRows(); from += 37 {
		s.Add(record.NewSlice(from, min(from+37, record.NumRows())))
	}
	return s
}

func (s *Sketch) find(t *testing.T, title string) plot {
	t.Helper()
	plots := s.plots()
	i := slices.IndexFunc(plots, func(p plot) bool { return p.title == title })
	if i < 0 {
		t.Fatalf("none of %d plots is %q", len(plots), title)
	}
	return plots[i]
}

// expect checks each value of a plot, given the edges of its cell.
func expect(t *testing.T, p plot, want func(x0, x1, y0, y1 float64) float64) {
	t.Helper()
	if len(p.values) != p.x.cells()*max(p.y.cells(), 1) {
		t.Fatalf("%s has %d values for %d×%d cells", p.title, len(p.values), p.y.cells(), p.x.cells())
	}
	for i, got := range p.values {
		x, y := p.x.edges[i%p.x.cells():], []float64{0, 0}
		if !p.flat() {
			y = p.y.edges[i/p.x.cells():]
		}
		if w := want(x[0], x[1], y[0], y[1]); math.IsNaN(w) != math.IsNaN(got) || math.Abs(got-w) > 1e-6*math.Abs(w) {
			t.Fatalf("%s is %v over %v and %v, want %v", p.title, got, x[:2], y[:2], w)
		}
	}
}

func TestEveryFrameCountsInTheMeanCurveAndTheWaterfall(t *testing.T) {
	const frames, bins = 3001, 1003
	s := sketched(t, curveRecord(upTo(frames), bins, func(frame int64, bin int) float64 {
		if bin < 16 {
			return math.NaN()
		}
		return float64(frame) + 7*float64(bin)
	}))
	linear := func(q0, q1, first, end float64) float64 {
		if q1 < 1.6 {
			return math.NaN()
		}
		return (first+end-1)/2 + 70*(q0+q1)/2
	}
	expect(t, s.find(t, "Mean curve"), func(q0, q1, _, _ float64) float64 { return linear(q0, q1, 0, frames) })
	waterfall := s.find(t, "Waterfall")
	expect(t, waterfall, linear)
	expect(t, waterfall.within(1000, new(shelf[float64])), linear)
	if rows := waterfall.y.cells(); rows > waterfallRows || rows < waterfallRows/2 || waterfall.y.edges[rows] != frames || waterfall.x.label != "q (nm⁻¹)" {
		t.Errorf("the waterfall has %d rows up to frame %v, against %s", rows, waterfall.y.edges[rows], waterfall.x.label)
	}
}

func TestMissingAndRejectedFramesAreGapsAndNotZeros(t *testing.T) {
	s := sketched(t, curveRecord([]int64{0, 1, 2, 7}, 3, func(frame int64, _ int) float64 { return []float64{3, math.NaN(), 3}[min(frame, 2)] }))
	expect(t, s.find(t, "Mean curve"), func(_, _, _, _ float64) float64 { return 3 })
	expect(t, s.find(t, "Waterfall"), func(_, _, first, _ float64) float64 {
		if first == 1 || first == 3 {
			return math.NaN()
		}
		return 3
	})
}

func TestATrendKeepsOneBadFrameAmongMany(t *testing.T) {
	var rows [][]float64
	for frame := range 100_000 {
		rows = append(rows, []float64{float64(frame), 5, 1000})
	}
	rows[54_321][2] = 0
	p := sketched(t, scalars([]string{"frame", "i0", "sum"}, rows...)).plots()[0]
	for _, p := range []plot{p, p.within(50, new(shelf[float64]))} {
		dip := slices.Index(p.low, 0)
		if p.title != "sum" || len(p.values) > trendPoints || dip < 0 || p.x.edges[dip] > 54_321 || p.x.edges[dip+1] <= 54_321 || p.high[dip] != 1000 {
			t.Errorf("%s has %d points, and its dip at %d", p.title, len(p.values), dip)
		}
	}
}

func TestDenseAndSparseHistogramsKeepEveryCount(t *testing.T) {
	for _, sparse := range []bool{false, true} {
		random, total := rand.New(rand.NewPCG(1, 2)), 0.0
		var rows [][]float64
		for i := range 300 * 700 {
			time, energy, count := float64(i/700)/4, float64(i%700)*3, float64(max(0, random.IntN(500)-490))
			if total += count; count > 0 || !sparse {
				rows = append(rows, []float64{time, time + 0.25, energy, energy + 3, count})
			}
		}
		s := sketched(t, scalars([]string{"time_lo", "time_hi", "energy_lo", "energy_hi", "count"}, rows...))
		for title, binSize := range map[string]float64{"Histogram": 0.75, "Summed to time": 0.25, "Summed to energy": 3} {
			p, sum := s.find(t, title), 0.0
			for i, mean := range p.values {
				x, size := p.x.edges[i%p.x.cells():], 1.0
				if y := i / p.x.cells(); !p.flat() {
					size = p.y.edges[y+1] - p.y.edges[y]
				}
				sum += mean * (x[1] - x[0]) * size / binSize
			}
			if math.Abs(sum-total) > 1e-6 || !slices.IsSorted(p.x.edges) {
				t.Errorf("sparse %v: %s holds %v of %v counts", sparse, title, sum, total)
			}
		}
	}
}

func TestHitsAreCountedByPlaceAndByFrame(t *testing.T) {
	s := sketched(t, scalars([]string{"frame", "y", "x", "sum"}, []float64{0, 10, 20, 99}, []float64{0, 11, 21, 99}, []float64{3, 900, 2000, 99}))
	expect(t, s.find(t, "Hits per frame"), func(first, _, _, _ float64) float64 { return map[float64]float64{0: 2, 3: 1}[first] })
	for _, p := range []plot{s.find(t, "Hits"), s.find(t, "Hits").within(300, new(shelf[float64]))} {
		expect(t, p, func(x0, x1, y0, y1 float64) (hits float64) {
			for _, at := range [][2]float64{{10, 20}, {11, 21}, {900, 2000}} {
				if y0 <= at[0] && at[0] < y1 && x0 <= at[1] && at[1] < x1 {
					hits++
				}
			}
			return hits
		})
	}
}

func TestAnImageIsAveragedInSquaresWholeOrInBands(t *testing.T) {
	const height, width = 301, 1100
	pixels := make([]int32, height*width)
	for i := range pixels {
		pixels[i] = int32(i/width*2000 + i%width)
	}
	schema := arrow.NewSchema([]arrow.Field{table.ImageField("signal", dtype.Int32, "counts", height, width)}, nil)
	for _, bands := range []int{1, 43} {
		p := sketched(t, array.NewRecord(schema, []arrow.Array{table.Lists(table.Numbers(pixels), bands)}, int64(bands))).find(t, "First frame")
		expect(t, p, func(x0, x1, y0, y1 float64) float64 { return (y0+y1-1)*1000 + (x0+x1-1)/2 })
		if p.x.edges[1] != 3 || p.y.edges[1] != 3 || p.value != "signal (counts)" {
			t.Errorf("%s is in blocks of %v×%v", p.value, p.y.edges[1], p.x.edges[1])
		}
	}
}

func TestASingleRowIsSpelledOut(t *testing.T) {
	versions := testenv.Must(sketched(t, scalars([]string{"x", "y", "sigma", "accepted"}, []float64{1023.456, 511.5, 0.02, 1})).Encode())(t)
	var got wireSketch
	if err := json.Unmarshal(versions[0], &got); err != nil || got.Title != "Beam centre" || got.Facts[0] != (fact{"x", "1023.456"}) || versions[1] != nil {
		t.Errorf("%v: %q", err, versions)
	}
}

func FuzzAnyPlacesGiveASketch(f *testing.F) {
	for _, values := range [][]float64{{0, 1, 2}, {math.NaN(), math.Inf(1), -1e308}, {1e308, -1e308, 5e-324}, {1 << 53, 3, -7}} {
		f.Add(values[0], values[1], values[2])
	}
	f.Fuzz(func(t *testing.T, a, b, c float64) {
		var rows [][]float64
		for i := range 600 {
			rows = append(rows, []float64{a * float64(i), b + float64(i%7), c, b * float64(i), a})
		}
		for _, names := range [][]string{{"frame", "y", "x", "sum"}, {"frame", "frames", "max"}, {"a_lo", "a_hi", "b_lo", "b_hi", "count"}} {
			if versions, err := sketched(t, scalars(names, rows...)).Encode(); err != nil || !json.Valid(versions[0]) {
				t.Errorf("%v: %v", names, err)
			}
		}
	})
}

// BenchmarkCurves gives the time for each curve of 1000 bins in scans of several lengths, and for encoding a scan.
func BenchmarkCurves(b *testing.B) {
	const tile = 32
	frames := upTo(tile)
	record := curveRecord(frames, 1000, func(int64, int) float64 { return rand.Float64() })
	scan := func(length int) *Sketch {
		s := testenv.Must(New(curveSchema))(b)
		for first := 0; first < length; first += tile {
			for i := range frames {
				frames[i] = int64(first + i)
			}
			s.Add(record.NewSlice(0, int64(min(tile, length-first))))
		}
		return s
	}
	for _, length := range []int{1, 100, 512, 4096, 65536} {
		b.Run(fmt.Sprint("gather ", length), func(b *testing.B) { measure(b, length, func() { scan(length).Release() }) })
		b.Run(fmt.Sprint("whole ", length), func(b *testing.B) {
			measure(b, 1, func() {
				s := scan(length)
				testenv.Must(s.Encode())(b)
				s.Release()
			})
		})
	}
}

// measure reports the processor's time, which a busy machine disturbs less than the clock's.
func measure(b *testing.B, items int, work func()) {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := used()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(used()-before)/float64(b.N*items), "cpu-ns/item")
}
