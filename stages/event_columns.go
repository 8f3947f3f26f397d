package stages

import (
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/events"
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// streamOf is what has still to be applied to events.
func streamOf(d *flow.Desc) *events.Stream { return d.Detail.(*events.Stream) }

// amendEvents is a step that runs no kernel, and leaves what it does to those below.
func amendEvents(job *flow.Job, in *flow.Desc, amend func(*events.Stream) error) (*flow.Step, error) {
	out, stream := in.Clone(), streamOf(in).Clone()
	out.Detail = stream
	defer touchFiles(job, stream.File)
	return &flow.Step{Out: out}, mayArrive(amend(stream))
}

// eventColumns is how a kernel that runs no byte code gets its events: as plain columns, with a verdict on each.
type eventColumns struct {
	cuts   *byteCode
	values []*byteCode
}

// selectEvents prepares the values. To reject more events, such as those without a value, amend a clone of the stream.
func selectEvents(in *flow.Desc, stream *events.Stream, values ...*expr.Expr) (*eventColumns, error) {
	stream.Take()
	cuts, err := compile(stream.Program(), in.Columns)
	s := &eventColumns{cuts: cuts, values: make([]*byteCode, len(values))}
	for i := 0; i < len(values) && err == nil; i++ {
		s.values[i], err = compileValue(values[i], in.Columns)
	}
	return s, err
}

// start returns a function that accounts for a block's events and gives, for each of them, the values as float64
// and a byte that is 0 unless it is rejected. Those are for the work that the same Push queues.
func (s *eventColumns) start(m flow.Memory, records int64) func(flow.Work, flow.Block) (values []device.Buffer, verdicts device.Buffer) {
	cuts, tally := s.cuts.loader(m), newVerdictTally(m, records, s.cuts.Reasons)
	var loads []func(flow.Block) operand.Events
	var values []device.Buffer
	for _, code := range s.values {
		loads, values = append(loads, code.loader(m)), append(values, m.Scratch(8*records))
	}
	return func(w flow.Work, block flow.Block) ([]device.Buffer, device.Buffer) {
		judged := cuts(block)
		judged.Verdicts = tally.verdicts
		kernels.Evaluate(w, judged, device.Buffer{}, dtype.Float64)
		tally.settle(w, block)
		for i, load := range loads {
			kernels.Evaluate(w, load(block), values[i], dtype.Float64)
		}
		return values, tally.verdicts
	}
}

const eventNumber = "event_number"

// survivors is a step that gives the events that are not rejected as a table. Columns that need no arithmetic keep their types.
func survivors(in *flow.Desc) (*flow.Step, error) {
	stream, out := streamOf(in), in.PerRecord(flow.Table)
	if !in.Found && !slices.Contains(stream.Names(), eventNumber) {
		out.Labels = []flow.Label{{Name: eventNumber, Int: func(record int64) int64 { return record }}}
	}
	var computed []*expr.Expr
	var sources []int // among the input's columns, followed by the computed ones and the verdicts
	for _, name := range stream.Names() {
		field, err := stream.Field(name)
		if err != nil {
			return nil, mayArrive(err)
		}
		column := flow.Column{Name: name, Unit: field.Unit, Type: dtype.Float64}
		source, stored := field.Value.Stored()
		if stored {
			column.Type = in.Columns[source].Type
			in.Columns[source].Want()
		} else {
			source, computed = len(in.Columns)+len(computed), append(computed, field.Value)
		}
		out.Columns, sources = append(out.Columns, column), append(sources, source)
	}
	out.Columns, sources = append(out.Columns, flow.Column{Type: dtype.Uint8}), append(sources, len(in.Columns)+len(computed))
	out.Omit = func(columns [][]byte, i int64) bool { return columns[len(columns)-1][i] != 0 }
	selection, err := selectEvents(in, stream, computed...)
	return &flow.Step{Out: out, Start: func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		evaluate := selection.start(m, shape.Records)
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			values, verdicts := evaluate(w, in[0])
			all, rows := append(slices.Concat(in[0].Columns, values), verdicts), flow.Block{Box: in[0].Box}
			for _, source := range sources {
				rows.Columns = append(rows.Columns, all[source])
			}
			return rows
		}), shape
	}}, err
}
