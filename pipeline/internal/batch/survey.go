package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/parallel"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
)

// Options choose the jobs of a run, and hear of its progress.
type Options struct {
	// Force runs jobs that are up to date, and lets any run replace a table's recipe.
	Force bool
	// Shard, as "I/N" with I from 1, takes a share of the jobs by a hash of their names.
	Shard string
	// Progress is called at the start, for each tile and for each job that ends, never twice at once. It should be quick.
	Progress func(Progress)
}

// share picks the shard's jobs.
func (o Options) share(jobs []*job) ([]*job, error) {
	if o.Shard == "" {
		return jobs, nil
	}
	before, after, _ := strings.Cut(o.Shard, "/")
	index, badIndex := strconv.ParseUint(before, 10, 32)
	count, badCount := strconv.ParseUint(after, 10, 32)
	if badIndex != nil || badCount != nil || index < 1 || index > count {
		return nil, fmt.Errorf("--shard %q is not I/N with I from 1 to N, such as 1/4", o.Shard)
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return xxh3.HashString(j.name)%count != index-1 }), nil
}

// survey is what a run finds before it changes anything.
type survey struct {
	*Work
	Options
	memory   int64 // the user's budget, or 0
	folder   *outdir.Folder
	tables   map[string]*target
	verdicts []verdict
	// strangers is set if the output folder is known to have no state and no temporary file of the jobs.
	strangers bool
	// ended, if set, hears of each job that has been tried, with all that it touched. Calls may overlap.
	ended func(a *attempt, status record.Status)
}

// target is a table folder, and the recipe that the run has for it.
type target struct {
	*outdir.Table
	recipe  provenance.Settings
	replace bool // its files are of another recipe
}

// Stat mostly waits, on a network file system.
const surveyors = 16

func (s *survey) take(ctx context.Context, jobs []*job) error {
	s.tables = map[string]*target{}
	for _, j := range jobs {
		for _, p := range j.products {
			if s.tables[p.table] == nil {
				if err := s.addTable(p, jobs); err != nil {
					return err
				}
			}
		}
	}
	s.verdicts = make([]verdict, len(jobs))
	parallel.Among(surveyors, len(jobs), func(i int) {
		if ctx.Err() == nil {
			s.verdicts[i] = s.judge(jobs[i])
		}
	})
	return context.Cause(ctx)
}

func (s *survey) open(p *product, jobs []*job) (*outdir.Table, error) {
	if !s.strangers {
		return s.folder.Survey(p.table)
	}
	names := make([]string, len(jobs))
	for i, j := range jobs {
		names[i] = j.name
	}
	return s.folder.Glance(p.table, p.shared, names)
}

func (s *survey) addTable(p *product, jobs []*job) error {
	table, err := s.open(p, jobs)
	if err != nil {
		return fmt.Errorf("cannot read the output folder: %w", err)
	}
	t := &target{Table: table, recipe: p.shared, replace: table.Differs(p.shared)}
	if err := s.checkOverlap(t, p); err != nil {
		return err
	}
	if s.tables[p.table] = t; t.replace {
		t.Forget()
		return s.guard(t)
	}
	return nil
}

// guard refuses to move a folder of results for what looks like a trial.
func (s *survey) guard(t *target) error {
	covered := map[string]bool{}
	for _, j := range s.jobs {
		covered[j.name] = true
	}
	all := t.Jobs()
	left := slices.DeleteFunc(slices.Clone(all), func(job string) bool { return covered[job] })
	var why string
	remedy := "give another folder with --output, or use jobrunner run with --force, which moves the old results to _old"
	switch {
	case s.task != nil:
		why, remedy = "that was after this run was submitted", "submit again"
	case s.Shard != "":
		why, remedy = "a shard never moves results", "give another folder with --output, or run once without --shard"
	case s.Force:
		return nil
	case s.usesSet:
		why = "this run uses --set"
	case len(left) > 0:
		why = fmt.Sprintf("this run does not cover %d of its %d jobs, such as %s", len(left), len(all), left[0])
	default:
		return s.checkSheet(t)
	}
	return fmt.Errorf("%s/%s was made with another recipe (%s), and %s; %s", s.Output, t.Name, t.changes(), why, remedy)
}

// warnings are the work's, and one for each table's folder with files that no job accounts for.
func (s *survey) warnings() []string {
	warnings := slices.Clone(s.Warnings)
	if s.task != nil || s.ended != nil { // a task or a watch has only some of the jobs
		return warnings
	}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		strays := s.tables[name].Stateless()
		for _, j := range s.jobs {
			delete(strays, j.name)
		}
		if len(strays) > 0 && !s.tables[name].replace {
			warnings = append(warnings, fmt.Sprintf("%s/%s holds %s, which no job is known to have written; move copies out, or readers of the folder will count their rows twice",
				s.Output, name, shortList(slices.Sorted(maps.Values(strays)))))
		}
	}
	return warnings
}

// replaced lists the tables that would move to _old.
func (s *survey) replaced() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.tables)), func(name string) bool { return !s.tables[name].replace })
}

func (t *target) changes() string {
	if t.Recipe == nil {
		return "the earlier recipe is unknown"
	}
	return spellChanges(t.recipe.Changes(t.Recipe))
}

func spellChanges(changes []provenance.Change) string {
	texts := make([]string, len(changes))
	for i, change := range changes {
		texts[i] = change.String()
	}
	return shortList(texts)
}

func shortList(items []string) string {
	const shown = 5
	if len(items) > shown {
		items = append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(items, ", ")
}
