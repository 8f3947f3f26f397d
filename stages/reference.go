package stages

import (
	"context"
	"fmt"
	"hash"
	"math"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/zeebo/xxh3"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// referenceMean is the totals over a reference's records.
type referenceMean struct {
	layout totalsLayout
	totals *flow.Constant // of one group after another
}

// measuredReference is the mean of raw inputs taken through the stages that led to like. It is known once prepare is done.
func measuredReference(job *flow.Job, like *flow.Desc, inputs []flow.Input) (_ *referenceMean, prepare func(context.Context) error) {
	var totals []float64
	mean := &referenceMean{layout: totalsOf(like)}
	mean.totals = flow.LateConstant(mean.layout.bytes()*groupsOf(like).Groups, func() []byte { return dtype.Bytes(totals) })
	return mean, func(ctx context.Context) (err error) {
		// Every job reads the reference's headers, which makes its files the job's inputs. Only the first reads its frames.
		survey := referenceSurvey{like, xxh3.New()}
		if err := job.Through(ctx, like, inputs, survey); err != nil || job.Checking {
			return err
		}
		mean.totals.Key = fmt.Sprintf("reference %s %s %x", like.Recipe, like.FromSheet, survey.files.Sum(nil))
		totals, err = flow.Cached(job.Cache, mean.totals.Key, func() ([]float64, int64, error) {
			sum := make(referenceSum, mean.totals.Size/8)
			err := job.Through(ctx, like, inputs, sum)
			if err == nil && mean.layout.isEmpty(sum) {
				err = fmt.Errorf("the reference %s has no usable frame; check its monitor and its pixels", job.SourceOf(inputs[0].Paths[0]))
			}
			return sum, mean.totals.Size, err
		})
		return err
	}
}

// referenceSurvey is a stage that reads no data. It checks a reference's axes, and digests the state of its files.
type referenceSurvey struct {
	like  *flow.Desc
	files hash.Hash
}

func (s referenceSurvey) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	// By the time of Prepare, the stages above have touched their own references too.
	step := &flow.Step{Out: in[0], Prepare: func(context.Context) error {
		fmt.Fprintf(s.files, "%q", job.Input.Entry)
		for _, path := range job.Touched() {
			if info, err := os.Stat(path); err == nil {
				fmt.Fprintf(s.files, "%q %d %d", path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return nil
	}}
	if s.like.Kind == flow.Frames {
		return step, checkShape("it", in[0].Height, in[0].Width, s.like)
	}
	return step, checkAxes([]string{"the job", "the reference"}, s.like, in[0])
}

// referenceSum is a stage that adds the totals of one input after another to itself.
type referenceSum []float64

func (s referenceSum) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	from := in[0]
	from.Want(ownColumn, commonColumn)
	layout := totalsOf(from)
	via := &flow.Step{Needs: flow.Needs{Serial: true}}
	via.Out = &flow.Desc{Kind: flow.Table, Records: 1, Columns: []flow.Column{{Name: "reference totals", Type: dtype.Float64, Length: int64(len(s))}}}
	via.Start = func(m flow.Memory, _ flow.Shape) (flow.Run, flow.Shape) {
		state := m.State(8 * int64(len(s)))
		return finisher{totaller(from, m, func(group int64) operand.Totals { return layout.in(state.From(group * layout.bytes())) }), func(flow.Work) flow.Block {
			return flow.Block{Box: flow.Box{N: 1}, Columns: []device.Buffer{state}}
		}}, flow.Shape{Records: 1}
	}
	return &flow.Step{Out: from, Via: via, Host: func(*arrow.Schema, func(arrow.Record) error) (flow.Consumer, error) { return s, nil }}, nil
}

// totaller adds every record to the totals of its group.
func totaller(from *flow.Desc, m flow.Memory, totals func(group int64) operand.Totals) flow.PushFunc {
	add := recordAdder(from, m)
	return func(w flow.Work, in []flow.Block) flow.Block {
		for group, part := range byGroup(from, in[0]) {
			add(w, part(from, in[0]), totals(group))
		}
		return flow.Block{}
	}
}

func recordAdder(from *flow.Desc, m flow.Memory) func(flow.Work, flow.Block, operand.Totals) {
	if from.Kind == flow.Curves {
		return func(w flow.Work, curves flow.Block, totals operand.Totals) {
			kernels.MergeAdd(w, curvesOf(curves, from.Columns[0].Length), operand.Selection{}, totals, operand.SumTotals{})
		}
	}
	load, endless := from.Loader(m), operand.Grouping{Every: math.MaxInt64, Left: math.MaxInt64}
	return func(w flow.Work, frames flow.Block, totals operand.Totals) {
		kernels.Average(w, load(frames), commonNoise(frames), endless, totals, operand.Images{})
	}
}

func (s referenceSum) Write(record arrow.Record) error {
	totals := record.Column(int(record.NumCols()) - 1).(*array.List).ListValues().(*array.Float64)
	for i, value := range totals.Float64Values() {
		s[i] += value
	}
	return nil
}

func (referenceSum) Close() error { return nil }
func (referenceSum) Abort()       {}
