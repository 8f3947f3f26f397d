package pipefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// The stage that ends a branch, and the field that names its table.
const (
	writeStage = "write"
	tableField = "table"
)

// Stage is a configured stage. Jobs share it.
type Stage struct {
	ID     string
	Spec   *spec.Spec
	From   []string // empty for a load stage
	After  []string // the stages that its fields name
	Table  string   // what a write stage writes
	Values spec.Values
	Stage  flow.Stage

	recorded map[string]string // after Rebuild, the PerJob of the original settings
	own      *ownNames         // of a load stage that references go through, if they differ from job to job
}

// Inputs lists the ids of the stages whose descriptions its Plan is given.
func (s Stage) Inputs() []string { return slices.Concat(s.From, s.After) }

// vertex is an item of a pipeline's stages. Its Spec is nil if the stage is unknown.
type vertex struct {
	Stage
	node      *yamldoc.Node
	ambiguous bool // later stages have the same default id
	gives     flow.Kind
	perJob    bool
	built     sync.Map // from the values that a job fills in to *outcome
}

// graph checks a list of stages and builds them.
type graph struct {
	registry spec.Registry
	output   string
	locate   func(*yamldoc.Node) (flow.File, error)

	vertices []*vertex
	source   *vertex // the load stage that makes the jobs, if it is sound
	shared   []Stage // nil if a stage differs from job to job
}

func (g *graph) build(list *yamldoc.Node, sets []set, problems *yamldoc.Problems) {
	if len(list.Items) == 0 {
		problems.Addf(list.Pos, `stages: expected a list of stages, each starting with "- use:", found %s`, list)
		return
	}
	for _, item := range list.Items {
		g.vertices = append(g.vertices, g.identify(item, problems))
	}
	g.assignIDs(problems)
	for _, s := range sets {
		g.apply(s, problems)
	}
	g.link(problems)
	for _, v := range g.vertices {
		if v.Spec != nil {
			g.configure(v, problems)
		}
	}
	g.checkTables(problems)
	if !slices.ContainsFunc(g.vertices, func(v *vertex) bool { return v.perJob }) {
		for _, v := range g.vertices {
			g.shared = append(g.shared, v.Stage)
		}
	}
}

func (g *graph) identify(item *yamldoc.Node, problems *yamldoc.Problems) *vertex {
	v := &vertex{node: item}
	switch use := item.Get("use"); {
	case item.Kind != yamldoc.Map:
		problems.Addf(item.Pos, `a stage is a map that starts with "use:", not %s`, item)
	case use == nil && slices.ContainsFunc(item.Entries, func(e yamldoc.Entry) bool { return strings.EqualFold(e.Key, "use") }):
		problems.Addf(item.Pos, `write "use" in small letters, as all fields and stages are`)
	case use == nil:
		problems.Addf(item.Pos, `the field "use" is missing: it names the stage, one of %s`, strings.Join(g.registry.Names(), ", "))
	default:
		if v.Spec = g.registry.Lookup(use.Text); v.Spec == nil {
			problems.Addf(use.Pos, "unknown stage %q; %s", use.Text, yamldoc.Suggest(use.Text, g.registry.Names()))
		}
	}
	return v
}

func (v *vertex) text(key string) string {
	if n := v.node.Get(key); n != nil && n.IsScalar() {
		return n.Text
	}
	return ""
}

func (v *vertex) writes() bool { return v.Spec != nil && v.Spec.Name == writeStage }

// assignIDs numbers the stages whose default id is taken, so that two masks need no ids.
func (g *graph) assignIDs(problems *yamldoc.Problems) {
	owners := map[string]*vertex{}
	for _, v := range g.vertices {
		if v.ID = v.text("id"); v.ID == "" {
			continue
		}
		if first := owners[v.ID]; first != nil {
			problems.Addf(v.node.Get("id").Pos, "the id %q is already that of the stage on line %d", v.ID, first.node.Pos.Line)
		}
		owners[v.ID] = v
	}
	for _, v := range g.vertices {
		if v.ID != "" {
			continue
		}
		base := v.text("use")
		if v.writes() {
			base += "_" + v.text(tableField)
		}
		if first := owners[base]; first != nil && first.text("id") == "" {
			first.ambiguous = true
		}
		v.ID = base
		for n := 2; owners[v.ID] != nil; n++ {
			v.ID = fmt.Sprintf("%s_%d", base, n)
		}
		owners[v.ID] = v
	}
}

