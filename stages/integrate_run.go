package stages

import (
	"fmt"
	"math"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/portable"
	"jobrunner/kernels"
)

// integration is the integrate stage at work in one slot.
type integration struct {
	*integrate
	frames        *flow.Desc
	sweep         func(flow.Block) operand.Binning
	curves        flow.Block
	windows       device.Buffer
	spread, trial device.Buffer
	cuts, common  device.Buffer
	quanta        flow.Mirror
}

// needsWindows reports whether the pixels are swept again once the sums of the whole frame are known.
func (s *integrate) needsWindows() bool {
	return s.errors == azimuthal || s.clipRounds > 0 || s.fraction != nil
}

func (s *integrate) start(m flow.Memory, shape flow.Shape, frames, out *flow.Desc, matrix *matrix, cuts *flow.Constant) *integration {
	r := &integration{integrate: s, frames: frames, sweep: matrix.sweeper(m, shape, frames), curves: out.Scratch(m, shape.Records), cuts: m.Constant(cuts)}
	if termBytes := 8 * shape.Records * int64(matrix.Bins()); s.needsWindows() {
		r.windows, r.spread = m.Scratch(operand.WindowTerms*termBytes), m.Scratch(operand.SpreadTerms*termBytes)
		if s.fraction != nil {
			r.trial = m.Scratch(operand.SumTerms * termBytes)
		}
	}
	if has(frames, commonColumn) {
		r.common = m.Scratch(8 * operand.SumTerms * shape.Records * int64(matrix.Bins()))
	}
	if frames.Pixels.Quantum != nil {
		r.quanta = m.Mirror(8 * shape.Records)
	}
	return r
}

func (r *integration) Push(w flow.Work, in []flow.Block) flow.Block {
	b := r.sweep(in[0])
	if r.errors == poissonPyFAI {
		b.Floor = 1
	}
	kernels.BinSums(w, b)
	r.sumCommon(w, b, in[0])
	if in[0].Y1 < r.frames.Height {
		return flow.Block{}
	}
	finishing := r.finishing(w, in[0].Box)
	if finishing.Sums = b.Totals; r.needsWindows() {
		b.Windows = r.windows
		r.refine(w, b, &finishing)
	}
	if r.clipRounds > 0 {
		r.sumCommon(w, b, in[0])
	}
	curves := r.curves.Holding(in[0].Box)
	kernels.Finish(w, finishing, curvesOf(curves, b.Matrix.Bins))
	return curves
}

// sumCommon sums the part of the variance that all frames share, if they have one.
func (r *integration) sumCommon(w flow.Work, b operand.Binning, frames flow.Block) {
	if r.common.Size > 0 {
		b.Frames.Variance, b.Totals = frames.Columns[2], r.common
		kernels.BinSums(w, b)
	}
}

// refine sweeps the frames again, for clipping, azimuthal errors or a percentile.
func (r *integration) refine(w flow.Work, b operand.Binning, finishing *operand.Finishing) {
	measureSpread := func() {
		kernels.CentreWindows(w, b)
		spread := b
		spread.Totals = r.spread
		kernels.BinSpread(w, spread)
	}
	kernels.OpenWindows(w, b)
	for range r.clipRounds {
		measureSpread()
		kernels.ClipWindows(w, b, r.spread, r.cuts, r.countsErrors())
		kernels.BinSums(w, b)
	}
	if r.errors == azimuthal {
		measureSpread()
		finishing.Spread = r.spread
	}
	if r.fraction != nil {
		kernels.Percentile(w, b, r.trial, *r.fraction)
		finishing.Windows = r.windows
		finishing.Factor *= r.widening
	}
}

func (s *integrate) countsErrors() bool { return s.errors == poisson || s.errors == poissonPyFAI }

func (r *integration) finishing(w flow.Work, box flow.Box) operand.Finishing {
	f := operand.Finishing{Factor: 1, Common: r.common}
	if r.errors == noErrors {
		f.Factor = math.NaN()
	}
	if r.errors == poisson {
		f.Floor = 1
	}
	f.Quanta = uploadEach(w, r.quanta, box, r.frames.Pixels.Quantum)
	return f
}

// clipCuts tabulates, by a bin's count, the larger of the user's cut and Chauvenet's √(2 ln(N/√(2π))).
func (s *integrate) clipCuts(m *matrix) *flow.Constant {
	if s.clipRounds == 0 {
		return nil
	}
	counts := m.mostPixels + 1
	return &flow.Constant{Key: fmt.Sprint("cuts ", s.clipSigma, " ", counts), Size: 8 * counts, Bytes: func() []byte {
		cuts := make([]float64, counts)
		for n := range cuts {
			cuts[n] = max(s.clipSigma, math.Sqrt(2*portable.Log(float64(max(n, 3))/(math.Sqrt2*math.SqrtPi))))
		}
		return dtype.Bytes(cuts)
	}}
}

// percentileVariance is the variance of a quantile of normal noise over that of the mean: p(1−p)/φ(z)², so π/2 for
// the median. The least and greatest value have no such figure.
func percentileVariance(p float64) float64 {
	if p == 0 || p == 1 {
		return math.NaN()
	}
	density := func(z float64) float64 { return portable.Exp(-float64(z*z)/2) / (math.Sqrt2 * math.SqrtPi) }
	// Φ(z) = 1/2 + φ(z)·(z + z³/3 + z⁵/15 + …) is concave above 0, so Newton's steps approach from below.
	var z float64
	for range 50 {
		var series float64
		for k, term := 1.0, z; series+term != series; k += 2 {
			series, term = series+term, float64(term*z)*z/(k+2)
		}
		z = min(z+math.Abs(p-0.5)/density(z)-series, 8)
	}
	return float64(p*(1-p)) / float64(density(z)*density(z))
}
