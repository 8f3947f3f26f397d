package stages

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// ranking admits the records whose score is at most the limit.
type ranking struct {
	scores []float64
	limit  float64
}

func (r ranking) admitted(yield func(int64) bool) {
	for record, score := range r.scores {
		if score <= r.limit && !yield(int64(record)) {
			return
		}
	}
}

// upload presents the ranking of a box's records to kernels.
func (r ranking) upload(w flow.Work, to flow.Mirror, box flow.Box) operand.Selection {
	return operand.Selection{Scores: uploadEach(w, to, box, func(record int64) float64 { return r.scores[record] }), Limit: r.limit}
}

// baseline is the mean of some of a job's curves, which takes a pass of its own.
type baseline struct {
	step    *flow.Step
	members func() ranking // not before its pass
	totals  *flow.Constant
}

// outlierBaseline is the mean of the first curves or, if first is 0, of the more typical half.
// The mean of all would not do: one wild curve moves it so far that every other fails too.
func outlierBaseline(curves *flow.Desc, first int64) *baseline {
	if first > 0 {
		// Empty curves, such as those taken before the shutter opened, must not count among the first.
		return newBaseline(curves, newCurveTest(curves, nil), func(scores []float64) ranking { return firstOf(scores, first) })
	}
	all := newBaseline(curves, nil, func([]float64) ranking { return ranking{scores: make([]float64, curves.Records)} })
	return newBaseline(curves, newCurveTest(curves, all), lowerHalf)
}

func firstOf(scores []float64, n int64) ranking {
	r, rank := ranking{slices.Clone(scores), float64(n)}, 0.0
	for record := range (ranking{scores: scores}).admitted {
		rank++
		r.scores[record] = rank
	}
	return r
}

func lowerHalf(scores []float64) ranking {
	sorted := slices.DeleteFunc(slices.Clone(scores), math.IsNaN)
	if slices.Sort(sorted); len(sorted) == 0 {
		return ranking{scores: scores}
	}
	return ranking{scores, sorted[(len(sorted)-1)/2]}
}

// newBaseline chooses its members by the scores of an earlier test, if there is one.
func newBaseline(curves *flow.Desc, test *curveTest, choose func(scores []float64) ranking) *baseline {
	layout := totalsOf(curves)
	var result []byte
	b := &baseline{totals: flow.LateConstant(layout.bytes(), func() []byte { return result })}
	b.step = &flow.Step{Out: &flow.Desc{}, Needs: flow.Needs{Serial: true}}
	var scores []float64
	if test != nil {
		b.step.Earlier, scores = test.step(), test.scores
	}
	b.members = sync.OnceValue(func() ranking { return choose(scores) })
	b.step.Start = func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		totals, members, download := m.State(layout.bytes()), m.Mirror(8*shape.Records), m.Mirror(layout.bytes())
		return finisher{
			func(w flow.Work, in []flow.Block) flow.Block {
				kernels.MergeAdd(w, curvesOf(in[0], layout.length), b.members().upload(w, members, in[0].Box), layout.in(totals), operand.SumTotals{})
				return flow.Block{}
			},
			func(w flow.Work) flow.Block {
				w.Download(download.Host, totals)
				w.Then(func() error {
					result = slices.Clone(download.Host)
					return nil
				})
				return flow.Block{}
			},
		}, flow.Shape{}
	}
	return b
}

// curveTest scores each of a job's curves as kernels.Score does. The baseline may be nil.
type curveTest struct {
	curves   *flow.Desc
	baseline *baseline
	scores   []float64 // filled in tile by tile
}

func newCurveTest(curves *flow.Desc, against *baseline) *curveTest {
	return &curveTest{curves, against, make([]float64, curves.Records)}
}

func (t *curveTest) earlier() *flow.Step {
	if t.baseline == nil {
		return nil
	}
	return t.baseline.step
}

// step is a pass that only scores.
func (t *curveTest) step() *flow.Step {
	return &flow.Step{Out: &flow.Desc{}, Earlier: t.earlier(), Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		score := t.start(m, shape)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			score(w, in[0])
			return flow.Block{}
		}), flow.Shape{}
	}}
}

// start returns a function that scores a block. It gives the scores on the device, and has them kept on the host.
func (t *curveTest) start(m flow.Memory, shape flow.Shape) func(flow.Work, flow.Block) device.Buffer {
	layout, scores, ranks := totalsOf(t.curves), m.Mirror(8*shape.Records), m.Mirror(8*shape.Records)
	var totals operand.Totals
	if t.baseline != nil {
		totals = layout.in(m.Constant(t.baseline.totals))
	}
	return func(w flow.Work, block flow.Block) device.Buffer {
		var members operand.Selection
		if t.baseline != nil {
			members = t.baseline.members().upload(w, ranks, block.Box)
		}
		kernels.Score(w, curvesOf(block, layout.length), totals, members, scores.Device)
		scores.Head(8 * block.N).Download(w)
		w.Then(func() error { return t.keep(block.Box, dtype.View[float64](scores.Host)[:block.N]) })
		return scores.Device
	}
}

func (t *curveTest) keep(box flow.Box, scores []float64) error {
	if i := slices.Index(scores, math.Inf(1)); i >= 0 {
		return fmt.Errorf("the curve of frame %d has no sigma by which to judge outliers; integrate with errors, or leave out outliers",
			t.curves.FrameNumber(box.First+int64(i)))
	}
	copy(t.scores[box.First:], scores)
	return nil
}
