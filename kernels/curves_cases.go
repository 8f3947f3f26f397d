package kernels

import (
	"fmt"
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

// plot is a kind of curves that every kernel which reads curves is tried on.
type plot struct {
	n, bins           int64
	sums, own, common bool
}

func eachPlot(kernel string, run func(*trial, plot)) {
	for _, p := range []plot{{n: 1, bins: 1}, {n: 5, bins: 300, own: true}, {n: 3, bins: 513, sums: true}, {n: 33, bins: 70, sums: true, own: true, common: true}} {
		cases[fmt.Sprintf("%s/%d x %d", kernel, p.n, p.bins)] = func(t *trial) { run(t, p) }
	}
}

func randomBuffer[T any](t *trial, present bool, n int64, next func() T) device.Buffer {
	if !present {
		return device.Buffer{}
	}
	return input(t, randomValues(n, next))
}

// curves makes curves with some empty bins. The second is all NaN, and the third has no sigma.
func (p plot) curves(t *trial) operand.Curves {
	n, nan := p.n*p.bins, float32(math.NaN())
	intensity, sigma, norm := randomValues(n, t.Float32), randomValues(n, t.Float32), randomValues(n, t.ExpFloat64)
	for i := range n {
		switch row := i / p.bins; {
		case row == 1:
			intensity[i], sigma[i], norm[i] = nan, nan, math.NaN()
		case row == 2:
			sigma[i] = nan
		case t.IntN(5) == 0:
			intensity[i], sigma[i], norm[i] = nan, nan, 0
		}
	}
	part := func(present bool) device.Buffer {
		return randomBuffer(t, present, n, func() float32 { return t.Float32() / 4 })
	}
	c := operand.Curves{Intensity: input(t, intensity), Sigma: input(t, sigma), Own: part(p.own), Common: part(p.common), N: p.n, Bins: p.bins}
	if p.sums {
		sum := func() device.Buffer { return input(t, randomValues(n, t.ExpFloat64)) }
		c.Signal, c.Variance, c.Norm, c.Count = sum(), sum(), input(t, norm), sum()
	}
	return c
}

func (t *trial) expectCurves(c operand.Curves) {
	expect[float32](t, c.Intensity, c.Sigma, c.Own, c.Common)
	expect[float64](t, c.Signal, c.Variance, c.Norm, c.Count)
}

func (t *trial) zeros(present bool, n int64) device.Buffer {
	return randomBuffer(t, present, n, func() float64 { return 0 })
}

func (t *trial) emptyTotals(n int64, stated, common bool) operand.Totals {
	return operand.Totals{Value: t.zeros(true, n), Count: t.zeros(true, n), Own: t.zeros(true, n), Stated: t.zeros(stated, n), Common: t.zeros(common, n)}
}

func (t *trial) expectTotals(totals operand.Totals) {
	expect[float64](t, totals.Value, totals.Count, totals.Own, totals.Stated, totals.Common)
}

// totals adds up some of the curves, though not the one without sigma.
func (p plot) totals(t *trial, curves operand.Curves) (operand.Totals, operand.Selection) {
	scores := randomValues(max(p.n, 3), t.Float64)
	scores[0], scores[2] = 0, math.NaN()
	totals, rows := t.emptyTotals(p.bins, true, p.common), operand.Selection{Scores: input(t, scores), Limit: 0.8}
	MergeAdd(t.q, curves, rows, totals, operand.SumTotals{})
	return totals, rows
}

func init() {
	eachPlot("merge", func(t *trial, p plot) {
		sum := func() device.Buffer { return t.zeros(p.sums, p.bins) }
		sums := operand.SumTotals{Signal: sum(), Norm: sum(), Count: sum(), Own: sum(), Common: sum()}
		totals, rows := p.totals(t, p.curves(t))
		mean := plot{1, p.bins, p.sums, p.own, p.common}.curves(t)
		for _, rows := range []operand.Selection{rows, {}} {
			MergeAdd(t.q, p.curves(t), rows, totals, sums)
			MergeFinish(t.q, totals, sums, mean)
			t.expectTotals(totals)
			t.expectCurves(mean)
		}
	})
	eachPlot("refer", func(t *trial, p plot) {
		ref := operand.Reference{Scale: 0.9}
		ref.Totals, _ = p.totals(t, p.curves(t))
		for ref.Divides = range int64(2) {
			to := p.curves(t)
			ReferCurves(t.q, p.curves(t), ref, to)
			t.expectCurves(to)
		}
	})
	eachPlot("combine", func(t *trial, p plot) {
		p.sums = true
		to := p.curves(t)
		Combine(t.q, p.curves(t), p.curves(t), 0.3, 1.7, to)
		t.expectCurves(to)
		Combine(t.q, to, p.curves(t), 1, 0.1, to)
		t.expectCurves(to)
	})
	eachPlot("scale", func(t *trial, p plot) {
		p.sums = true
		from, to, factors := p.curves(t), p.curves(t), input(t, randomValues(p.n, t.ExpFloat64))
		Scale(t.q, from.Intensity, to.Intensity, dtype.Float32, p.bins, factors, 1)
		Scale(t.q, to.Variance, to.Variance, dtype.Float64, p.bins, factors, 2)
		Scale(t.q, from.Norm, to.Norm, dtype.Float64, p.bins, factors, -1)
		t.expectCurves(to)
	})
	eachPlot("score", func(t *trial, p plot) {
		curves, scores := p.curves(t), t.alloc(8*p.n)
		totals, members := p.totals(t, curves)
		for _, baseline := range []operand.Totals{{}, totals} {
			Score(t.q, curves, baseline, members, scores)
			expect[float64](t, scores)
		}
	})
}
