package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

// Decoder validates YAML against fields, and collects every mistake.
type Decoder struct {
	// Match finds the scans that the patterns of an Inputs value name.
	Match func(patterns []*yamldoc.Node) ([]flow.Input, error)
	// Locate, if set, replaces FindFile.
	Locate func(name *yamldoc.Node) (flow.File, error)
	// JobDir is the folder of the job, where one is known.
	JobDir string

	Problems yamldoc.Problems
	// Partial is set once a value was passed over because it is not known yet.
	Partial bool
}

// Decode validates the map n. Keys listed in others are the caller's business.
func (d *Decoder) Decode(fields []Field, n *yamldoc.Node, others ...string) Values {
	return Values{Value{kind: KindObject, data: d.object(fields, n, "", others), node: n}}
}

// Build makes the stage, and gives each of its complaints a place.
func (s *Spec) Build(v Values) (flow.Stage, yamldoc.Problems) {
	stage, err := s.New(v)
	return stage, v.Place(err)
}

// Place turns an error into problems. Those that are not tied to a field lie at the stage.
func (vs Values) Place(err error) (problems yamldoc.Problems) {
	var joined interface{ Unwrap() []error }
	var placed yamldoc.Problem
	switch {
	case err == nil:
	case errors.As(err, &joined) && errors.As(err, &placed):
		for _, each := range joined.Unwrap() {
			problems = append(problems, vs.Place(each)...)
		}
	case errors.As(err, &placed):
		problems = append(problems, placed)
	default:
		problems.Addf(vs.object.node.Pos, "%v", err)
	}
	return problems
}

// Parse builds the stage from YAML such as its Example, outside any pipeline. Paths start at dir,
// and each path of an Inputs value is taken as one scan.
func (s *Spec) Parse(text, dir string) (flow.Stage, error) {
	n, problems := yamldoc.Parse([]byte(text), s.Name, dir)
	if n == nil {
		return nil, problems.Err()
	}
	d := Decoder{Problems: problems, Match: func(patterns []*yamldoc.Node) (inputs []flow.Input, _ error) {
		for _, p := range patterns {
			inputs = append(inputs, flow.Input{Paths: []string{p.Path()}, Stem: p.Path()})
		}
		return inputs, nil
	}}
	values := d.Decode(s.Fields, n, LinkKeys...)
	if len(d.Problems) > 0 {
		return nil, d.Problems.Err()
	}
	stage, problems := s.Build(values)
	return stage, problems.Err()
}

func (d *Decoder) failf(pos yamldoc.Pos, path, format string, args ...any) {
	if path != "" {
		path += ": "
	}
	d.Problems.Addf(pos, "%s%s", path, fmt.Sprintf(format, args...))
}

