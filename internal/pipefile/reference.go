package pipefile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// ownNames are the files and datasets that a load stage names after its job, and that a reference has for itself.
type ownNames struct {
	graph     *graph
	jobDir    string
	patterns  map[string]string // by key; all is filled in but ${job.*}
	fromSheet []string          // the keys of files that the job's row names
}

// referencedLoads are the ids of the load stages that some reference goes through.
func referencedLoads(stages []Stage) map[string]bool {
	loads := map[string]bool{}
	for _, s := range stages {
		s.Values.Walk(s.ID, func(_ string, v spec.Value) {
			if v.Is(spec.KindInputs) {
				for _, above := range leadingTo(stages, s.ID) {
					loads[above.ID] = len(above.From) == 0
				}
			}
		})
	}
	return loads
}

// patternOf is empty if the text would name the same for a reference. A relative path starts in its folder anyway.
func patternOf(text string) string {
	if text = strings.TrimPrefix(text, "${job.dir}/"); strings.Contains(text, "${job.") {
		return text
	}
	return ""
}

// note passes over calibration files, which are the job's settings.
func (o *ownNames) note(key string, v spec.Value, text string) {
	if pattern := patternOf(text); pattern != "" && (v.Is(spec.KindText) || v.Is(spec.KindDataFile)) {
		o.patterns[key] = pattern
	}
}

func (j *Job) findOwnNames(stages []Stage, row int) {
	fill := func(template string, row int) *yamldoc.Node {
		s := scope{vars: j.pipeline.vars, job: j.variables(row), problems: &yamldoc.Problems{}}
		for _, name := range []string{"job.dir", "job.name", "job.stem"} {
			s.job[name].Text = s.job[name].Template
		}
		return s.expandText(&yamldoc.Node{Text: template})
	}
	referenced := referencedLoads(stages)
	for i, s := range stages {
		if !referenced[s.ID] {
			continue
		}
		own := &ownNames{graph: j.pipeline.graph, jobDir: j.dir(), patterns: map[string]string{}}
		s.Values.Walk(s.ID, func(key string, v spec.Value) {
			if template := v.Node().Template; template != "" {
				own.note(key, v, fill(template, row).Text)
				if v.Is(spec.KindDataFile) && own.patterns[key] == "" && fill(template, noRow).Kind == yamldoc.Unknown {
					own.fromSheet = append(own.fromSheet, key)
				}
			}
		})
		stages[i].own = own
	}
}

func (g *graph) recordedOwnNames(s Stage, d Description) *ownNames {
	own := &ownNames{graph: g, patterns: map[string]string{}}
	s.Values.Walk(s.ID, func(key string, v spec.Value) {
		if template, ok := s.recorded[key]; ok {
			own.note(key, v, cmp.Or(d.Patterns[key], template))
		}
	})
	return own
}

// ForReferences gives the stages as a reference goes through them, and says whether they differ from the job's.
// Their Settings have patterns in place of the job's names, so that jobs can share a reference.
func ForReferences(stages []Stage, root string) (adapted []Stage, differ bool) {
	adapted = slices.Clone(stages)
	for i, s := range stages {
		if s.own != nil && len(s.own.patterns)+len(s.own.fromSheet) > 0 {
			adapted[i].Stage, differ = referenceLoad{s, s.own, root}, true
		}
	}
	return adapted, differ
}

// referenceLoad is a load stage that is built anew for each input.
type referenceLoad struct {
	stage Stage
	own   *ownNames
	root  string
}

func (l referenceLoad) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	for _, key := range l.own.fromSheet {
		job.Log.Warn(fmt.Sprintf("%s comes from the sample sheet, so the reference %s reads the file in the job's row; "+
			"for it to read its own, name the file with ${job.stem}", key, job.Source))
	}
	stage, _, problems := l.own.graph.instantiate(l.stage, l.nodeFor(job.Input), l.own.jobDir)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	step, err := stage.Stage.Plan(job, in)
	if err != nil && len(l.own.patterns) > 0 {
		err = fmt.Errorf("%w; ${job.*} stands for the reference here, so name it by the file that would be its job's input", err)
	}
	return step, err
}

func (l referenceLoad) nodeFor(input flow.Input) *yamldoc.Node {
	names := strings.NewReplacer("${job.dir}", filepath.Dir(input.Paths[0]), "${job.name}", jobName(l.root, input), "${job.stem}", filepath.Base(input.Stem))
	filled := map[*yamldoc.Node]*yamldoc.Node{}
	l.stage.Values.Walk(l.stage.ID, func(key string, v spec.Value) {
		if pattern, ok := l.own.patterns[key]; ok {
			filled[v.Node()] = &yamldoc.Node{Kind: yamldoc.Text, Text: names.Replace(pattern), Pos: v.Node().Pos}
		}
	})
	var fill func(*yamldoc.Node) *yamldoc.Node
	fill = func(n *yamldoc.Node) *yamldoc.Node { return cmp.Or(filled[n], n.MapChildren(fill)) }
	return fill(l.stage.Values.Node())
}
