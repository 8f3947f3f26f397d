package main

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/zstd"

	"jobrunner/internal/record"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
	"jobrunner/stages"
)

// releases holds, for each release, what it stored and what it offered. docs/compatibility.md says how to add one.
const releases = "testdata/releases"

func glob(t *testing.T, elements ...string) []string {
	t.Helper()
	paths := testenv.Must(doublestar.FilepathGlob(filepath.Join(elements...)))(t)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", filepath.Join(elements...))
	}
	return paths
}

// unpack keeps the time stamps, by which a run knows that its inputs are unchanged.
func unpack(t *testing.T, archive string) string {
	dir := t.TempDir()
	stream := testenv.Must(zstd.NewReader(strings.NewReader(readText(t, archive))))(t)
	defer stream.Close()
	stamps := map[string]time.Time{}
	files := tar.NewReader(stream)
	for header, err := files.Next(); !errors.Is(err, io.EOF); header, err = files.Next() {
		path := filepath.Join(dir, testenv.Must(header, err)(t).Name)
		if stamps[path] = header.ModTime; header.Typeflag == tar.TypeDir {
			continue
		}
		if err := createFile(path, testenv.Must(io.ReadAll(files))(t)); err != nil {
			t.Fatal(err)
		}
	}
	for path, stamp := range stamps {
		if err := os.Chtimes(path, stamp, stamp); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readText(t *testing.T, path string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(path))(t))
}

// stored is a pipeline with the output folder that a release made of it.
type stored struct {
	pipeline, output string
	runs             []string
	// raised holds, for each table below a stage whose algorithm has changed since, the reasons to redo it.
	raised map[string][]string
}

func openStored(t *testing.T, pipeline string) stored {
	output := filepath.Join(filepath.Dir(pipeline), "reduced", strings.TrimSuffix(filepath.Base(pipeline), ".yaml"))
	s := stored{pipeline, output, glob(t, output, "_runs", "*"), map[string][]string{}}
	for _, recipe := range glob(t, output, "_state", "*", "recipe.json") {
		var settings []struct{ Key, Value string }
		testenv.ReadJSON(t, recipe, &settings)
		for _, setting := range settings {
			if !strings.HasSuffix(setting.Key, ".use") {
				continue
			}
			stage := testenv.Must(stages.Registry().Docs(strings.Fields(setting.Value)[0]))(t)[0]
			if now := fmt.Sprintf("%s v%d", stage.Name, stage.Version); now != setting.Value {
				name := filepath.Base(filepath.Dir(recipe))
				s.raised[name] = append(s.raised[name], setting.Value+" -> "+now)
			}
		}
	}
	return s
}

// lasting gives the files of an output folder's tables, less those whose algorithm has changed.
func (s stored) lasting(t *testing.T, output string) map[string]string {
	files := tables(t, output)
	for name := range files {
		if folder, _, _ := strings.Cut(name, "/"); s.raised[folder] != nil {
			delete(files, name)
		}
	}
	return files
}

func TestWhatReleasesStored(t *testing.T) {
	checks := map[string]func(stored, *testing.T){
		"is up to date": stored.isUpToDate, "is made again": stored.isMadeAgain, "can be rerun": stored.canBeRerun, "opens": stored.opens,
	}
	for _, archive := range glob(t, releases, "*.tar.zst") {
		for name, check := range checks {
			t.Run(filepath.Base(archive)+" "+name, func(t *testing.T) {
				t.Parallel()
				for _, pipeline := range glob(t, unpack(t, archive), "*.yaml") {
					t.Run(filepath.Base(pipeline), func(t *testing.T) { check(openStored(t, pipeline), t) })
				}
			})
		}
	}
}

