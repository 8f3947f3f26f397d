package kernels

import (
	"math"

	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/vector"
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

// pixelNumberCase bins quotients and remainders of integers, with values where either steps and at the ends of the type.
func pixelNumberCase[T int32 | uint32](element dtype.Type) func(*trial) {
	return func(t *trial) {
		id := expr.Column(0, element)
		for _, by := range []float64{1, 3, 304, 1024, 65537, 1<<31 - 1, 2.5} {
			made := 0
			ids := randomValues(trialEvents, func() T {
				if made++; made > 2*vector.Events-3 { // a large or negative one sends its whole vector to the byte code
					return T(t.Uint32())
				}
				near := [...]int64{t.Int64N(40), t.Int64N(1 << 31), (1<<31 - 1) / int64(by)}[t.IntN(3)]
				return T(min(max(near%((1<<31)/int64(by)+1)*int64(by)+t.Int64N(3)-1, 0), 1<<31-1))
			})
			row := id.With(expr.Div, by).Unary(expr.Floor)
			for _, pair := range [][2]*expr.Expr{{row, id.With(expr.Mod, by)}, {row.With(expr.Mod, 37), id}} {
				first, second := t.axis(expr.LinearAxis(1.5, 33.5, 8)), t.axis(expr.LinearAxis(-7, -7+30*math.Ceil(min(by, 3e7)/3), 30))
				var p expr.Program
				p.Require(expr.RecordNumber().With(expr.Mod, 9), "")
				p.Bin(pair[0], first, "")
				p.Bin(pair[1], second, "")
				t.histogram(t.events(&p, input(t, ids)), first.Bins()*second.Bins(), false)
			}
		}
	}
}

func init() {
	cases["column/parts of uint32"], cases["column/parts of int32"] = pixelNumberCase[uint32](dtype.Uint32), pixelNumberCase[int32](dtype.Int32)
	cases["column/float32, last edge apart"] = columnCase[float32](dtype.Float32, 0, 1, 49)
	cases["column/float32, bins finer than values"] = columnCase[float32](dtype.Float32, 1e7, 1e7+30, 700)
	cases["column/float32, edges beyond its range"] = columnCase[float32](dtype.Float32, -4e38, 4e38, 20000)
	cases["column/uint32, whole bins"] = columnCase[uint32](dtype.Uint32, 999.5, 999.5+7*300, 300)
	cases["column/float32"] = columnCase[float32](dtype.Float32, -0.3, 16666.6, 8192)
	cases["column/coarse edges"] = columnCase[float64](dtype.Float64, 1e15, 1e15+11, 17)
	cases["column/uint32"] = columnCase[uint32](dtype.Uint32, 3e9, 3e9+1000, 256)
	cases["column/int32"] = columnCase[int32](dtype.Int32, -500, 500, 1000)
	cases["column/int16"] = columnCase[int16](dtype.Int16, -50.5, 900, 9)
}
