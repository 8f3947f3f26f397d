package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/pipeline/internal/outdir"
)

// archive is earlier results, read for a rerun.
type archive struct {
	// homes are the output folders that they lie in, the innermost first. A run's part of _old counts as one.
	homes  []string
	states []*outdir.State
	// strays are table files that do not lie under their own name. Once all is read, only the copies are left.
	strays []stray
	// places are where recipes were last used. They stand in for those that table files do not hold.
	places []*outdir.Origin
	// originals are the paths that kept calibration files were copied from, where those are known.
	originals map[string]string
}

type stray struct {
	path  string
	state *outdir.State
}

func readArchive(path string) (*archive, error) {
	a := &archive{}
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if outdir.Holds(dir) {
			a.homes = append(a.homes, dir)
		}
	}
	if err := a.read(path); err != nil {
		return nil, err
	}
	a.adoptStrays()
	if len(a.states) == 0 {
		return nil, fmt.Errorf("%s holds no job to run again: give an output folder, a run in its %s, or a table file", path, record.Folder)
	}
	if slices.ContainsFunc(a.states, func(s *outdir.State) bool { return s.Origin.Root == "" }) {
		a.readPlaces()
	}
	return a, nil
}

func (a *archive) read(path string) error {
	parent := filepath.Dir(path)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch {
	case outdir.Holds(path):
		names, err := outdir.Open(nil, path, "").TableNames()
		for _, name := range names {
			err = cmp.Or(err, a.readTable(filepath.Join(path, name), ""))
		}
		return err
	case filepath.Base(parent) == record.Folder:
		if a.states, err = outdir.ReadRun(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the run %s has not ended, or was killed; rerun its output folder instead", path)
		}
		return err
	case info.IsDir() && outdir.Holds(parent):
		return a.readTable(path, "")
	case outdir.Holds(filepath.Dir(parent)):
		if err := a.readTable(parent, path); err != nil || len(a.states)+len(a.strays) > 0 {
			return err
		}
	}
	if info.IsDir() {
		return nil
	}
	state, err := stateInFile(path)
	a.states = append(a.states, state)
	return err
}

// readTable takes the jobs of a table's folder, or only that of one file in it.
func (a *archive) readTable(dir, only string) error {
	table, err := outdir.Open(nil, filepath.Dir(dir), "").Survey(filepath.Base(dir))
	if err != nil || table.Recipe == nil {
		return err
	}
	for _, job := range table.Jobs() {
		path, state := table.Path(job), table.State(job)
		if only != "" && path != only {
			continue
		}
		if state != nil && state.Table.Fate(provenance.Stat(path), func() (string, error) { return provenance.Sample(path) }) != provenance.Changed {
			a.states = append(a.states, state)
			continue
		}
		switch made, err := stateInFile(path); {
		case err == nil && made.Job.Name == job && tableOf(made) == table.Name:
			a.states = append(a.states, made)
		case state != nil: // a damaged table is a good reason for a rerun
			a.states = append(a.states, state)
		case err == nil:
			a.strays = append(a.strays, stray{path, made})
		default:
			return fmt.Errorf("%w, and no state tells how it was made; move it out of the table's folder", err)
		}
	}
	return nil
}

func stateInFile(path string) (*outdir.State, error) {
	made, err := provenance.Read(path)
	if err != nil {
		return nil, err
	}
	origin := &outdir.Origin{Recipe: made.Recipe, Digest: made.Recipe.Settings.Digest()}
	return &outdir.State{Job: made.Job, Files: made.Files, Origin: origin}, nil
}

func tableOf(state *outdir.State) string {
	stages := state.Origin.Stages
	return stages[len(stages)-1].Table()
}

// adoptStrays takes the files that were renamed, and leaves those that are copies.
func (a *archive) adoptStrays() {
	a.strays = slices.DeleteFunc(a.strays, func(s stray) bool {
		isCopy := slices.ContainsFunc(a.states, func(other *outdir.State) bool {
			return other.Job.Name == s.state.Job.Name && tableOf(other) == tableOf(s.state)
		})
		if !isCopy {
			a.states = append(a.states, s.state)
		}
		return !isCopy
	})
}

// readPlaces learns from the records of runs, the latest first, where the raw data of the first job were.
func (a *archive) readPlaces() {
	root := a.states[0].Origin.Recipe.Root
	for _, home := range a.homes {
		runs, _ := record.List(home) // a record that cannot be read only tells nothing
		for _, run := range slices.Backward(runs) {
			states, _ := outdir.ReadRun(run)
			if i := slices.IndexFunc(states, func(s *outdir.State) bool { return s.Origin.Recipe.Root == root }); i >= 0 {
				a.places = append(a.places, states[i].Origin)
				return
			}
		}
	}
}

// root finds a job's raw data: where they lay as seen from the output folder, in case the two have moved together,
// where they lay, or where the recipe puts them as seen from the working folder.
func (a *archive) root(state *outdir.State) (string, error) {
	var roots []string
	for _, place := range append([]*outdir.Origin{state.Origin}, a.places...) {
		if relative, err := filepath.Rel(place.Output, place.Root); err == nil && place.Root != "" {
			for _, home := range a.homes {
				roots = append(roots, filepath.Join(home, relative))
			}
			roots = append(roots, place.Root)
		}
	}
	here, err := filepath.Abs(state.Origin.Recipe.Root)
	for _, root := range append(roots, here) {
		if !provenance.Stat(provenance.Path(root, state.Job.Sources[0])).Missing {
			return root, nil
		}
	}
	return cmp.Or(state.Origin.Root, here), err
}

func (a *archive) calibration(name string) (flow.File, error) {
	for _, home := range a.homes {
		if path := outdir.Open(nil, home, "").Calibration(name); provenance.IsCalibration(name) && !provenance.Stat(path).Missing {
			return flow.File{Path: path, Name: cmp.Or(a.originals[name], path)}, nil
		}
	}
	return flow.File{}, fmt.Errorf("no output folder above the results keeps the calibration file %s; name a file with --set", name)
}
