// Package plan turns a job's stages into passes, and a byte budget into tile sizes.
// It touches no device, and knows a stage only by the step that it declares.
package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/tabulate"
)

// Node is a stage in its place. From indexes earlier nodes.
type Node struct {
	ID     string
	Stage  flow.Stage
	From   []int
	Recipe string // a digest of this stage's settings and of all above it
}

// Graph is the work of one job.
type Graph struct {
	Job     *flow.Job
	Prepare []func(context.Context) error
	Passes  []*Pass
	Tables  []Table
	// Ready is the passes that can run. The rest only forecast what a step has yet to decide, and Next plans them anew.
	Ready []*Pass
	Next  func() (*Graph, error) // nil if all are ready
}

// Table is a table that the job will write.
type Table struct {
	Name, Format string
	Schema       *arrow.Schema
	Rows         int64
	RowBytes     int64 // of values, before encoding
	Found        bool  // its rows are found in the data, so their number is not known
}

// Vertex is a step that loads or computes blocks.
type Vertex struct {
	ID   string
	Step *flow.Step
	In   []*Vertex

	after []*Vertex // must have seen the whole job before it starts
	pass  int       // the first in which it can run
	below bool      // a step that gives its block at the end feeds it
}

func (v *Vertex) atEnd() bool { return v.below || v.Step.Needs.AtEnd }

func (v *Vertex) follow(earlier *Vertex) {
	v.after, v.pass = append(v.after, earlier), max(v.pass, earlier.pass+1)
}

// Sink is the host part of a step.
type Sink struct {
	ID     string
	Step   *flow.Step
	Schema *arrow.Schema // of the records that it takes
	Next   []*Sink       // take what it emits

	// These are nil if another sink feeds this one.
	From *Vertex
	Rows *tabulate.Rows
}

// edge is a node's output: its description, and the vertex or sink that last changed the data.
type edge struct {
	desc   *flow.Desc
	vertex *Vertex
	sink   *Sink

	decided func() *flow.Step // of the node's own step
	waits   bool              // for that, or for a decision above it
}

type builder struct {
	nodes    []Node
	edges    []edge    // by node
	vertices []*Vertex // inputs first
	ran      map[*Vertex]bool

	graph *Graph
	sinks []*Sink // fed by vertices
}

// Build asks every stage for its step, and groups the steps into passes.
func Build(job *flow.Job, nodes []Node) (*Graph, error) {
	b := &builder{nodes: slices.Clone(nodes), edges: make([]edge, len(nodes)), ran: map[*Vertex]bool{}}
	all := make([]int, len(nodes))
	for i := range all {
		all[i] = i
	}
	return b.round(job, all)
}

func (b *builder) add(node Node, in []edge) (edge, error) {
	descs := make([]*flow.Desc, len(in))
	for i, e := range in {
		descs[i] = e.desc
	}
	step, err := node.Stage.Plan(b.graph.Job, descs)
	if err != nil {
		return edge{}, err
	}
	if step.Prepare != nil {
		b.graph.Prepare = append(b.graph.Prepare, step.Prepare)
	}
	if step.Test != nil {
		if _, err := b.sink(node, step.Test, in[len(in)-1:]); err != nil {
			return edge{}, err
		}
	}
	out, err := b.compute(node.ID, step, in)
	if err != nil {
		return edge{}, err
	}
	if step.Host != nil {
		sink, err := b.sink(node, step, in)
		if err != nil {
			return edge{}, err
		}
		if step.Out.Schema != in[0].desc.Schema {
			out = edge{sink: sink}
		}
	}
	out.desc = step.Out.Clone()
	out.desc.Stage, out.desc.Recipe, out.desc.Reload, out.decided = node.ID, node.Recipe, nil, step.Decided
	out.desc.FromSheet = fromSheet(step, descs)
	if out.vertex != nil {
		out.desc.Reload = out.vertex.Step.Reload
	}
	return out, nil
}

// fromSheet lists the columns of the sample sheet on which a step or any above it depends.
func fromSheet(step *flow.Step, in []*flow.Desc) []string {
	names := slices.Clone(step.FromSheet)
	for _, d := range in {
		names = append(names, d.FromSheet...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// compute adds the device part of a step, if it has one.
func (b *builder) compute(id string, step *flow.Step, in []edge) (edge, error) {
	if step.Load == nil && step.Start == nil {
		return edge{desc: step.Out, vertex: in[0].vertex, sink: in[0].sink}, nil
	}
	v := &Vertex{ID: id, Step: step}
	if step.Load != nil {
		in = nil
	}
	for i, e := range in {
		if e.vertex == nil {
			return edge{}, fmt.Errorf("it works on the device, but %s gives records on the host; move it above that stage", e.desc.Stage)
		}
		if i > 0 && step.Revise != nil {
			v.follow(e.vertex)
			continue
		}
		v.In, v.pass = append(v.In, e.vertex), max(v.pass, e.vertex.pass)
		v.below = v.below || e.vertex.atEnd()
	}
	if step.Earlier != nil {
		earlier, err := b.compute(id, step.Earlier, in)
		if err != nil {
			return edge{}, err
		}
		v.follow(earlier.vertex)
	}
	b.vertices = append(b.vertices, v)
	return edge{desc: step.Out, vertex: v}, nil
}

func (b *builder) sink(node Node, step *flow.Step, in []edge) (_ *Sink, err error) {
	from := in[0]
	if step.Via != nil {
		if from, err = b.compute(node.ID, step.Via, in); err != nil {
			return nil, err
		}
	}
	sink := &Sink{ID: node.ID, Step: step, Schema: from.desc.Schema, From: from.vertex}
	if from.sink != nil {
		from.sink.Next = append(from.sink.Next, sink)
	} else {
		if sink.Rows, err = tabulate.New(b.graph.Job, from.desc); err != nil {
			return nil, err
		}
		sink.Schema, b.sinks = sink.Rows.Schema, append(b.sinks, sink)
	}
	if writer, ok := node.Stage.(flow.TableWriter); ok {
		table := Table{Schema: sink.Schema, Rows: from.desc.Records, Found: from.desc.Found, RowBytes: tabulate.RowBytes(from.desc)}
		table.Name, table.Format = writer.Table()
		b.graph.Tables = append(b.graph.Tables, table)
	}
	return sink, nil
}
