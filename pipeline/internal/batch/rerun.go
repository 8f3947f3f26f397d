package batch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maruel/natural"

	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/spec"
	"jobrunner/pipeline/internal/outdir"
)

// RerunOptions say where a rerun goes, and how it differs. Paths are relative to the working folder.
type RerunOptions struct {
	Output string
	Sets   []string // ID.FIELD=VALUE
	Root   string   // where the raw data are now; by default, where they were
}

// recall turns an archive into work.
type recall struct {
	*Work
	RerunOptions RerunOptions
	archive      *archive
	registry     spec.Registry
	rebuilt      map[[2]string]*product // by digest and root
	named        map[string]*job
	warned       map[string]bool
}

// Recall loads the jobs behind an output folder, a table's folder, a run or a table file.
func Recall(path string, registry spec.Registry, options RerunOptions) (*Work, error) {
	if options.Output == "" {
		return nil, errors.New("a rerun needs an output folder: give --output")
	}
	w := &Work{from: path, Output: options.Output, usesSet: len(options.Sets) > 0, calibration: calibration{}}
	for _, path := range []*string{&w.from, &w.Output, &options.Root} {
		if *path != "" {
			absolute, err := filepath.Abs(*path)
			if err != nil {
				return nil, err
			}
			*path = absolute
		}
	}
	a, err := readArchive(w.from)
	if err != nil {
		return nil, err
	}
	r := newRecall(w, options, a, registry)
	for _, s := range a.strays {
		r.warn("%s is left out, as a second file of the job %s", s.path, s.state.Job.Name)
	}
	for _, state := range a.states {
		if err := r.add(state); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(w.jobs, func(a, b *job) int { return natural.Compare(a.name, b.name) })
	return w, nil
}

func newRecall(w *Work, options RerunOptions, a *archive, registry spec.Registry) *recall {
	return &recall{w, options, a, registry, map[[2]string]*product{}, map[string]*job{}, map[string]bool{}}
}

func (r *recall) add(state *outdir.State) (err error) {
	root := r.RerunOptions.Root
	if root == "" {
		if root, err = r.archive.root(state); err != nil {
			return err
		}
	}
	key := [2]string{state.Origin.Digest, root}
	p := r.rebuilt[key]
	if p == nil {
		if p, err = r.rebuild(state.Origin.Recipe, root); err != nil {
			return err
		}
		r.rebuilt[key] = p
	}
	// Tables share a job, and so one read, unless they were made of other files or with another row of the sheet.
	identity := fmt.Sprintf("%q %q %v", state.Job, root, p.origin.Columns)
	j := r.named[identity]
	if j == nil {
		j = &job{name: state.Job.Name, source: state.Job.Sources[0], input: state.Job.Input(root)}
		r.named[identity], r.jobs = j, append(r.jobs, j)
	}
	if slices.ContainsFunc(j.products, func(other *product) bool { return other.table == p.table }) {
		return fmt.Errorf("the job %s would write the table %s twice; give each table its own name, or rerun one table's folder", j.name, p.table)
	}
	j.products = append(j.products, p)
	r.compareInputs(p, state.Files)
	return nil
}

func (r *recall) rebuild(recipe *provenance.Recipe, root string) (*product, error) {
	stages, err := pipefile.Rebuild(recipe.Stages, r.registry, root, r.locate, r.setsFor(recipe))
	if err != nil {
		return nil, err
	}
	for i, was := range recipe.Stages {
		if now := stages[i].Spec.Version; now != was.Version {
			r.warn("the stage %s was version %d and is now version %d, so values may differ", was.Use, was.Version, now)
		}
	}
	return r.product(stages, recipe.Columns, recipe.Root, root)
}

// setsFor leaves out the changes that concern only other tables. One that concerns none stays, to be reported.
func (r *recall) setsFor(recipe *provenance.Recipe) []string {
	concerns := func(set string, recipe *provenance.Recipe) bool {
		return slices.ContainsFunc(recipe.Stages, func(d pipefile.Description) bool { return strings.HasPrefix(set, d.ID+".") })
	}
	return slices.DeleteFunc(slices.Clone(r.RerunOptions.Sets), func(set string) bool {
		return !concerns(set, recipe) && slices.ContainsFunc(r.archive.states, func(s *outdir.State) bool { return concerns(set, s.Origin.Recipe) })
	})
}

func (r *recall) locate(names string) (flow.File, error) {
	name, companion, hasCompanion := strings.Cut(names, provenance.CompanionMark)
	file, err := r.kept(name)
	if err != nil || !hasCompanion {
		return file, err
	}
	second, err := r.kept(companion)
	file.Companion = second.Path
	return file, err
}

// kept finds the copy of a calibration file, and checks its content.
func (r *recall) kept(name string) (flow.File, error) {
	file, err := r.archive.calibration(name)
	if err != nil {
		return file, err
	}
	found, err := r.calibration.name(file.Path)
	if err == nil && found != name {
		err = fmt.Errorf("%s no longer has the content that its name stands for; name a good copy with --set", file.Path)
	}
	return file, err
}

func (r *recall) compareInputs(p *product, files []provenance.File) {
	for _, file := range files {
		if file.Folder {
			continue
		}
		path := provenance.Path(p.origin.Root, file.Source)
		switch file.Fate(provenance.Stat(path), func() (string, error) { return p.sample(path, file.Entry) }) {
		case provenance.Changed:
			r.warn("the raw input %s has changed since it was reduced", path)
		case provenance.Appeared:
			r.warn("the raw input %s was missing when its job first ran", path)
		case provenance.Gone:
			if filepath.IsAbs(file.Source) {
				r.warn("the raw input %s is missing or unreadable; it lies outside the root, so if it has moved, link it there", path)
			} else {
				r.warn("the raw input %s is missing or unreadable; if the data have moved, give --root", path)
			}
		default:
		}
	}
}

func (r *recall) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.warned[text] {
		r.warned[text], r.Warnings = true, append(r.Warnings, text)
	}
}