func child(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func (d *Decoder) value(t Type, n *yamldoc.Node, path string) Value {
	v := Value{path: path, node: n}
	switch {
	case n.Kind == yamldoc.Unknown:
		d.Partial = true
	case !t.admits(n):
		d.failf(n.Pos, path, "expected %s, found %s%s", t, n, t.advice(n))
	case t.kind == kindEither:
		return d.either(t, n, path)
	default:
		data, err := d.data(t, n, path)
		var placed yamldoc.Problems
		switch {
		case errors.As(err, &placed):
			for _, p := range placed {
				d.failf(p.Pos, path, "%s", p.Message)
			}
		case err != nil:
			d.failf(n.Pos, path, "%v", err)
		case data != nil:
			v.kind, v.data = t.kind, data
		}
	}
	return v
}

// admits reports whether n has the shape of t, whatever its content.
func (t Type) admits(n *yamldoc.Node) bool {
	switch t.kind {
	case KindBool:
		_, ok := truth(n)
		return ok
	case KindInt, KindFloat:
		return n.Kind == yamldoc.Number
	case KindPair:
		return n.Kind == yamldoc.List && len(n.Items) == 2
	case KindInputs:
		return n.Kind == yamldoc.List || n.IsScalar()
	case KindList:
		return n.Kind == yamldoc.List || t.elem.admits(n)
	case KindMap, KindObject:
		return n.Kind == yamldoc.Map
	case kindEither:
		return slices.ContainsFunc(t.alternatives, func(a Type) bool { return a.admits(n) })
	default:
		return n.IsScalar() && n.Text != ""
	}
}

func (d *Decoder) data(t Type, n *yamldoc.Node, path string) (any, error) {
	switch t.kind {
	case KindPair:
		return d.pair(t, n, path)
	case KindInputs:
		return d.inputs(n, path)
	case KindList:
		items := d.list(t, n, path)
		return items, t.checkLength(len(items))
	case KindMap:
		entries := make([]Entry, len(n.Entries))
		for i, e := range n.Entries {
			entries[i] = Entry{e.Key, d.value(*t.elem, e.Value, child(path, QuoteKey(e.Key)))}
		}
		return entries, t.checkLength(len(entries))
	case KindObject:
		return d.object(t.fields, n, path, nil), nil
	default:
		return d.scalar(t, n)
	}
}

// either takes the first alternative without mistakes, or reports those of the one that came closest.
func (d *Decoder) either(t Type, n *yamldoc.Node, path string) (v Value) {
	var closest *Decoder
	for _, alternative := range t.alternatives {
		if !alternative.admits(n) {
			continue
		}
		trial := *d
		trial.Problems = nil
		tried := trial.value(alternative, n, path)
		if closest == nil || len(trial.Problems) < len(closest.Problems) {
			closest, v = &trial, tried
		}
		// A number that is out of bounds must not pass as text.
		if len(trial.Problems) == 0 || n.Kind == yamldoc.Number && alternative.kind == KindFloat {
			break
		}
	}
	d.Problems, d.Partial = append(d.Problems, closest.Problems...), closest.Partial
	return v
}

func (d *Decoder) list(t Type, n *yamldoc.Node, path string) []Value {
	nodes := n.Items
	if lonePair := t.elem.kind == KindPair && len(nodes) > 0 && nodes[0].Kind != yamldoc.List; lonePair || n.Kind != yamldoc.List {
		nodes = []*yamldoc.Node{n}
	}
	items := make([]Value, len(nodes))
	for i, item := range nodes {
		items[i] = d.value(*t.elem, item, child(path, strconv.Itoa(i)))
	}
	return items
}

func (d *Decoder) pair(t Type, n *yamldoc.Node, path string) (any, error) {
	end := t
	end.kind = KindFloat
	lo, hi := d.value(end, n.Items[0], path), d.value(end, n.Items[1], path)
	if lo.data == nil || hi.data == nil {
		return nil, nil
	}
	if !t.anyOrder && lo.Float() >= hi.Float() {
		return nil, fmt.Errorf("in [lo, hi], %s must be below %s", lo.node, hi.node)
	}
	return [2]float64{lo.Float(), hi.Float()}, nil
}

func (d *Decoder) inputs(n *yamldoc.Node, path string) (any, error) {
	var patterns []*yamldoc.Node
	for _, item := range d.list(List(Text()), n, path) {
		if item.data == nil {
			return nil, nil
		}
		patterns = append(patterns, item.node)
	}
	if len(patterns) == 0 {
		return nil, errors.New("the list is empty")
	}
	return d.Match(patterns)
}

func (d *Decoder) object(fields []Field, n *yamldoc.Node, path string, others []string) []Entry {
	names := make([]string, 0, len(fields)+len(others))
	for _, f := range fields {
		names = append(names, f.name)
	}
	names = append(names, others...)
	var misspelt []string
	for _, e := range n.Entries {
		if !slices.Contains(names, e.Key) {
			d.failf(e.Pos, path, "unknown field %q; %s", e.Key, yamldoc.Suggest(e.Key, names))
			meant, _ := yamldoc.Nearest(e.Key, names)
			misspelt = append(misspelt, meant)
		}
	}
	entries := make([]Entry, len(fields))
	for i, f := range fields {
		entries[i] = Entry{f.name, Value{path: child(path, f.name), node: n}}
		switch given := n.Get(f.name); {
		case given != nil && !given.IsExplicitNull():
			entries[i].Value = d.value(f.typ, given, child(path, f.name))
		case f.fallback != nil:
			entries[i].Value = d.value(f.typ, f.defaultNode(n.Pos), child(path, f.name))
		case f.required && !slices.Contains(misspelt, f.name):
			d.failf(n.Pos, path, "the field %q is missing: %s", f.name, f.typ)
		}
	}
	return entries
}

func (f Field) defaultText() string {
	text, _ := json.Marshal(f.fallback) // a default that cannot be written is refused at registration, as an empty value
	return string(text)
}

func (f Field) defaultNode(pos yamldoc.Pos) *yamldoc.Node {
	n, _ := yamldoc.Parse([]byte(f.defaultText()), "", "")
	return n.At(pos)
}
