package stages

import (
	"math"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
)

func weighs(l flow.Label) bool { return l.Weighs }

// reweigh has each record count for what it was divided by, so that their mean is all the counts over all the charge.
func reweigh(out *flow.Desc, factor func(record int64) (float64, string)) {
	if i := slices.IndexFunc(out.Labels, weighs); i >= 0 {
		earlier := out.Labels[i].Float
		out.Labels[i].Float = func(record int64) float64 {
			k, _ := factor(record)
			return earlier(record) / k
		}
	}
}

// relativeWeights have a mean of 1, apart from the NaN of records without weight. They are nil if all records weigh the same.
func relativeWeights(d *flow.Desc) []float64 {
	i := slices.IndexFunc(d.Labels, weighs)
	if i < 0 {
		return nil
	}
	weights := make([]float64, d.Records)
	var unit, sum, count float64
	for record := range weights {
		weight := d.Labels[i].Float(int64(record))
		if weights[record] = math.NaN(); weight > 0 {
			if count == 0 {
				unit = weight // so that equal weights come to exactly 1
			}
			weights[record] = weight / unit
			sum, count = sum+weights[record], count+1
		}
	}
	if !slices.ContainsFunc(weights, func(weight float64) bool { return weight != 1 }) {
		return nil
	}
	for record := range weights {
		weights[record] *= count / sum
	}
	return weights
}

// weightedTotaller is totaller for records that may differ in weight.
func weightedTotaller(from *flow.Desc) func(flow.Memory, flow.Shape, func(group int64) operand.Totals) flow.PushFunc {
	weights := relativeWeights(from)
	return func(m flow.Memory, shape flow.Shape, totals func(int64) operand.Totals) flow.PushFunc {
		if weights == nil {
			return totaller(from, m, totals)
		}
		weighted, start := scaling(from)
		scale, factors, add := start(m, shape, from, weighted), m.Mirror(8*shape.Records), totaller(weighted, m, totals)
		return func(w flow.Work, in []flow.Block) flow.Block {
			return add(w, []flow.Block{scale(w, in[0], uploadEach(w, factors, in[0].Box, func(record int64) float64 { return weights[record] }))})
		}
	}
}
