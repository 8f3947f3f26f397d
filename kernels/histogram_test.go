package kernels

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/testenv"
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
			for b.Loop() {
				CountEvents(q, events, h)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/event")
		})
	}
}
