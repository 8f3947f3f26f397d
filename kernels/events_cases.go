package kernels

import (
	"fmt"
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

// trialEvents ends within a vector of the CPU and within a block of a GPU.
const trialEvents = blockEvents + vector.Events + 77

func (t *trial) events(p *expr.Program, columns ...device.Buffer) operand.Events {
	t.must(p.Err)
	e := operand.Events{
		Code: input(t, p.Code), Length: int64(len(p.Code)), Tables: input(t, p.Tables),
		First: 1 << 33, N: trialEvents, Verdicts: t.alloc(trialEvents),
	}
	for i, column := range p.Columns {
		e.Columns[i] = columns[column]
	}
	return e
}

func (t *trial) evaluate(e *expr.Expr, columns ...device.Buffer) {
	var p expr.Program
	p.Leave(e)
	values := t.alloc(8 * trialEvents)
	Evaluate(t.q, t.events(&p, columns...), values, dtype.Float64)
	expect[float64](t, values)
}

// awkwardColumn has many equal values, whole numbers, both zeros and what is not finite.
func (t *trial) awkwardColumn() device.Buffer {
	return input(t, randomValues(trialEvents, func() float64 {
		if t.IntN(2) == 0 {
			return float64(t.IntN(9)-4) * float64(1-2*t.IntN(2))
		}
		return float64(t.unruly(40))/3 - 2
	}))
}

// aroundEdges has values on the edges, one step from them, and far outside.
func (t *trial) aroundEdges(axis *expr.Axis) device.Buffer {
	made := 0
	return input(t, randomValues(trialEvents, func() float64 {
		bin := t.Int64N(axis.Bins())
		lo, hi := axis.Edges[bin], axis.Edges[bin+1]
		edge, top := [2]float64{lo, hi}[t.IntN(2)], axis.Edges[axis.Bins()]
		choices := [...]float64{
			edge, math.Nextafter(edge, math.Inf(-1)), math.Nextafter(edge, math.Inf(1)), lo + float64((hi-lo)*t.Float64()),
			[...]float64{top, math.Nextafter(top, 0), math.Nextafter(axis.Edges[0], -1e300), 1e19, math.Inf(-1), math.NaN()}[t.IntN(6)],
		}
		choice := choices[t.IntN(len(choices))]
		if made++; made < vector.Events*3/2 && !(choice >= axis.Edges[0] && choice < top) {
			return lo // vector code has a way of its own while all values are inside
		}
		return choice
	}))
}

func (t *trial) axis(axis *expr.Axis, err error) *expr.Axis {
	t.must(err)
	return axis
}

// histogram counts the events with and without the stripes, and both with verdicts and with tallies in their place.
func (t *trial) histogram(events operand.Events, bins int64, weighted bool) {
	h := operand.Histogram{Bins: bins, Counts: input(t, make([]int64, bins))}
	var weights, variances device.Buffer
	if weighted {
		h.Sums, weights, variances = input(t, make([]uint64, bins*operand.SumLimbs)), t.alloc(8*bins), t.alloc(8*bins)
	}
	tallies, unread := input(t, make([]int64, expr.MaxReasons+1)), events
	unread.Verdicts = t.alloc(events.N)
	CountAndTally(t.q, unread, h, tallies)
	if t.q.Host() && mayVectorize(t.q) {
		h.Stripes = input(t, make([]byte, 2*h.StripeBytes()))
	}
	CountEvents(t.q, events, h)
	CountAndTally(t.q, unread, h, tallies)
	FinishHistogram(t.q, h, weights, variances)
	expect[int64](t, h.Counts, tallies)
	expect[uint8](t, events.Verdicts)
	expect[float64](t, weights, variances)
}

var firstColumn, secondColumn = expr.Column(0, dtype.Float64), expr.Column(1, dtype.Float64)

func loadCase(t *trial) {
	for element := dtype.Uint8; element <= dtype.Float64; element++ {
		var stored []byte
		for range trialEvents {
			stored = append(stored, dtype.Bytes([]uint64{scene{element: element}.randomBits(t)})[:element.Size()]...)
		}
		t.evaluate(expr.Column(0, element).With(expr.Sub, 0x1p63), input(t, stored))
		t.evaluate(expr.Column(0, element), input(t, stored))
	}
}

func arithmeticCase(t *trial) {
	x, y := t.awkwardColumn(), t.awkwardColumn()
	for op := expr.Add; op <= expr.Unless; op++ {
		t.evaluate(firstColumn.Binary(op, secondColumn), x, y)
		t.evaluate(firstColumn.With(op, -3), x)
		t.evaluate(expr.Constant(2).Binary(op, firstColumn.Binary(expr.Sub, secondColumn)), x, y)
	}
	for op := expr.Abs; op <= expr.Floor; op++ {
		t.evaluate(firstColumn.Unary(op), x)
	}
	t.evaluate(firstColumn.Step([]float64{-3, 0, 0, 2.5}, []float64{5, 6, 7}), x)
	t.evaluate(firstColumn.Rank([]float64{-4, -3, -1, 0, 0, 1, 2, 3, 3.5, 4, 9}), x)
	t.evaluate(firstColumn.Within(expr.Intervals{}), x)
	deep := expr.RecordNumber().With(expr.Mod, 7).Binary(expr.Add, firstColumn)
	for level := range expr.StackDepth - 2 {
		deep = deep.With(expr.Mul, float64(level+2)).Binary(expr.Sub, deep)
	}
	t.evaluate(deep, x)

	var p expr.Program
	p.Leave(firstColumn)
	narrow := t.alloc(4 * trialEvents)
	Evaluate(t.q, t.events(&p, x), narrow, dtype.Float32)
	expect[float32](t, narrow)
}

func verdictsCase(t *trial) {
	var strict, lax expr.Program
	strict.Require(firstColumn, "")
	strict.Require(secondColumn.With(expr.Less, 1), "")
	lax.Require(secondColumn, "")
	x, y := t.awkwardColumn(), t.awkwardColumn()
	first, later := t.events(&strict, x, y), t.events(&lax, x, y)
	Evaluate(t.q, first, device.Buffer{}, dtype.Float64)
	Evaluate(t.q, later, device.Buffer{}, dtype.Float64)
	for _, second := range []device.Buffer{{}, later.Verdicts} {
		counts := input(t, make([]int64, expr.MaxReasons+1))
		TallyVerdicts(t.q, first.Verdicts, second, trialEvents, counts)
		expect[int64](t, counts)
		expect[uint8](t, first.Verdicts)
	}
}

func axesCase(t *trial) {
	axes := []*expr.Axis{
		t.axis(expr.LinearAxis(-0.01, 1.99, 20)), t.axis(expr.LinearAxis(339469100.1, 339469100.2, 700)),
		t.axis(expr.LinearAxis(1e15, 1e15+8, 16)), t.axis(expr.LogAxis(0.9, 7e4, 300)),
		t.axis(expr.GivenAxis([]float64{-5, 0, 1e-9, 2e-9, 3e-9, 1, 1e6})), t.axis(expr.LinearAxis(0, 1, 1)),
		t.axis(expr.LinearAxis(0, 1, 49)), // 49 × (1/49) is below 1
	}
	for i, axis := range axes {
		var p expr.Program
		next := axes[(i+1)%len(axes)]
		p.Bin(firstColumn, axis, "")
		p.Require(expr.RecordNumber().With(expr.Mod, 5), "")
		p.Bin(secondColumn, next, "")
		t.histogram(t.events(&p, t.aroundEdges(axis), t.aroundEdges(next)), axis.Bins()*next.Bins(), false)
	}
}

func weightsCase(t *trial, bins int) {
	var p expr.Program
	axis := t.axis(expr.LinearAxis(0, 1, bins))
	p.Bin(firstColumn, axis, "")
	p.Leave(secondColumn)
	p.Leave(secondColumn.Binary(expr.Mul, secondColumn))
	weights := randomValues(trialEvents, func() float64 {
		return math.Ldexp(float64(t.IntN(3)-1)*(1+float64(t.IntN(2))*t.Float64()), [...]int{-128, 127, 0, 64, t.IntN(256) - 128}[t.IntN(5)])
	})
	t.histogram(t.events(&p, t.aroundEdges(axis), input(t, weights)), int64(bins), true)
}

func quantileCase(t *trial) {
	const rows, bins = 300, 5
	counts := input(t, randomValues(rows*bins, func() int64 { return t.Int64N(2) << t.IntN(40) }))
	for _, fraction := range []float64{0, 0.3, 1} {
		values := t.alloc(8 * rows)
		Quantile(t.q, counts, rows, bins, input(t, []float64{1, 2, 3, 5, 8, 13}), fraction, values)
		expect[float64](t, values)
	}
}

func init() {
	cases["events/loads"], cases["events/arithmetic"], cases["events/verdicts"] = loadCase, arithmeticCase, verdictsCase
	cases["histogram/axes"], cases["histogram/quantile"] = axesCase, quantileCase
	for _, bins := range []int{3, 400, sharedBins + 1} {
		cases[fmt.Sprint("histogram/weights in ", bins)] = func(t *trial) { weightsCase(t, bins) }
	}
}
