// Package batch runs a pipeline's jobs into an output folder: it decides which are due, takes them through the
// planner and the scheduler, commits their tables and records the run.
package batch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/spec"
	"jobrunner/internal/table"
	"jobrunner/pipeline/internal/outdir"
	"jobrunner/pipeline/internal/plan"
)

// Work is jobs with their recipes, from a pipeline file or from earlier results. A run does not change it.
type Work struct {
	Output   string
	Warnings []string

	from        string   // the pipeline file, or what is rerun
	files       []string // the pipeline file and its sample sheet
	usesSet     bool
	jobs        []*job
	calibration calibration
	task        *task // nil unless the jobs are part of a submitted run
}

type job struct {
	name, source string
	input        flow.Input
	products     []*product // they share a root and a row of the sample sheet
	mistake      error      // in the pipeline, for this job alone
}

// product is a table as one recipe makes it.
type product struct {
	table  string
	format table.Format
	origin *outdir.Origin
	shared provenance.Settings
	nodes  []plan.Node // the write stage last
	// referenceNodes are the nodes, one for one, as a reference goes through them.
	referenceNodes []plan.Node

	calibration []string // paths
}

// Load reads a pipeline file, and hashes its calibration files.
func Load(path string, registry spec.Registry, overrides pipefile.Overrides) (*Work, error) {
	p, err := pipefile.Load(path, registry, overrides)
	if err != nil {
		return nil, err
	}
	return newWork(p, calibration{})
}

// newWork hashes only the calibration files that are not known yet.
func newWork(p *pipefile.Pipeline, known calibration) (*Work, error) {
	w := &Work{Output: p.Output, Warnings: p.Warnings, from: p.Path, files: p.Files(), usesSet: p.UsesSet, calibration: known}
	root := spellRoot(p.Dir, p.Root)
	var last struct {
		stages   []pipefile.Stage
		columns  []pipefile.Column
		products []*product
	}
	jobs := make([]job, len(p.Jobs))
	for i, from := range p.Jobs {
		j := &jobs[i]
		*j, w.jobs = job{name: from.Name, source: from.Source, input: from.Input}, append(w.jobs, j)
		stages, err := from.Stages()
		if err != nil {
			j.mistake = err
			continue
		}
		if columns := from.Columns(); last.stages == nil || &stages[0] != &last.stages[0] || !slices.Equal(columns, last.columns) {
			last.stages, last.columns = stages, columns
			if last.products, err = w.products(stages, columns, root, p.Root); err != nil {
				return nil, err
			}
		}
		j.products = last.products
	}
	if i := slices.IndexFunc(w.jobs, (*job).isOverlooked); i >= 0 {
		w.Warnings = append(w.Warnings, fmt.Sprintf("pandas and pyarrow skip files such as %s.parquet when they read a table's folder; "+
			"set root to a folder that holds the inputs, so that no job's name starts with _ or a dot", w.jobs[i].name))
	}
	return w, nil
}

// isOverlooked reports whether readers of datasets would take the job's file for a hidden one.
func (j *job) isOverlooked() bool {
	return strings.IndexAny(j.name, "_.") == 0 && slices.ContainsFunc(j.products, func(p *product) bool { return p.format.Name == "parquet" })
}

// spellRoot names the root in recipes: from the pipeline's folder if the two may well move together, and otherwise in full.
func spellRoot(dir, root string) string {
	top := func(path string) string { return strings.SplitN(path+"/", "/", 3)[1] }
	if relative, err := filepath.Rel(dir, root); err == nil && top(dir) == top(root) {
		return relative
	}
	return root
}

func (w *Work) products(stages []pipefile.Stage, columns []pipefile.Column, root, rootPath string) (products []*product, err error) {
	for _, stage := range stages {
		if stage.Table != "" {
			p, err := w.product(pipefile.Upstream(stages, stage.ID), columns, root, rootPath)
			if err != nil {
				return nil, err
			}
			products = append(products, p)
		}
	}
	return products, nil
}

// product describes the table that the last of the stages writes.
func (w *Work) product(stages []pipefile.Stage, columns []pipefile.Column, root, rootPath string) (*product, error) {
	writer, ok := stages[len(stages)-1].Stage.(flow.TableWriter)
	if !ok {
		return nil, fmt.Errorf("the stage %s writes no table", stages[len(stages)-1].ID)
	}
	name, format := writer.Table()
	p := &product{table: name}
	if p.format, ok = table.Lookup(format); !ok {
		return nil, fmt.Errorf("the table %s has the unknown format %q", name, format)
	}
	nameFile := func(file flow.File) (string, error) {
		names := []string{file.Path}
		if file.Companion != "" {
			names = append(names, file.Companion)
		}
		for i, path := range names {
			if !slices.Contains(p.calibration, path) {
				p.calibration = append(p.calibration, path)
			}
			var err error
			if names[i], err = w.calibration.name(path); err != nil {
				return "", err
			}
		}
		return strings.Join(names, provenance.CompanionMark), nil
	}
	recipe, err := provenance.NewRecipe(stages, columns, root, rootPath, nameFile)
	if err != nil {
		return nil, err
	}
	p.origin = &outdir.Origin{Recipe: recipe, Digest: recipe.Settings.Digest(), Root: rootPath, Output: w.Output}
	p.shared = recipe.Settings.Shared()
	if p.nodes, err = link(stages, rootPath, nameFile); err != nil {
		return nil, err
	}
	p.referenceNodes = p.nodes
	if adapted, differ := pipefile.ForReferences(stages, rootPath); differ {
		p.referenceNodes, err = link(adapted, rootPath, nameFile)
	}
	return p, err
}
