package kernels

import (
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

// noisyBands calls run for each band of the scene's frames. Those that have variances get a common part too.
func (s scene) noisyBands(t *trial, run func(f operand.Frames, common device.Buffer)) {
	inBands(s.frames(t), func(f operand.Frames) {
		run(f, randomBuffer(t, s.withVariance, f.Variance.Size/8, t.Float64))
	})
}

func (s scene) images(t *trial, n int64) operand.Images {
	return operand.Images{Values: t.zeros(true, n), Variances: t.zeros(true, n), Common: t.zeros(s.withVariance, n)}
}

func init() {
	eachScene("average", func(t *trial, s scene) {
		s.n = min(s.n, 9)
		totals := t.emptyTotals(s.height*s.width, false, s.withVariance)
		for _, groups := range []operand.Grouping{{Every: 4, Left: 2 * s.n}, {Every: 4, Before: s.n % 4, Left: s.n, Summed: 1}} {
			s.noisyBands(t, func(f operand.Frames, common device.Buffer) {
				to := s.images(t, 3*f.Pixels())
				Average(t.q, f, common, groups, totals, to)
				expect[float64](t, to.Values, to.Variances, to.Common)
			})
			t.expectTotals(totals)
		}
	})
	eachScene("refer", func(t *trial, s scene) {
		s.n = min(s.n, 2)
		ref := operand.Reference{Totals: t.emptyTotals(s.height*s.width, false, s.withVariance), Scale: 0.9}
		s.noisyBands(t, func(f operand.Frames, common device.Buffer) {
			Average(t.q, f, common, operand.Grouping{Every: math.MaxInt64, Left: math.MaxInt64}, ref.Totals, operand.Images{})
		})
		s.noisyBands(t, func(f operand.Frames, common device.Buffer) {
			to := s.images(t, f.N*f.Pixels())
			ReferFrames(t.q, f, common, ref, to)
			expect[float64](t, to.Values, to.Variances, to.Common)
			ref.Divides = 1
		})
	})
	cases["regions"] = func(t *trial) {
		const regions, n = 37, 9
		sums := randomValues(regions*operand.SumTerms*n, func() float64 { return float64(t.IntN(4)) })
		b := operand.Binning{Totals: input(t, sums), Matrix: operand.Matrix{Bins: regions}, Frames: operand.Frames{N: n}}
		to := t.alloc(8 * regions * regionTerms * n)
		for _, quanta := range []device.Buffer{{}, input(t, randomValues(n, t.ExpFloat64))} {
			FinishRegions(t.q, b, quanta, to)
			expect[float64](t, to)
		}
	}
}
