package pipefile

import (
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// link joins each stage to those that it takes from, and checks that every result is written.
func (g *graph) link(problems *yamldoc.Problems) {
	sound := true
	used := map[string]bool{}
	for i, v := range g.vertices {
		if v.Spec == nil {
			sound = false
			continue
		}
		v.gives = v.Spec.Gives
		sources, ok := g.sources(i, problems)
		sound = g.follow(i, problems) && sound && ok
		for _, id := range v.After {
			used[id] = true
		}
		for _, s := range sources {
			v.From, used[s.from.ID] = append(v.From, s.from.ID), true
			v.take(s, problems)
		}
		if v.Spec.PassesOn {
			v.gives = 0
			if len(sources) > 0 {
				v.gives = sources[0].from.gives
			}
		}
	}
	if !sound {
		return
	}
	if !slices.ContainsFunc(g.vertices, (*vertex).writes) {
		problems.Addf(g.vertices[len(g.vertices)-1].node.Pos, `nothing is written; end the stages with "- use: write" and a table name`)
		return
	}
	for _, v := range g.vertices {
		if !v.writes() && !used[v.ID] {
			problems.Addf(v.node.Pos, "the result of %q is never written; add a write after it, or remove it", v.ID)
		}
	}
}

// edge leads from a stage; pos is where it is named, or the stage that takes it by default.
type edge struct {
	from *vertex
	pos  yamldoc.Pos
}

func (g *graph) sources(i int, problems *yamldoc.Problems) (edges []edge, ok bool) {
	v, before := g.vertices[i], len(*problems)
	named := v.namedSources(problems)
	switch loads := len(v.Spec.Takes) == 0; {
	case i == 0 && v.Spec.Group == nil:
		problems.Addf(v.node.Pos, "the first stage must load the inputs, and %s does not; %s", v.Spec.Name, g.loadStages())
	case loads && len(named) > 0:
		problems.Addf(named[0].Pos, "from: %s reads files, and takes nothing from another stage", v.Spec.Name)
	case len(named) > 1 && !v.Spec.Joins:
		problems.Addf(named[1].Pos, "from: %s takes one stage, not %d", v.Spec.Name, len(named))
	case !loads && len(named) == 0 && len(*problems) == before:
		edges = []edge{{g.vertices[i-1], v.node.Pos}}
	default:
		for _, name := range named {
			switch j, err := g.find(name.Text); {
			case err != nil:
				problems.Addf(name.Pos, "from: %v", err)
			case j >= i:
				problems.Addf(name.Pos, "from: %q does not come before this stage", name.Text)
			case slices.ContainsFunc(edges, func(e edge) bool { return e.from.ID == name.Text }):
				problems.Addf(name.Pos, "from: %q is named twice", name.Text)
			default:
				edges = append(edges, edge{g.vertices[j], name.Pos})
			}
		}
	}
	return edges, len(*problems) == before
}

// follow links a stage to those that its fields name.
func (g *graph) follow(i int, problems *yamldoc.Problems) (ok bool) {
	v, before := g.vertices[i], len(*problems)
	for field, use := range v.Spec.Follows() {
		name := v.node.Get(field)
		if name == nil || name.Kind == yamldoc.Null {
			continue
		}
		switch j, err := g.find(name.Text); {
		case jobTemplate(name) != nil:
			problems.Addf(name.Pos, "%s must be the same for every job", field)
		case err != nil:
			problems.Addf(name.Pos, "%s: %v", field, err)
		case j >= i:
			problems.Addf(name.Pos, "%s: %q does not come before this stage", field, name.Text)
		case g.vertices[j].text("use") != use:
			problems.Addf(name.Pos, "%s: %q is not a %s stage", field, name.Text, use)
		default:
			v.After = append(v.After, name.Text)
		}
	}
	return len(*problems) == before
}

// namedSources validates use, id and from, and returns the items of from.
func (v *vertex) namedSources(problems *yamldoc.Problems) []*yamldoc.Node {
	links := *v.node
	links.Entries = slices.DeleteFunc(slices.Clone(links.Entries), func(e yamldoc.Entry) bool { return !slices.Contains(spec.LinkKeys, e.Key) })
	if n := jobTemplate(&links); n != nil {
		problems.Addf(n.Pos, "id and from must be the same for every job")
	}
	var d spec.Decoder
	values := d.Decode(spec.Links, &links)
	*problems = append(*problems, d.Problems...)
	return texts(values.List("from"))
}

func (v *vertex) take(e edge, problems *yamldoc.Problems) {
	given, takes := e.from.gives, v.Spec.Takes
	if given == 0 || slices.Contains(takes, given) || given == flow.Curves && slices.Contains(takes, flow.Table) {
		return
	}
	kinds := make([]string, len(takes))
	for i, kind := range takes {
		kinds[i] = kind.String()
	}
	problems.Addf(e.pos, `%s takes %s, but %q gives %s; name another stage with "from"`, v.Spec.Name, strings.Join(kinds, " or "), e.from.ID, given)
}

func (g *graph) loadStages() string {
	return "use " + strings.Join(slices.DeleteFunc(g.registry.Names(), func(name string) bool { return g.registry.Lookup(name).Group == nil }), " or ")
}
