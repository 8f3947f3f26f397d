package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"jobrunner/internal/testenv"
)

const (
	savedPipeline = `version: 1
root: données brutes
inputs: données brutes/*_master.h5
output: out
per_job: samples.csv
vars: {thickness: 9}
stages:
  - use: load_frames
    carry:
      load: {file: load.csv}
  - {use: integrate, poni: calib/detector.poni, bins: 20}
  - {use: normalize, monitor: load, factor: "${thickness}"}
  - {use: write, table: curves, format: csv}
`
	savedSheet = "job,thickness\nétalon,0.5\nother,1.25\n"
	savedLoads = "time,load\n0,2.5\n1,1200\n"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// savedNight is a folder with one scan, which has an accent in its name, and the files that users write for it.
func savedNight(t *testing.T) (dir string, clean map[string]string) {
	dir = filepath.Join(t.TempDir(), "nuit d'été [1]")
	succeed(t, command(t, "init", dir))
	raw := filepath.Join(dir, "données brutes")
	for _, err := range []error{
		os.Rename(filepath.Join(dir, "raw"), raw),
		os.Rename(filepath.Join(raw, "lab6_master.h5"), filepath.Join(raw, "étalon_master.h5")),
		os.Remove(filepath.Join(raw, "lab6_heating_master.h5")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir, map[string]string{
		"pipeline.yaml": savedPipeline, "samples.csv": savedSheet, "données brutes/load.csv": savedLoads,
		"calib/detector.poni": string(testenv.Must(os.ReadFile(filepath.Join(dir, "calib/detector.poni")))(t)),
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameTable(t *testing.T) {
	t.Parallel()
	dir, clean := savedNight(t)
	run := func(t *testing.T, save func(name, text string) string) (said string, written map[string]string) {
		for name, text := range clean {
			put(t, filepath.Join(dir, name), save(name, text))
		}
		output := t.TempDir()
		return succeed(t, command(t, "run", filepath.Join(dir, "pipeline.yaml"), "--device", "cpu", "--output", output)), tables(t, output)
	}
	inCSV := func(change func(string) string) func(name, text string) string {
		return func(name, text string) string {
			if strings.HasSuffix(name, ".csv") {
				return change(text)
			}
			return text
		}
	}
	_, want := run(t, func(_, text string) string { return text })
	for form, save := range map[string]func(name, text string) string{
		"Windows":       func(_, text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"empty lines":   func(_, text string) string { return "\n" + strings.TrimSpace(strings.ReplaceAll(text, "\n", " \n\n")) },
		"German":        inCSV(strings.NewReplacer(",", ";", ".", ",").Replace),
		"tabs":          inCSV(strings.NewReplacer(",", "\t").Replace),
		"title":         inCSV(func(text string) string { return "Night of 24/12,\n,\n" + text + ",\n" }),
		"capitals":      inCSV(strings.NewReplacer("job", "JOB", "load", "Load").Replace),
		"accents apart": inCSV(norm.NFD.String),
	} {
		t.Run(form, func(t *testing.T) {
			_, got := run(t, save)
			sameTables(t, got, want)
		})
	}
	said, _ := run(t, inCSV(strings.NewReplacer("thickness", "Thickness").Replace))
	if !strings.Contains(said, `${thickness} has its value from vars in every job, not from the column "Thickness"`) {
		t.Errorf("a column that the default hides goes unremarked:\n%s", said)
	}
}
