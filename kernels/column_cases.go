package kernels

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
)

// columnCase bins a stored column by itself, with values on the edges, beside them and outside.
func columnCase[T dtype.Number](element dtype.Type, lo, hi float64, bins int) func(*trial) {
	return func(t *trial) {
		const n = 2*4096 + 77 // two blocks' wide loads, and a rest
		for _, axis := range []*expr.Axis{t.axis(expr.LinearAxis(lo, hi, bins)), t.axis(expr.GivenAxis([]float64{lo, lo + (hi-lo)/7, hi}))} {
			values := randomValues(n, func() T {
				edge := axis.Edges[t.IntN(len(axis.Edges))]
				beside := float64(math.Nextafter32(float32(edge), float32(t.IntN(2))*1e30))
				if element.IsFloat() && t.IntN(50) == 0 {
					return T(t.unruly(1e30))
				}
				return T([...]float64{edge, beside, lo + float64((hi-lo)*(float64(1.2*t.Float64())-0.1))}[t.IntN(3)])
			})
			var p expr.Program
			p.Bin(expr.Column(0, element), axis, "")
			events := t.events(&p, input(t, values))
			events.N, events.Verdicts = n, t.alloc(n)
			t.histogram(events, axis.Bins(), false)
		}
	}
}

func init() {
	cases["column/float32"] = columnCase[float32](dtype.Float32, -0.3, 16666.6, 8192)
	cases["column/coarse edges"] = columnCase[float64](dtype.Float64, 1e15, 1e15+11, 17)
	cases["column/uint32"] = columnCase[uint32](dtype.Uint32, 3e9, 3e9+1000, 256)
	cases["column/int32"] = columnCase[int32](dtype.Int32, -500, 500, 1000)
	cases["column/int16"] = columnCase[int16](dtype.Int16, -50.5, 900, 9)
}
