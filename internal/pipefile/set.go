package pipefile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// set is one --set ID.FIELD=VALUE.
type set struct {
	id    string
	path  []string
	value *yamldoc.Node
}

const stepPattern = `"(?:[^"\\]|\\.)+"|[^."=]+`

var (
	step       = regexp.MustCompile(stepPattern)
	assignment = regexp.MustCompile(`(?s)^((?:` + stepPattern + `)(?:\.(?:` + stepPattern + `))+)=(.*)$`)
)

func parseSets(arguments []string, work string, problems *yamldoc.Problems) (sets []set) {
	for _, argument := range arguments {
		pos := yamldoc.Pos{File: "--set " + argument}
		m := assignment.FindStringSubmatch(argument)
		if m == nil {
			problems.Addf(pos, "expected ID.FIELD=VALUE, such as integrate.bins=2000")
			continue
		}
		steps := step.FindAllString(m[1], -1)
		for i, quoted := range steps {
			if name, err := strconv.Unquote(quoted); err == nil {
				steps[i] = name
			}
		}
		if len(steps) == 2 && (steps[1] == "use" || steps[1] == "id") {
			problems.Addf(pos, "a stage's %s cannot be set; edit the pipeline", steps[1])
			continue
		}
		sets = append(sets, set{steps[0], steps[1:], parseArgument(m[2], pos, work, problems)})
	}
	return sets
}

// parseArgument reads a YAML value from the command line.
func parseArgument(text string, pos yamldoc.Pos, dir string, problems *yamldoc.Problems) *yamldoc.Node {
	if strings.HasPrefix(text, "*") { // a pattern, since there is no anchor that it could be an alias of
		text = strconv.Quote(text)
	}
	n, mistakes := yamldoc.Parse([]byte(text), pos.File, dir)
	for _, mistake := range mistakes {
		problems.Addf(pos, "%s", mistake.Message)
	}
	if n == nil {
		n = &yamldoc.Node{Kind: yamldoc.Unknown}
	}
	return n.At(pos)
}

// replace returns a copy of n with value at path, making the maps that lead there.
func replace(n *yamldoc.Node, path []string, value *yamldoc.Node) (*yamldoc.Node, error) {
	if len(path) == 0 {
		return value, nil
	}
	if n == nil || n.Kind == yamldoc.Null {
		n = &yamldoc.Node{Kind: yamldoc.Map, Pos: value.Pos}
	}
	switch n.Kind {
	case yamldoc.Map:
		child, err := replace(n.Get(path[0]), path[1:], value)
		return n.With(yamldoc.Entry{Key: path[0], Pos: value.Pos, Value: child}), err
	case yamldoc.List:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(n.Items) {
			return nil, fmt.Errorf("%q is not a place in %s; count from 0", path[0], n)
		}
		out := *n
		out.Items = slices.Clone(n.Items)
		out.Items[i], err = replace(n.Items[i], path[1:], value)
		return &out, err
	default:
		return nil, fmt.Errorf("%s has no part %q; set the whole value", n, path[0])
	}
}

// key is that of the setting which s replaces.
func (s set) key() string {
	key := s.id
	for _, name := range s.path {
		key += "." + spec.QuoteKey(name)
	}
	return key
}
