package plan

import (
	"fmt"
	"maps"
	"slices"

	"jobrunner/internal/flow"
)

// decision stands in for a stage whose test has been made.
type decision func() *flow.Step

func (d decision) Plan(*flow.Job, []*flow.Desc) (*flow.Step, error) { return d(), nil }

// round plans the listed nodes. Those that wait for a decision are planned as a forecast, and again in the next round.
func (b *builder) round(job *flow.Job, list []int) (*Graph, error) {
	g := &Graph{Job: job}
	b.graph, b.sinks = g, nil
	var again []int
	var later []*Sink
	for _, i := range list {
		held, err := b.place(i)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.nodes[i].ID, err)
		}
		if later = append(later, held...); b.edges[i].waits {
			again = append(again, i)
		}
	}
	var err error
	if g.Ready, err = b.passes(b.sinks); err != nil {
		return nil, err
	}
	ran := maps.Clone(b.ran)
	forecast, err := b.passes(later)
	if g.Passes, b.ran = slices.Concat(g.Ready, forecast), ran; len(again) > 0 {
		g.Next = func() (*Graph, error) { return b.round(job, again) }
	}
	return g, err
}

// place adds a node. If its inputs wait for a decision, it holds the node's work back, and returns its sinks.
func (b *builder) place(i int) (held []*Sink, err error) {
	node := b.nodes[i]
	in := make([]edge, len(node.From))
	for k, from := range node.From {
		in[k] = b.edges[from]
	}
	waits := slices.ContainsFunc(in, func(e edge) bool { return e.waits })
	if k := slices.IndexFunc(in, func(e edge) bool { return waits && !e.waits && e.sink != nil }); k >= 0 {
		return nil, fmt.Errorf("%s gives its records before this stage's other input is known; take both from the same frames", in[k].desc.Stage)
	}
	prepared, sinks := len(b.graph.Prepare), len(b.sinks)
	out, err := b.add(node, in)
	if err != nil {
		return nil, err
	}
	if _, decided := node.Stage.(decision); decided {
		b.ran[out.vertex] = true // its records are in the account already
	}
	if waits {
		held, b.sinks, b.graph.Prepare = slices.Clone(b.sinks[sinks:]), b.sinks[:sinks], b.graph.Prepare[:prepared]
	} else if out.decided != nil {
		b.nodes[i].Stage = decision(out.decided)
	}
	out.waits = waits || out.decided != nil
	b.edges[i] = out
	return held, nil
}
