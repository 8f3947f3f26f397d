package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

type mergeArgs struct {
	curves operand.Curves
	rows   operand.Selection
	totals operand.Totals
	sums   operand.SumTotals
}

// MergeAdd adds the selected curves to the totals, in order, leaving out bins that are NaN. The sums may be empty.
func MergeAdd(q device.Queue, curves operand.Curves, rows operand.Selection, totals operand.Totals, sums operand.SumTotals) {
	a := mergeArgs{curves, rows, totals, sums}
	perItem(q, "merge_add", curves.Bins, a, a.add)
	if sums.Signal.Size > 0 {
		perItem(q, "merge_add_sums", curves.Bins, a, a.addSums)
	}
}

// MergeFinish turns totals into one curve: their mean, and their sums if it has room for those.
func MergeFinish(q device.Queue, totals operand.Totals, sums operand.SumTotals, curve operand.Curves) {
	a := mergeArgs{curves: curve, totals: totals, sums: sums}
	perItem(q, "merge_finish", curve.Bins, a, a.finish)
}

func admits(s operand.Selection, row int64) bool {
	return s.Scores.Size == 0 || float64s(s.Scores)[row] <= s.Limit
}

// starts is where each selected curve begins.
func (a *mergeArgs) starts() (starts []int64) {
	for row := range a.curves.N {
		if admits(a.rows, row) {
			starts = append(starts, row*a.curves.Bins)
		}
	}
	return starts
}

func (a *mergeArgs) add() {
	curves, totals, starts := viewCurves(a.curves), viewTotals(a.totals), a.starts()
	for bin := range a.curves.Bins {
		t := totals.load(bin)
		for _, start := range starts {
			t.add(curves.load(start + bin))
		}
		totals.store(bin, t)
	}
}

func (a *mergeArgs) addSums() {
	c, s := viewCurves(a.curves), &a.sums
	signal, norm, count, own, common := float64s(s.Signal), float64s(s.Norm), float64s(s.Count), float64s(s.Own), float64s(s.Common)
	for _, start := range a.starts() {
		for bin := range a.curves.Bins {
			if i := start + bin; !math.IsNaN(float64(c.intensity[i])) {
				shared := float64(c.common.at(i) * c.norm[i])
				signal[bin] += c.signal[i]
				norm[bin] += c.norm[i]
				count[bin] += c.count[i]
				own[bin] += greater(c.variance[i]-square(shared), 0)
				common[bin] += shared
			}
		}
	}
}

func (a *mergeArgs) finish() {
	c, totals := viewCurves(a.curves), viewTotals(a.totals)
	for bin := range a.curves.Bins {
		t := totals.load(bin)
		if c.store(bin, t.mean()); len(c.signal) > 0 {
			c.signal[bin], c.norm[bin], c.count[bin] = float64s(a.sums.Signal)[bin], float64s(a.sums.Norm)[bin], float64s(a.sums.Count)[bin]
			c.variance[bin] = float64s(a.sums.Own)[bin] + square(float64s(a.sums.Common)[bin])
		}
	}
}

type scoreArgs struct {
	curves   operand.Curves
	baseline operand.Totals
	members  operand.Selection
	scores   device.Buffer
}

// Score gives each curve a float64: its reduced χ² against the mean of the baseline, which holds the members.
// It is NaN for a curve that is all NaN, infinite for one without sigma, and 0 if there is nothing to compare with.
//
// A bin's variance is taken as no less than that of the baseline's curves, since a count that falls short
// also understates its own variance. Every 256th bin is added up, and then those sums.
func Score(q device.Queue, curves operand.Curves, baseline operand.Totals, members operand.Selection, scores device.Buffer) {
	a := scoreArgs{curves, baseline, members, scores}
	if q.Host() {
		for row := range curves.N {
			float64s(scores)[row] = a.twin(row)
		}
		return
	}
	if launch(q, "merge_present", blockPer(curves.N, 1), a); baseline.Value.Size > 0 {
		launch(q, "merge_score", blockPer(curves.N, 1), a)
	}
}

func (a *scoreArgs) twin(row int64) float64 {
	for _, value := range float32s(a.curves.Intensity)[row*a.curves.Bins:][:a.curves.Bins] {
		if !math.IsNaN(float64(value)) {
			return a.chiSquared(row)
		}
	}
	return math.NaN()
}

func (a *scoreArgs) chiSquared(row int64) float64 {
	curves, baseline := viewCurves(a.curves), viewTotals(a.baseline)
	var sums [blockThreads]float64
	var member, sum, count float64
	if admits(a.members, row) {
		member = 1
	}
	for bin := range min(a.curves.Bins, int64(len(baseline.value))) {
		r, t := curves.load(row*a.curves.Bins+bin), baseline.load(bin)
		typical := t.stated / t.count
		variance := float64(greater(r.stated, typical)*(1-2*member/t.count)) + typical/t.count
		if !math.IsNaN(r.value) && t.count > member && variance != 0 {
			sums[bin%blockThreads] += square(r.value-t.value/t.count) / variance
			count++
		}
	}
	for _, part := range sums {
		sum += part
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return sum / max(count, 1)
}
