package pipefile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/yamldoc"
)

// Limits on what variables that refer to each other may grow into.
const (
	maxExpansions = 20_000
	maxTextBytes  = 64 << 10
)

var varName = regexp.MustCompile(`^[\p{L}_][\p{L}\p{N}_-]*$`)

func (l *loader) readVars(declared *yamldoc.Node) {
	l.vars = map[string]*yamldoc.Node{}
	if declared == nil {
		declared = &yamldoc.Node{}
	}
	if declared.Kind != yamldoc.Map && declared.Kind != yamldoc.Null {
		l.problems.Addf(declared.Pos, "vars: expected a map from names to values, found %s", declared)
	}
	for _, e := range declared.Entries {
		if !varName.MatchString(e.Key) {
			l.problems.Addf(e.Pos, "vars: the name %q must be letters, digits, _ and -, starting with a letter", e.Key)
		}
		l.vars[e.Key] = e.Value
	}
	for _, assignment := range l.Overrides.Vars {
		l.overrideVar(assignment)
	}
}

// overrideVar takes the value as it was typed, unless it replaces a list or map.
func (l *loader) overrideVar(assignment string) {
	pos := yamldoc.Pos{File: "--var " + assignment}
	name, text, ok := strings.Cut(assignment, "=")
	switch old := l.vars[name]; {
	case !ok:
		l.problems.Addf(pos, "expected NAME=VALUE")
	case old == nil:
		l.problems.Addf(pos, "the pipeline's vars have no %q; %s", name, yamldoc.Suggest(name, slices.Sorted(maps.Keys(l.vars))))
	case old.Kind == yamldoc.List || old.Kind == yamldoc.Map:
		l.vars[name] = parseArgument(text, pos, l.Dir, &l.problems)
	default:
		l.vars[name] = &yamldoc.Node{Kind: yamldoc.KindOf(text), Text: text, Pos: pos, Dir: l.Dir}
		if first, _, _ := strings.Cut(text, "/"); first == "." || first == ".." {
			l.vars[name].Dir = l.work
		}
	}
}

// scope fills in ${...}.
type scope struct {
	vars map[string]*yamldoc.Node
	// job holds the variables that differ from job to job. They are Unknown until there is a job.
	job      map[string]*yamldoc.Node
	problems *yamldoc.Problems
	// lenient passes over unknown names, which may be columns of a sheet that could not be read.
	lenient bool

	active []string // the variables being expanded
	steps  int
}

// expand returns a copy of n with its variables filled in. A scalar that needs an Unknown one becomes Unknown,
// and keeps its text so that it can be expanded again.
func (s *scope) expand(n *yamldoc.Node) *yamldoc.Node {
	if len(s.active) > 0 {
		s.steps++
	}
	switch {
	case s.steps > maxExpansions:
		s.problems.Addf(yamldoc.Pos{}, "the variables expand to too many values")
		return unknown(n)
	case n.Kind == yamldoc.Text && strings.Contains(n.Text, "${"):
		return s.expandText(n)
	}
	return n.MapChildren(s.expand)
}

// complete expands what was left Unknown for want of a job.
func (s *scope) complete(n *yamldoc.Node) *yamldoc.Node {
	if n.Kind == yamldoc.Unknown {
		return s.expandText(n)
	}
	return n.MapChildren(s.complete)
}

func unknown(n *yamldoc.Node) *yamldoc.Node {
	return &yamldoc.Node{Kind: yamldoc.Unknown, Text: n.Text, Pos: n.Pos, Dir: n.Dir, Template: n.Template}
}

// reference matches an escaped $${, a variable, or a ${ that is never closed.
var reference = regexp.MustCompile(`\$\$\{|\$\{([^{}]*)\}|\$\{`)

func (s *scope) expandText(n *yamldoc.Node) *yamldoc.Node {
	out, known := *n, true
	var text strings.Builder
	end := 0
	for _, m := range reference.FindAllStringSubmatchIndex(n.Text, -1) {
		text.WriteString(n.Text[end:m[0]])
		end = m[1]
		if n.Text[m[0]:end] == "$${" {
			text.WriteString("${")
			continue
		}
		if m[2] < 0 {
			s.problems.Addf(n.Pos, "a ${ is never closed; write $${ for the characters themselves")
			return unknown(n)
		}
		name := strings.TrimSpace(n.Text[m[2]:m[3]])
		value := s.lookup(name, n.Pos)
		if value.Template != "" {
			out.Template = n.Text
		}
		if m[0] == 0 && value.Dir != "" {
			out.Dir = value.Dir
		}
		switch whole := m[0] == 0 && end == len(n.Text); {
		case value.Kind == yamldoc.Unknown:
			known = false
		case whole:
			value = value.At(n.Pos)
			value.Dir, value.Template = out.Dir, out.Template
			return value
		case !value.IsScalar():
			s.problems.Addf(n.Pos, "${%s} is %s, which cannot be part of a text", name, value)
			known = false
		}
		if text.WriteString(value.Text); text.Len() > maxTextBytes {
			s.problems.Addf(n.Pos, "the variables expand to too long a text")
			return unknown(n)
		}
	}
	if !known {
		return unknown(&out)
	}
	out.Kind, out.Text = yamldoc.Text, text.String()+n.Text[end:]
	return &out
}

func (s *scope) lookup(name string, at yamldoc.Pos) *yamldoc.Node {
	cell, declared := s.job[name], s.vars[name]
	switch {
	case cell != nil && cell.Kind != yamldoc.Null:
		return cell
	case cell != nil && (declared == nil || !declared.IsScalar()):
		s.problems.Addf(at, "the job's cell in column %q is empty; fill it in, or give a default under vars", name)
	case slices.Contains(s.active, name):
		s.problems.Addf(at, "${%s} is defined in terms of itself", name)
	case declared != nil && declared.Kind == yamldoc.Null && !declared.IsExplicitNull():
		s.problems.Addf(at, "${%s} has no value: give it one under vars, or with --var %[1]s=VALUE", name)
	case declared != nil:
		s.active = append(s.active, name)
		value := s.expand(declared)
		s.active = s.active[:len(s.active)-1]
		if cell != nil {
			value.Template = cell.Template
		}
		return value
	case s.job == nil && strings.HasPrefix(name, "job."):
		s.problems.Addf(at, "${%s} can only be used in a stage", name)
	case !s.lenient:
		names := slices.Sorted(maps.Keys(s.vars))
		s.problems.Addf(at, "unknown variable %q; %s", name, yamldoc.Suggest(name, append(names, slices.Sorted(maps.Keys(s.job))...)))
	}
	return &yamldoc.Node{Kind: yamldoc.Unknown}
}
