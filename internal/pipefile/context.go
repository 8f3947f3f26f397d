package pipefile

import (
	"slices"

	"jobrunner/internal/spec"
)

// checkInContext asks the stages of a pipeline that is sound so far. What differs from job to job is left to the jobs.
func (l *loader) checkInContext() {
	var stages []Stage
	var columns []string
	for _, v := range l.graph.vertices {
		stages = append(stages, v.Stage)
	}
	if l.sheet != nil {
		for _, c := range l.sheet.Columns {
			columns = append(columns, c.Name)
		}
	}
	for _, stage := range stages {
		if stage.Spec.Check == nil {
			continue
		}
		chain := Upstream(stages, stage.ID)
		if slices.ContainsFunc(chain, func(s Stage) bool { return s.Stage == nil }) {
			continue
		}
		var above []spec.Use
		for _, s := range chain[:len(chain)-1] {
			above = append(above, spec.Use{Spec: s.Spec, Values: s.Values})
		}
		if err := stage.Spec.Check(stage.Values, above, columns); err != nil {
			l.problems = append(l.problems, stage.Values.Place(err)...)
		}
	}
}
