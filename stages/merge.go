package stages

import (
	"iter"
	"math"
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/internal/spec"
	"jobrunner/kernels"
)

var mergeSpec = spec.Spec{
	Name: "merge", Version: 1,
	Summary: "Gives the mean of a job's curves or cakes.",
	Help: "Each bin is averaged over the curves in which it is not NaN. The noise of a reference that was subtracted is not averaged down.\n\n" +
		"With `outliers`, a curve is left out, and counted as rejected, if its reduced χ² against a baseline is above `chi2`. " +
		"The baseline is the mean of the `first` curves, or else of the half that lie nearest to the mean of all. " +
		"The job is then read three times, or four without `first`.",
	Example: "use: merge\noutliers: {chi2: 1.5}",
	Takes:   []flow.Kind{flow.Curves}, Gives: flow.Curves,
	Fields: []spec.Field{
		spec.Optional("outliers", spec.Object(
			spec.Default("chi2", spec.Float().Above(0), 1.5, "The largest reduced χ² that is kept."),
			spec.Optional("first", spec.Int().Min(1), "Compare with this many curves from the start, as a test for radiation damage."),
		), "Leave out the curves that differ from the others by more than their noise."),
	},
	Columns: []spec.Column{
		{Name: "frame, frames", Type: "int64", Help: "The first frame that was used, and their number. Carried numbers are averaged over them."},
		{Name: "intensity, sigma", Type: "list of float32", Help: "One row for the job."},
		{Name: "sum_signal, sum_variance, sum_normalization, count", Type: "list of float64", Help: "Added up, if the curves have them."},
	},
	New: func(v spec.Values) (flow.Stage, error) {
		outliers := v.Object("outliers")
		return merge{limit: outliers.Float("chi2"), first: int64(outliers.Int("first"))}, nil
	},
}

type merge struct {
	limit float64 // 0 keeps the outliers
	first int64
}

func (s merge) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	curves := in[0]
	curves.Want(ownColumn, commonColumn)
	test := newCurveTest(curves, nil)
	if s.limit > 0 {
		test = newCurveTest(curves, outlierBaseline(curves, s.first))
	}
	used := ranking{test.scores, s.limit}
	out := curves.Clone()
	out.Records, out.Labels = min(curves.Records, 1), gatherLabels(curves, func(int64) iter.Seq[int64] { return used.admitted }, false)
	out.Labels = slices.DeleteFunc(out.Labels, flow.Label.IsHidden)
	out.Merged = true
	out.Origin = wholeJob(curves)
	return &flow.Step{
		Out: out, Needs: flow.Needs{Serial: true}, Earlier: test.earlier(),
		Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
			return s.start(m, shape, test, out), flow.Shape{Records: 1}
		},
	}, nil
}

func (s merge) start(m flow.Memory, shape flow.Shape, test *curveTest, out *flow.Desc) flow.Run {
	layout := totalsOf(test.curves)
	score, totals, mean := test.start(m, shape), layout.in(m.State(layout.bytes())), out.Scratch(m, 1)
	var sums operand.SumTotals
	if has(out, signalColumn) {
		sum := func() device.Buffer { return m.State(8 * layout.length) }
		sums = operand.SumTotals{Signal: sum(), Norm: sum(), Count: sum(), Own: sum(), Common: sum()}
	}
	return finisher{
		func(w flow.Work, in []flow.Block) flow.Block {
			kernels.MergeAdd(w, curvesOf(in[0], layout.length), operand.Selection{Scores: score(w, in[0]), Limit: s.limit}, totals, sums)
			s.account(w, test, in[0].Box)
			return flow.Block{}
		},
		func(w flow.Work) flow.Block {
			kernels.MergeFinish(w, totals, sums, curvesOf(mean, layout.length))
			return mean.Holding(flow.Box{N: out.Records})
		},
	}
}

func (s merge) account(w flow.Work, test *curveTest, box flow.Box) {
	account := w.Account()
	w.Then(func() error {
		for record := box.First; record < box.End(); record++ {
			if score := test.scores[record]; math.IsNaN(score) {
				reject(account, test.curves, record, "empty curve")
			} else if score > s.limit {
				reject(account, test.curves, record, "outlier")
			}
		}
		return nil
	})
}
