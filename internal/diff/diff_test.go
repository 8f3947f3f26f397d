package diff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/internal/testscan"
	"jobrunner/pipeline"
	"jobrunner/stages"
)

// lab holds scans of frames of 8 equal pixels, and an output folder.
type lab struct {
	*testing.T
	dir string
}

func (l lab) scan(name string, levels ...float64) {
	testenv.Must(testscan.Write(l.dir, name, testscan.Scan{Height: 2, Width: 4, Frames: len(levels), Pixels: func(frame int, pixels []float64) {
		for i := range pixels {
			pixels[i] = levels[frame]
		}
	}}))(l)
}

// run writes the frames' statistics as the tables given as NAME:FORMAT, and gives the run's folder.
func (l lab) run(tables ...string) string {
	text := "inputs: '*_master.h5'\noutput: out\nstages:\n- use: load_frames\n- use: frame_stats\n"
	for _, table := range tables {
		name, format, _ := strings.Cut(table, ":")
		text += fmt.Sprintf("- {use: write, table: %s, format: %s}\n", name, format)
	}
	path := filepath.Join(l.dir, "p.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		l.Fatal(err)
	}
	runner := testenv.Must(pipeline.NewRunner(pipeline.Machine{Device: "cpu"}))(l)
	defer func() { _ = runner.Close() }()
	loaded := testenv.Must(pipeline.Load(path, stages.Registry(), pipeline.Overrides{}))(l)
	result := testenv.Must(runner.Run(l.Context(), loaded, pipeline.Options{Force: true}))(l)
	if *result.ExitStatus != 0 {
		l.Fatal(result.Jobs)
	}
	return result.Dir
}

func TestRunsAreComparedAsTheyLeftTheirTables(t *testing.T) {
	l := lab{t, t.TempDir()}
	l.scan("a", 10, 20)
	l.scan("b", 100, 100)
	l.scan("c", 1, 1)
	first := l.run("stats:parquet", "text:csv")
	l.scan("b", 100, 125)
	l.scan("c", 1, 1, 1)
	l.scan("d", 1)
	second := l.run("stats:arrow", "text:csv", "later:parquet")
	l.scan("a", 0, 0)
	l.run("stats:arrow", "text:csv")

	report := testenv.Must(Compare(first, second, 0.1))(t)
	later, stats, text := report.Tables[0], report.Tables[1], report.Tables[2]
	if report.Equal || fmt.Sprint(later.OnlyB, stats.OnlyB, stats.OnlyA, stats.Notes) != "[a b c d] [d] [] [{c 2 rows in A, 3 in B}]" {
		t.Errorf("the report is %+v", report)
	}
	if got := fmt.Sprint(report.Settings); got != "[{write_stats.format parquet arrow 3} {raw data one content another 2}]" {
		t.Errorf("the settings are %s", got)
	}
	got := ""
	for _, c := range stats.Columns {
		if !c.Identical() {
			got += fmt.Sprintln(c.Column, c.Beyond, "of", c.Values, c.MaxAbsolute, c.MaxRelative, c.FirstJob, c.FirstRow)
		}
	}
	if got != "sum 1 of 6 200 0.2 b 1\nmin 1 of 6 25 0.2 b 1\nmax 1 of 6 25 0.2 b 1\nmean 1 of 6 25 0.2 b 1\n" {
		t.Errorf("the columns that differ are\n%s", got)
	}
	if len(text.Notes) != 2 || text.Notes[0].Job != "b" {
		t.Errorf("the CSV files' notes are %v", text.Notes)
	}
}

func TestCopiedTablesAreComparedAndDamageIsAnError(t *testing.T) {
	l := lab{t, t.TempDir()}
	l.scan("a", 1)
	l.run("stats:parquet")
	output, copied := filepath.Join(l.dir, "out"), t.TempDir()
	if err := os.CopyFS(filepath.Join(copied, "stats"), os.DirFS(filepath.Join(output, "stats"))); err != nil {
		t.Fatal(err)
	}
	if report := testenv.Must(Compare(output, copied, 0))(t); !report.Equal || report.Tables[0].Jobs != 1 {
		t.Errorf("the report is %+v", report)
	}
	if err := os.Truncate(filepath.Join(copied, "stats", "a.parquet"), 100); err != nil {
		t.Fatal(err)
	}
	if _, err := Compare(output, copied, 0); err == nil || !strings.Contains(err.Error(), "a.parquet") {
		t.Errorf("a table that is cut short gives %v", err)
	}
}

func TestATableThatARunHadAndThatHasGoneIsNamed(t *testing.T) {
	l := lab{t, t.TempDir()}
	l.scan("a", 1)
	l.scan("b", 2)
	run, output := l.run("stats:parquet", "text:csv"), filepath.Join(l.dir, "out")
	for _, name := range []string{"stats/b.parquet", "text"} {
		if err := os.RemoveAll(filepath.Join(output, name)); err != nil {
			t.Fatal(err)
		}
	}
	report := testenv.Must(Compare(run, output, 0))(t)
	var gone []string
	for _, table := range report.Tables {
		for _, note := range table.Notes {
			gone = append(gone, table.Name+"/"+note.Job)
		}
	}
	if report.Equal || fmt.Sprint(gone) != "[stats/b text/a text/b]" {
		t.Errorf("the report is %+v", report)
	}
}
