package pipefile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// FileNamer stands in for a calibration file, usually with the hash of its content.
type FileNamer func(flow.File) (string, error)

func namer(root string, file FileNamer) spec.Namer {
	return spec.Namer{File: file, Raw: func(path string) string { return Source(root, path) }}
}

// Upstream returns the stage with the id, after all that decide its result. Other writes only pass their input on,
// so they are left out and bridged.
func Upstream(stages []Stage, id string) []Stage {
	var bridged []Stage
	passesOn := map[string][]string{}
	for _, s := range leadingTo(stages, id) {
		from := s.From
		s.From = nil
		for _, source := range from {
			if through, ok := passesOn[source]; ok {
				s.From = append(s.From, through...)
			} else {
				s.From = append(s.From, source)
			}
		}
		if s.Table != "" {
			passesOn[s.ID] = s.From
		}
		bridged = append(bridged, s)
	}
	return leadingTo(bridged, id)
}

func leadingTo(stages []Stage, id string) (found []Stage) {
	needed := map[string]bool{id: true}
	for i := len(stages) - 1; i >= 0; i-- {
		if needed[stages[i].ID] {
			found = append(found, stages[i])
			for _, source := range stages[i].Inputs() {
				needed[source] = true
			}
		}
	}
	slices.Reverse(found)
	return found
}

// Settings lists all that decides the stages' results, in their order: for each, ID.use (with the algorithm's version),
// ID.from, and its fields by key. Raw files are spelt relative to root.
func Settings(stages []Stage, root string, file FileNamer) ([]spec.Setting, error) {
	var all []spec.Setting
	for _, s := range stages {
		all = append(all, spec.Setting{Key: s.ID + ".use", Value: fmt.Sprintf("%s v%d", s.Spec.Name, s.Spec.Version)})
		if len(s.From) > 0 {
			all = append(all, spec.Setting{Key: s.ID + ".from", Value: strings.Join(s.From, ", ")})
		}
		fields, err := s.Values.Settings(s.ID, namer(root, file))
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			if template, ok := s.recorded[field.Key]; ok {
				field.PerJob = template
			}
			if load, ok := s.Stage.(referenceLoad); ok {
				field.Value = cmp.Or(load.own.patterns[field.Key], field.Value)
			}
			all = append(all, field)
		}
	}
	return all, nil
}

// Description is a stage with everything filled in, for encoding/json.
type Description struct {
	ID      string            `json:"id"`
	Use     string            `json:"use"`
	Version int               `json:"version"` // of the algorithm when it was described
	From    []string          `json:"from,omitempty"`
	Fields  json.RawMessage   `json:"fields"`
	PerJob  map[string]string `json:"per_job,omitempty"`
	// Patterns name what a reference reads, where PerJob does not tell without the pipeline's variables.
	Patterns map[string]string `json:"patterns,omitempty"`
}

// Table is what a described write stage writes.
func (d Description) Table() (name string) {
	var fields map[string]any
	_ = json.Unmarshal(d.Fields, &fields) // Rebuild reports damage
	name, _ = fields[tableField].(string)
	return name
}

// Describe records stages so that Rebuild needs neither the pipeline file nor the sample sheet.
func Describe(stages []Stage, root string, file FileNamer) ([]Description, error) {
	descriptions, referenced := make([]Description, len(stages)), referencedLoads(stages)
	for i, s := range stages {
		settings, err := Settings(stages[i:i+1], root, file)
		if err != nil {
			return nil, err
		}
		d := Description{ID: s.ID, Use: s.Spec.Name, Version: s.Spec.Version, From: s.From, PerJob: map[string]string{}}
		for _, setting := range settings {
			if setting.PerJob != "" {
				d.PerJob[setting.Key] = setting.PerJob
			}
		}
		if s.own != nil && referenced[s.ID] {
			d.Patterns = maps.Clone(s.own.patterns)
			maps.DeleteFunc(d.Patterns, func(key, pattern string) bool { return pattern == patternOf(d.PerJob[key]) })
		}
		if d.Fields, err = s.Values.JSON(namer(root, file)); err != nil {
			return nil, err
		}
		descriptions[i] = d
	}
	return descriptions, nil
}

// recordName stands for the file in messages about a description.
const recordName = "the recorded pipeline"

// Rebuild builds described stages again, with sets (ID.FIELD=VALUE) applied. Raw files are looked for under root,
// and locate turns what the FileNamer gave back into a file.
func Rebuild(descriptions []Description, registry spec.Registry, root string, locate func(name string) (flow.File, error), sets []string) ([]Stage, error) {
	work, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var problems yamldoc.Problems
	list := &yamldoc.Node{Kind: yamldoc.List}
	for _, d := range descriptions {
		list.Items = append(list.Items, d.node(root, &problems))
	}
	g := graph{registry: registry, locate: func(n *yamldoc.Node) (flow.File, error) {
		if n.Pos.File == recordName {
			return locate(n.Text)
		}
		return spec.FindFile(n)
	}}
	changes := parseSets(sets, work, &problems)
	g.build(list.At(yamldoc.Pos{File: recordName}), changes, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	referenced := referencedLoads(g.shared)
	for i, d := range descriptions {
		s := &g.shared[i]
		s.recorded = maps.Clone(d.PerJob)
		maps.DeleteFunc(s.recorded, func(key, _ string) bool {
			return slices.ContainsFunc(changes, func(s set) bool { return strings.HasPrefix(key+".", s.key()+".") })
		})
		if referenced[s.ID] {
			s.own = g.recordedOwnNames(*s, d)
		}
	}
	return g.shared, nil
}

func (d Description) node(root string, problems *yamldoc.Problems) *yamldoc.Node {
	text := func(s string) *yamldoc.Node { return &yamldoc.Node{Kind: yamldoc.Text, Text: s} }
	n := parseArgument(string(d.Fields), yamldoc.Pos{File: recordName}, root, problems)
	n = n.With(yamldoc.Entry{Key: "use", Value: text(d.Use)}).With(yamldoc.Entry{Key: "id", Value: text(d.ID)})
	if len(d.From) == 0 {
		return n
	}
	from := &yamldoc.Node{Kind: yamldoc.List}
	for _, id := range d.From {
		from.Items = append(from.Items, text(id))
	}
	return n.With(yamldoc.Entry{Key: "from", Value: from})
}
