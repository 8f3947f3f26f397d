package kernels

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
	"jobrunner/internal/vector"
)

func TestSumsAreTheExactOnesRoundedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limbs, reach := operand.WeightLimbs, 128
		if rapid.Bool().Draw(t, "variance") {
			limbs, reach = operand.VarianceLimbs, 256
		}
		sum, exact := make([]uint64, limbs), new(big.Float).SetPrec(1000)
		centre := rapid.IntRange(-reach, reach-1).Draw(t, "centre")
		for range rapid.IntRange(1, 12).Draw(t, "terms") {
			// Terms about 53 bits apart make ties, which bits far below must break.
			exponent := centre - rapid.SampledFrom([]int{0, 0, 1, 52, 53, 54, 64, 117, 200}).Draw(t, "below")
			digits := rapid.SampledFrom([]float64{1, -1, 1 + 0x1p-52, 2 - 0x1p-52, -2 + 0x1p-52, math.Pi / 2}).Draw(t, "digits")
			term := math.Ldexp(digits, max(exponent, -reach))
			accumulate(sum, term, addAlone)
			exact.Add(exact, big.NewFloat(term))
		}
		if want, _ := exact.Float64(); rounded(sum) != want {
			t.Fatalf("the sum is %x, want %x", rounded(sum), want)
		}
	})
}

func hostBuffer[T any](values []T) device.Buffer { return device.HostBuffer(dtype.Bytes(values)) }

// The CPU guesses a float32's bin while few are near an edge, so each vector has one or two that are.
func TestFloatsNearAnEdgeGoWhereASearchPutsThem(t *testing.T) {
	q := testenv.Must(cpu.Open().NewQueue())(t)
	rapid.Check(t, func(t *rapid.T) {
		span := math.Ldexp(rapid.Float64Range(1, 2).Draw(t, "span"), rapid.IntRange(-110, 110).Draw(t, "exponent"))
		lo := span * rapid.SampledFrom([]float64{0, 0.013, -0.5, -1, -3.3, 7.7}).Draw(t, "start")
		axis, err := expr.LinearAxis(lo, lo+span, rapid.SampledFrom([]int{1, 3, 100, 1023, 4096, 20000}).Draw(t, "bins"))
		if err != nil {
			t.Fatal(err)
		}
		random, bins := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), axis.Bins()
		values, want := make([]float32, 64*vector.Events), make([]int64, bins+2)
		for i := range values {
			if values[i] = float32(lo + span*(float64(random.Int64N(bins))+0.5)/float64(bins)); random.IntN(200) == 0 {
				edge := [...]int64{0, bins, random.Int64N(bins)}[min(random.IntN(8), 2)]
				values[i] = float32(axis.Edges[edge] + 0x1p-22*random.NormFloat64()*random.Float64()*(span+math.Abs(lo)))
			}
			want[expr.RankOf(axis.Edges, float64(values[i]))]++
		}
		var p expr.Program
		p.Bin(expr.Column(0, dtype.Float32), axis, "")
		counts, tallies := make([]int64, bins), make([]int64, expr.MaxReasons+1)
		events := operand.Events{Code: hostBuffer(p.Code), Tables: hostBuffer(p.Tables), N: int64(len(values))}
		events.Columns[0] = hostBuffer(values)
		CountAndTally(q, events, operand.Histogram{Bins: bins, Counts: hostBuffer(counts)}, hostBuffer(tallies))
		if got := slices.Concat(tallies[1+expr.Below:][:1], counts, tallies[1+expr.Above:][:1]); !slices.Equal(got, want) {
			t.Fatal("the counts differ from those of a search")
		}
	})
}

func TestStripesLoseNothingWhenTheirCountsFill(t *testing.T) {
	const n = 3<<16 + 700
	values := make([]float32, 2*n)
	for i := range n {
		values[2*i], values[2*i+1] = 5, -1
	}
	for _, bins := range []int64{8, 1 << 16} {
		var p expr.Program
		p.Bin(expr.Column(0, dtype.Float32), testenv.Must(expr.LinearAxis(0, float64(bins), int(bins)))(t), "")
		counts, tallies := make([]int64, bins), make([]int64, expr.MaxReasons+1)
		h := operand.Histogram{Bins: bins, Counts: hostBuffer(counts)}
		h.Stripes = hostBuffer(make([]int64, h.StripeBytes()/8))
		var before int64
		if s := stripeOf(&h, 0); s.wide != nil {
			before = math.MaxUint32 - 2000
			s.held, s.wide[expr.MaxReasons+5] = before, uint32(before)
		}
		events := operand.Events{Code: hostBuffer(p.Code), Tables: hostBuffer(p.Tables), N: 2 * n}
		events.Columns[0] = hostBuffer(values)
		q := testenv.Must(cpu.Open().NewQueue())(t)
		CountAndTally(q, events, h, hostBuffer(tallies))
		FinishHistogram(q, h, device.Buffer{}, device.Buffer{})
		if counts[5] != before+n || tallies[1+expr.Below] != n {
			t.Errorf("of %d bins, one has %d events, and %d are below; want %d and %d", bins, counts[5], tallies[1+expr.Below], before+n, n)
		}
	}
}

func BenchmarkCountEvents(b *testing.B) {
	const n = 1 << 21
	ids := randomValues(n, func() uint32 { return rand.Uint32N(1 << 20) })
	times := randomValues(n, func() float32 { return 100 + 19900*rand.Float32() })
	id, time := expr.Column(0, dtype.Uint32), expr.Column(1, dtype.Float32)
	type axis struct {
		value *expr.Expr
		*expr.Axis
	}
	linear := func(value *expr.Expr, top float64, bins int) axis {
		return axis{value, testenv.Must(expr.LinearAxis(0, top, bins))(b)}
	}
	for name, axes := range map[string][]axis{
		"spectrum": {linear(time, 20000, 4096)},
		"log":      {{time, testenv.Must(expr.LogAxis(100, 20000, 4096))(b)}},
		"image":    {linear(id.With(expr.Div, 1024).Unary(expr.Floor), 1024, 1024), linear(id.With(expr.Mod, 1024), 1024, 1024)},
		"map":      {linear(id, 1<<20, 1024), linear(time, 20000, 1024)},
	} {
		b.Run(name, func(b *testing.B) {
			var p expr.Program
			h := operand.Histogram{Bins: 1}
			for _, a := range axes {
				p.Bin(a.value, a.Axis, "")
				h.Bins *= a.Bins()
			}
			dev := cpu.Open()
			h.Counts, h.Stripes = hostBuffer(make([]int64, h.Bins)), testenv.Must(dev.Alloc(h.StripeBytes()))(b)
			defer func() { _ = dev.Free(h.Stripes) }()
			events := operand.Events{Code: hostBuffer(p.Code), Tables: hostBuffer(p.Tables), N: n, Verdicts: hostBuffer(make([]byte, n))}
			for i, column := range p.Columns {
				events.Columns[i] = [...]device.Buffer{hostBuffer(ids), hostBuffer(times)}[column]
			}
			q := testenv.Must(dev.NewQueue())(b)
			tallies := hostBuffer(make([]int64, expr.MaxReasons+1))
			for b.Loop() {
				CountAndTally(q, events, h, tallies)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/event")
		})
	}
}
