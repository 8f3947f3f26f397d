package diff

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"jobrunner/internal/record"
	"jobrunner/internal/report"
	"jobrunner/internal/table"
)

// results are paths by table and job. A path is that of a file, or of a folder with a file for each frame.
// The table is "" where one was named on its own, and so is the job of a single file.
// A path is "" if a run had the file, and it has gone.
type results map[string]map[string]string

type kind string

const (
	aFile    kind = "a table file"
	aTable   kind = "a table's folder"
	tableSet kind = "an output folder or a run"
)

func find(path string) (results, kind, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", err
	}
	found := results{}
	if !info.IsDir() {
		found.add("", "", path)
		return found, aFile, nil
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, "", err
	}
	parent := filepath.Dir(path)
	switch {
	case filepath.Base(parent) == record.Folder:
		return found, tableSet, found.addRun(path)
	case isOutput(path):
		return found, tableSet, found.addOutput(path)
	}
	// Tables may have been copied without the records beside them.
	k := aTable
	if err = found.addTable("", path); !isOutput(parent) && !holdsTableFiles(found[""]) {
		found, k = results{}, tableSet
		err = found.addOutput(path)
	}
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no tables; name an output folder, a run, a table's folder or a table file", path)
	}
	return found, k, err
}

func isOutput(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, record.Folder))
	return err == nil
}

// holdsTableFiles does not count PONI files, since a folder of those is most likely one of calibrations.
func holdsTableFiles(paths map[string]string) bool {
	for job, path := range paths {
		if filepath.Base(path) != job && filepath.Ext(path) != ".poni" {
			return true
		}
	}
	return false
}

// add keeps the first path that it is given.
func (r results) add(table, job, path string) {
	if r[table] == nil {
		r[table] = map[string]string{}
	}
	if r[table][job] == "" {
		r[table][job] = path
	}
}

func (r results) addOutput(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.IsDir() && !strings.ContainsAny(entry.Name()[:1], "_.") {
			err = r.addTable(entry.Name(), filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

// addTable passes over temporary files, and over notes that users leave in the folder.
func (r results) addTable(name, dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		for _, format := range table.Formats() {
			job, matches := entry.Name(), entry.IsDir()
			if !matches && !format.Folder {
				job, matches = strings.CutSuffix(job, format.Extension)
			}
			if matches && !strings.HasPrefix(job, ".") {
				r.add(name, job, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return err
}

// addRun finds the tables of a run's finished jobs as the run left them: where the first later run to displace
// each has put it, or else in its place.
func (r results) addRun(dir string) error {
	run, err := record.ReadRun(dir)
	if err != nil {
		return err
	}
	if run.ExitStatus == nil {
		return fmt.Errorf("the run %s has not ended, or was killed; compare its output folder instead", dir)
	}
	jobs, err := record.ReadJobs(dir)
	if err != nil {
		return err
	}
	all, err := asLeftBy(dir)
	isLater := madeAfter(dir, run.End)
	for name, paths := range all {
		for _, job := range jobs {
			if path := paths[job.Name]; path != "" && job.Status.Finished() && !isLater(path) {
				r.add(name, job.Name, path)
			}
		}
	}
	for _, t := range report.TablesOf(dir) {
		for i, place := range t.Places[:min(len(t.Places), len(jobs))] {
			if place != (report.Place{}) && jobs[i].Status.Finished() {
				r.add(t.Name, jobs[i].Name, "")
			}
		}
	}
	return err
}

func asLeftBy(run string) (results, error) {
	all, output := results{}, filepath.Dir(filepath.Dir(run))
	displacers, err := os.ReadDir(filepath.Join(output, record.OldFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, later := range displacers {
		if later.IsDir() && later.Name() > filepath.Base(run) {
			if err := all.addOutput(filepath.Join(output, record.OldFolder, later.Name())); err != nil {
				return nil, err
			}
		}
	}
	return all, all.addOutput(output)
}

// madeAfter tells the files that a later run has added, or that stand in for purged ones. It goes by time stamps,
// and so tells nothing if the run's own record shows that they were lost in a copy.
func madeAfter(run string, end time.Time) func(path string) bool {
	const clockSlack = time.Minute
	ended, err := os.Stat(filepath.Join(run, record.RunFile))
	if err != nil || ended.ModTime().Sub(end).Abs() > clockSlack {
		return func(string) bool { return false }
	}
	return func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(ended.ModTime())
	}
}
