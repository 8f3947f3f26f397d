package plan

import (
	"cmp"
	"fmt"
	"slices"

	"jobrunner/internal/flow"
)

// Pass is one sweep over a job's tiles.
type Pass struct {
	Vertices []*Vertex // inputs first
	Sinks    []*Sink
	Records  int64 // that its load stages read, in step

	repeated map[*Vertex]bool
}

// Repeats reports whether an earlier pass ran v too.
func (p *Pass) Repeats(v *Vertex) bool { return p.repeated[v] }

// Provisional reports whether the memory that the pass takes depends on what earlier passes find.
func (p *Pass) Provisional() bool {
	return slices.ContainsFunc(p.Vertices, func(v *Vertex) bool { return v.Step.Revise != nil })
}

// Revise completes the set-up of a provisional pass once those before it are done, and sizes it for good.
func (p *Pass) Revise(l Limits) (Layout, error) {
	for _, v := range p.Vertices {
		if v.Step.Revise == nil || p.Repeats(v) {
			continue
		}
		if err := v.Step.Revise(); err != nil {
			return Layout{}, fmt.Errorf("%s: %w", v.ID, err)
		}
	}
	return p.Size(l)
}

// Stages lists the ids of the stages that do work in the pass.
func (p *Pass) Stages() []string {
	var ids []string
	add := func(id string) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, v := range p.Vertices {
		add(v.ID)
	}
	for sinks := slices.Clone(p.Sinks); len(sinks) > 0; sinks = append(sinks[1:], sinks[0].Next...) {
		add(sinks[0].ID)
	}
	return ids
}

// goal is the vertices and sinks that must run together.
type goal struct {
	pass     int
	vertices map[*Vertex]bool
	sinks    []*Sink
}

// passes gives each wanted result the earliest pass that it can have. Results that share a load stage share the pass.
func (b *builder) passes(sinks []*Sink) ([]*Pass, error) {
	var goals []*goal
	for _, v := range b.awaited(sinks) {
		goals = joinGoal(goals, v, nil)
	}
	for _, sink := range sinks {
		goals = joinGoal(goals, sink.From, []*Sink{sink})
	}
	slices.SortStableFunc(goals, func(a, b *goal) int { return cmp.Compare(a.pass, b.pass) })

	var passes []*Pass
	for _, g := range goals {
		p := &Pass{Sinks: g.sinks, repeated: map[*Vertex]bool{}}
		for _, v := range b.vertices {
			if g.vertices[v] {
				p.Vertices, p.repeated[v], b.ran[v] = append(p.Vertices, v), b.ran[v], true
			}
		}
		if err := p.countRecords(); err != nil {
			return nil, err
		}
		passes = append(passes, p)
	}
	return passes, nil
}

// awaited lists the vertices that some sink needs to have finished before its own pass.
func (b *builder) awaited(sinks []*Sink) []*Vertex {
	needed, awaited := map[*Vertex]bool{}, map[*Vertex]bool{}
	for _, sink := range sinks {
		needed[sink.From] = true
	}
	for _, v := range slices.Backward(b.vertices) {
		if !needed[v] {
			continue
		}
		for _, in := range v.In {
			needed[in] = true
		}
		for _, earlier := range v.after {
			needed[earlier], awaited[earlier] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(b.vertices), func(v *Vertex) bool { return !awaited[v] })
}

func joinGoal(goals []*goal, end *Vertex, sinks []*Sink) []*goal {
	joined := &goal{pass: end.pass, vertices: map[*Vertex]bool{}}
	joined.include(end)
	goals = slices.DeleteFunc(goals, func(g *goal) bool {
		if g.pass != joined.pass || !g.overlaps(joined) {
			return false
		}
		for v := range g.vertices {
			joined.vertices[v] = true
		}
		joined.sinks = append(joined.sinks, g.sinks...)
		return true
	})
	joined.sinks = append(joined.sinks, sinks...)
	return append(goals, joined)
}

func (g *goal) include(v *Vertex) {
	g.vertices[v] = true
	for _, in := range v.In {
		g.include(in)
	}
}

func (g *goal) overlaps(other *goal) bool {
	for v := range g.vertices {
		if other.vertices[v] {
			return true
		}
	}
	return false
}

func (p *Pass) loads() []*Vertex {
	return slices.DeleteFunc(slices.Clone(p.Vertices), func(v *Vertex) bool { return v.Step.Load == nil })
}

func (p *Pass) countRecords() error {
	loads := p.loads()
	p.Records = loads[0].Step.Out.Records
	for _, v := range loads {
		if n := v.Step.Out.Records; n != p.Records {
			return fmt.Errorf("%s gives %d records and %s gives %d, but they are joined record by record", loads[0].ID, p.Records, v.ID, n)
		}
	}
	return nil
}

// banded lists the vertices that see how frames are cut.
func (p *Pass) banded() []*Vertex {
	return slices.DeleteFunc(slices.Clone(p.Vertices), (*Vertex).takesWhole)
}

func (v *Vertex) takesWhole() bool { return slices.ContainsFunc(v.In, (*Vertex).givesWhole) }
func (v *Vertex) givesWhole() bool {
	return v.Step.Needs.Gathers || v.Step.Needs.AtEnd || v.takesWhole()
}

func (p *Pass) frameByFrame() bool {
	return slices.ContainsFunc(p.banded(), func(v *Vertex) bool { return v.Step.Needs.FrameByFrame })
}

// bandStep is what the height of a band must be a multiple of, or 0 if frames must stay whole.
func (p *Pass) bandStep() int {
	step := flow.BandRows
	for _, v := range p.banded() {
		if v.Step.Needs.WholeFrames || v.Step.Load != nil && v.Step.Out.Kind != flow.Frames {
			return 0
		}
		for multiple := step; step%max(v.Step.Needs.Rows, 1) != 0; {
			step += multiple
		}
	}
	return step
}