func (s stored) isUpToDate(t *testing.T) {
	before := s.lasting(t, s.output)
	var result struct {
		Jobs []record.Job `json:"job_list"`
	}
	said := testenv.Must(command(t, "run", s.pipeline, "--json").Output())(t)
	if err := json.Unmarshal(said, &result); err != nil || len(result.Jobs) == 0 {
		t.Fatalf("no jobs (%v) in %s", err, said)
	}
	for _, job := range result.Jobs {
		explained := false
		for _, reasons := range s.raised {
			explained = explained || slices.ContainsFunc(reasons, func(reason string) bool { return strings.Contains(job.Reason, reason) })
		}
		switch {
		case len(s.raised) == 0 && job.Status != record.UpToDate:
			t.Errorf("%s is %s (%s), although no algorithm has changed", job.Name, job.Status, job.Reason)
		case len(s.raised) > 0 && (job.Status != record.Done || !explained):
			t.Errorf("%s is %s (%s); want it done again for %v", job.Name, job.Status, job.Reason, s.raised)
		}
	}
	if len(before) > 0 {
		sameTables(t, s.lasting(t, s.output), before)
	}
}

func (s stored) isMadeAgain(t *testing.T) {
	fresh := t.TempDir()
	succeed(t, command(t, "run", s.pipeline, "--output", fresh, "--device", "cpu"))
	s.hasTables(t, fresh)
	if len(s.raised) == 0 {
		succeed(t, command(t, "diff", s.output, fresh))
	}
	for _, name := range []string{"jobs.parquet", "timings.parquet"} {
		now := schemaOf(t, glob(t, fresh, "_runs", "*", name)[0])
		for _, column := range schemaOf(t, filepath.Join(s.runs[0], name)).Fields() {
			if found, _ := now.FieldsByName(column.Name); len(found) != 1 || !found[0].Equal(column) {
				t.Errorf("%s had the column %v, and now has %v", name, column, found)
			}
		}
	}
}

func schemaOf(t *testing.T, path string) *arrow.Schema {
	file := testenv.Must(table.Open(path))(t)
	defer func() { _ = file.Close() }()
	return file.Schema()
}

func (s stored) hasTables(t *testing.T, output string) {
	if got, want := len(tables(t, output)), len(tables(t, s.output)); got != want {
		t.Errorf("%d table files, want %d", got, want)
	}
	if want := s.lasting(t, s.output); len(want) > 0 {
		sameTables(t, s.lasting(t, output), want)
	}
}

func (s stored) canBeRerun(t *testing.T) {
	rerun := func(results string) string {
		output := t.TempDir()
		succeed(t, command(t, "rerun", results, "--output", output, "--device", "cpu"))
		return output
	}
	s.hasTables(t, rerun(s.output))
	s.hasTables(t, rerun(s.runs[len(s.runs)-1]))
	if len(s.raised) > 0 {
		return
	}
	// The first run's tables may since have moved to _old.
	succeed(t, command(t, "diff", s.runs[0], rerun(s.runs[0])))
	file := glob(t, s.output, "[^_]*", "*.parquet")[0]
	name := testenv.Must(filepath.Rel(s.output, file))(t)
	sameTables(t, tables(t, rerun(file)), map[string]string{name: readText(t, file)})
}

func (s stored) opens(t *testing.T) {
	for _, file := range glob(t, s.output, "[^_]*", "*.{parquet,arrow}") {
		if said := succeed(t, command(t, "inspect", file)); !strings.Contains(said, ".use") {
			t.Errorf("inspect shows no recipe of %s:\n%s", file, said)
		}
	}
	for _, run := range s.runs {
		page := filepath.Join(t.TempDir(), "page.html")
		succeed(t, command(t, "report", run, "--output", page))
		got, want := plotTitle.FindAllString(readText(t, page), -1), plotTitle.FindAllString(readText(t, filepath.Join(run, "report.html")), -1)
		// A run that made no table left the plots out of its own page.
		if len(got) == 0 || len(want) > 0 && !slices.Equal(got, want) {
			t.Errorf("the report of %s had the plots %v, and now has %v", run, want, got)
		}
	}
}

var plotTitle = regexp.MustCompile(`"title":"[^"]*"`)
