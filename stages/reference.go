package stages

import (
	"context"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/zeebo/xxh3"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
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
		mean.totals.Key = fmt.Sprintf("reference %s %x", sheetCells(job, like), survey.files.Sum(nil))
		totals, err = flow.Cached(job.Cache, mean.totals.Key, func() ([]float64, int64, error) {
			sum := &referenceSum{totals: make([]float64, mean.totals.Size/8)}
			err := job.Through(ctx, like, inputs, sum)
			if err == nil && mean.layout.isEmpty(sum.totals) {
				err = whyEmpty(job.SourceOf(inputs[0].Paths[0]), sum.account.Totals().Reasons)
			}
			return sum.totals, mean.totals.Size, err
		})
		return err
	}
}

func whyEmpty(source string, rejected map[string]int64) error {
	if len(rejected) == 0 {
		return fmt.Errorf("the reference %s has no usable frame; check its monitor and its pixels", source)
	}
	return fmt.Errorf("the reference %s has no usable frame or event after the job's stages (%s); "+
		"if it needs other stages, reduce it with a pipeline of its own, and name that table as file", source, strings.Join(slices.Sorted(maps.Keys(rejected)), "; "))
}

// sheetCells spells out the job's numbers in the sample sheet that have gone into some data.
func sheetCells(job *flow.Job, d *flow.Desc) (cells []string) {
	for _, l := range job.Labels {
		if slices.ContainsFunc(d.FromSheet, func(name string) bool { return strings.EqualFold(name, l.Name) }) {
			cells = append(cells, fmt.Sprintf("%q=%v", l.Name, labelNumber(l, 0)))
		}
	}
	return cells
}

// referenceSurvey is a stage that reads no data. It checks a reference's axes, and digests its recipe and the state of its files.
type referenceSurvey struct {
	like  *flow.Desc
	files hash.Hash
}

func (s referenceSurvey) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	// By the time of Prepare, the stages above have touched their own references too.
	step := &flow.Step{Out: in[0], Prepare: func(context.Context) error {
		s.compareUnits(job, in[0])
		fmt.Fprintf(s.files, "%s %q", in[0].Recipe, job.Input.Entry)
		for _, path := range job.Touched() {
			if state, err := fileState(path); err == nil {
				fmt.Fprint(s.files, state)
			}
		}
		return nil
	}}
	if s.like.Kind == flow.Frames {
		return step, checkShape("it", in[0].Height, in[0].Width, s.like)
	}
	return step, checkAxes([]string{"the job", "the reference"}, s.like, in[0])
}

// compareUnits only warns, since two spellings may mean one unit.
func (s referenceSurvey) compareUnits(job *flow.Job, reference *flow.Desc) {
	for _, name := range s.like.FromSheet {
		if i, k := s.like.Label(name), reference.Label(name); i >= 0 && k >= 0 {
			if ours, theirs := s.like.Labels[i].Unit, reference.Labels[k].Unit; ours != "" && theirs != "" && !strings.EqualFold(ours, theirs) {
				job.Log.Warn(fmt.Sprintf("%s is in %s, but in %s for the reference %s; neither is converted, so give their ratio as scale", name, ours, theirs, job.Source))
			}
		}
	}
}

// referenceSum is a stage that adds up the totals of one input after another.
type referenceSum struct {
	totals  []float64
	account *flow.Account // of the last
}

func (s *referenceSum) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	from := in[0]
	s.account = job.Account
	from.Want(ownColumn, commonColumn)
	layout := totalsOf(from)
	via := &flow.Step{Needs: flow.Needs{Serial: true}}
	via.Out = &flow.Desc{Kind: flow.Table, Records: 1, Columns: []flow.Column{{Name: "reference totals", Type: dtype.Float64, Length: int64(len(s.totals))}}}
	total := weightedTotaller(from)
	via.Start = func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		state := m.State(8 * int64(len(s.totals)))
		return finisher{total(m, shape, func(group int64) operand.Totals { return layout.in(state.From(group * layout.bytes())) }), func(flow.Work) flow.Block {
			return flow.Block{Box: flow.Box{N: 1}, Columns: []device.Buffer{state}}
		}}, flow.Shape{Records: 1}
	}
	return &flow.Step{Out: from, Via: via, Host: func(*arrow.Schema, func(arrow.Record) error) (flow.Consumer, error) { return s, nil }}, nil
}

func (s *referenceSum) Write(record arrow.Record) error {
	totals := record.Column(int(record.NumCols()) - 1).(*array.List).ListValues().(*array.Float64)
	for i, value := range totals.Float64Values() {
		s.totals[i] += value
	}
	return nil
}

func (*referenceSum) Close() error { return nil }
func (*referenceSum) Abort()       {}
