package pipefile

import (
	"fmt"
	"path/filepath"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

// Job is one input on its way through the pipeline.
type Job struct {
	Name   string
	Source string // of its first file
	Input  flow.Input

	pipeline *Pipeline
}

// Stages returns the job's stages in the file's order, or the mistake that concerns this job alone,
// such as a sheet row that names a missing file. Jobs with equal settings share their stages.
func (j *Job) Stages() ([]Stage, error) {
	p := j.pipeline
	row, err := p.sheet.row(j)
	if err != nil {
		return nil, err
	}
	if p.graph.shared != nil {
		return p.graph.shared, nil
	}
	var problems yamldoc.Problems
	s := scope{vars: p.vars, job: j.variables(row), problems: &problems}
	stages := make([]Stage, len(p.graph.vertices))
	for i, v := range p.graph.vertices {
		if stages[i] = v.Stage; v.perJob {
			o := p.graph.forJob(v, s.complete(v.node), j.dir())
			stages[i], problems = o.stage, append(problems, o.problems...)
		}
	}
	switch err := problems.Err(); {
	case err == nil:
		j.findOwnNames(stages, row)
		return stages, nil
	case p.sheet != nil:
		return nil, fmt.Errorf("%w (with line %d of %s)", err, p.sheet.Lines[row], p.sheet.name)
	default:
		return nil, err
	}
}

// Columns returns the job's row of the sample sheet. It is empty if there is no sheet, or if Stages says that no row fits.
func (j *Job) Columns() []Column {
	sheet := j.pipeline.sheet
	if row, err := sheet.row(j); sheet != nil && err == nil {
		return sheet.columns(row)
	}
	return nil
}

func (j *Job) dir() string { return filepath.Dir(j.Input.Paths[0]) }

func (j *Job) variables(row int) map[string]*yamldoc.Node {
	vars := map[string]*yamldoc.Node{}
	add := func(name string, kind yamldoc.Kind, text string) {
		vars[name] = &yamldoc.Node{Kind: kind, Text: text, Template: "${" + name + "}"}
	}
	if sheet := j.pipeline.sheet; sheet != nil {
		for _, c := range sheet.Columns {
			kind, text := yamldoc.Unknown, ""
			if row != noRow {
				kind, text = cellValue(c.Cells[row])
			}
			add(c.Name, kind, text)
		}
	}
	add("job.dir", yamldoc.Text, j.dir())
	add("job.name", yamldoc.Text, j.Name)
	add("job.stem", yamldoc.Text, filepath.Base(j.Input.Stem))
	return vars
}

// unknownJob holds the variables that a job will fill in.
func (p *Pipeline) unknownJob() map[string]*yamldoc.Node {
	vars := (&Job{pipeline: p, Input: flow.Input{Paths: []string{""}}}).variables(noRow)
	for _, value := range vars {
		value.Kind = yamldoc.Unknown
	}
	return vars
}

type outcome struct {
	stage    Stage
	problems yamldoc.Problems
}

// forJob builds a stage once for each distinct way in which jobs complete it.
func (g *graph) forJob(v *vertex, completed *yamldoc.Node, jobDir string) *outcome {
	var key strings.Builder
	completed.Walk(func(n *yamldoc.Node) {
		if n.Template != "" {
			fmt.Fprintf(&key, "%d%q", n.Kind, n.Text)
		}
		if n.Template != "" && strings.HasPrefix(n.Text, jobDir+"/") { // such a path may be kept relative to the job
			key.WriteString(jobDir)
		}
	})
	cached, ok := v.built.Load(key.String())
	if !ok {
		var o outcome
		o.stage, _, o.problems = g.instantiate(v.Stage, completed, jobDir)
		cached, _ = v.built.LoadOrStore(key.String(), &o)
	}
	return cached.(*outcome)
}