// find returns the index of the stage with the id.
func (g *graph) find(id string) (int, error) {
	ids := make([]string, len(g.vertices))
	for i, v := range g.vertices {
		ids[i] = v.ID
	}
	switch i := slices.Index(ids, id); {
	case i < 0:
		return 0, fmt.Errorf("no stage has the id %q; %s", id, yamldoc.Suggest(id, ids))
	case g.vertices[i].ambiguous:
		return 0, fmt.Errorf("several stages are called %q; give the one that you mean an id", id)
	default:
		return i, nil
	}
}

func (g *graph) apply(s set, problems *yamldoc.Problems) {
	i, err := g.find(s.id)
	if err == nil {
		var changed *yamldoc.Node
		if changed, err = replace(g.vertices[i].node, s.path, s.value); err == nil {
			g.vertices[i].node = changed
			return
		}
	}
	problems.Addf(s.value.Pos, "%v", err)
}

// configure builds a stage now, or as much of it as does not depend on the job.
func (g *graph) configure(v *vertex, problems *yamldoc.Problems) {
	var mistakes yamldoc.Problems
	v.Stage, v.perJob, mistakes = g.instantiate(v.Stage, v.node, "")
	*problems = append(*problems, mistakes...)
	if v == g.vertices[0] && v.Spec.Group != nil && len(mistakes) == 0 {
		g.source = v
	}
	if !v.writes() {
		return
	}
	v.Table = v.Values.Text(tableField)
	if n := jobTemplate(v.node); n != nil {
		problems.Addf(n.Pos, "a write stage must be the same for every job")
	}
}

// jobTemplate is the first value in n that depends on the job, or nil.
func jobTemplate(n *yamldoc.Node) (found *yamldoc.Node) {
	n.Walk(func(part *yamldoc.Node) {
		if found == nil && part.Template != "" {
			found = part
		}
	})
	return found
}

func (g *graph) instantiate(s Stage, n *yamldoc.Node, jobDir string) (_ Stage, partial bool, _ yamldoc.Problems) {
	d := spec.Decoder{Match: g.match, Locate: g.locate, JobDir: jobDir}
	s.Values = d.Decode(s.Spec.Fields, n, spec.LinkKeys...)
	if len(d.Problems) == 0 && !d.Partial {
		s.Stage, d.Problems = s.Spec.Build(s.Values)
	}
	return s, d.Partial, d.Problems
}

// match finds the scans of a field such as a reference. The pipeline's exclude does not apply,
// since references are often excluded from the jobs.
func (g *graph) match(patterns []*yamldoc.Node) ([]flow.Input, error) {
	f := finder{read: ReadFolder, output: g.output}
	paths, problems := f.find(patterns)
	for i, p := range problems {
		remedy := "correct the name or restore the file, which finished jobs need too while they are among the inputs"
		if p.Pos.File == recordName {
			remedy = "if it has moved, give --root for a file inside the root, and otherwise --set ID.reference=PATH or a link at its old place"
		}
		problems[i].Message += "; " + remedy
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	if g.source == nil { // its mistake is reported, but the stage that asks must still see a scan
		return []flow.Input{{Paths: paths}}, nil
	}
	inputs, err := g.group(paths)
	if err == nil && len(inputs) == 0 {
		err = fmt.Errorf("%s holds no scan", patterns[0].Path())
	}
	return inputs, err
}

func (g *graph) group(paths []string) ([]flow.Input, error) {
	return g.source.Spec.Group(g.source.Values, paths)
}

var tableName = regexp.MustCompile(`^\p{L}[\p{L}\p{N}_-]*$`)

func (g *graph) checkTables(problems *yamldoc.Problems) {
	writers := map[string]*vertex{}
	for _, v := range g.vertices {
		if v.Table == "" {
			continue
		}
		pos := v.node.Get(tableField).Pos
		switch first := writers[strings.ToLower(v.Table)]; {
		case !tableName.MatchString(v.Table) || len([]rune(v.Table)) > 60:
			problems.Addf(pos, "table: %q must be at most 60 letters, digits, _ and -, starting with a letter", v.Table)
		case first == nil:
			writers[strings.ToLower(v.Table)] = v
		case first.Table == v.Table:
			problems.Addf(pos, "the table %q is already written on line %d", v.Table, first.node.Pos.Line)
		default:
			problems.Addf(pos, "the tables %q and %q (line %d) differ only by case, and would share a folder on some file systems",
				v.Table, first.Table, first.node.Pos.Line)
		}
	}
}

func (g *graph) tables() (names []string) {
	for _, v := range g.vertices {
		if v.writes() {
			names = append(names, v.Table)
		}
	}
	return names
}
