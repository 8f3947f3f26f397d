package main

import (
	"cmp"
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
	"jobrunner/internal/testenv"
)

// unruly would mean something to a spreadsheet, a terminal, a shell and a browser.
const unruly = "=1+1\x1b[2J\a\u009b\u202e\n$(id)<img src=x>"

const unrulyPipeline = `version: 1
root: raw
inputs: raw/*.h5
output: out
per_job: samples.csv
stages:
  - {use: load_frames, entries: "*", carry: {title: title, i0: i0}}
  - {use: integrate, fit2d: {distance: 100, centre_x: 1, centre_y: 1}, detector: 75, wavelength: 1, bins: 2, unit: 2th_deg}
  - {use: write, table: sheet, format: csv}
  - {use: write, table: patterns, format: xye}
  - {use: write, table: nexus, format: nexus}
  - {use: write, table: curves}
`

// unrulyNight has that text in a scan's file name, entry, fields and units, in a file that fails, and in the sheet.
func unrulyNight(t *testing.T) string {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "raw"), 0o777); err != nil {
		t.Fatal(err)
	}
	file := testenv.Must(os.Create(filepath.Join(dir, "raw", unruly+".h5")))(t)
	f := h5write.New(file)
	f.Subgroup(unruly).Attr("NX_class", "NXentry")
	f.Dataset(unruly+"/data/data", h5write.Array{Type: dtype.Uint8, Shape: []int{1, 2, 2}, Data: []byte{1, 2, 3, 4}})
	f.Dataset(unruly+"/title", unruly)
	f.Dataset(unruly+"/i0", 1.0).Attr("units", unruly)
	if err := cmp.Or(f.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	put(t, filepath.Join(dir, "raw", unruly+"2.h5"), "not a scan")
	put(t, filepath.Join(dir, "samples.csv"), "job,@note\n*,\""+unruly+"\"\n")
	put(t, filepath.Join(dir, "p.yaml"), unrulyPipeline)
	return dir
}

var steering = regexp.MustCompile("[\x1b\a\u009b\u202e]")

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	dir := unrulyNight(t)
	only := func(pattern string) string {
		t.Helper()
		paths := testenv.Must(filepath.Glob(filepath.Join(dir, pattern)))(t)
		if len(paths) != 1 {
			t.Fatalf("%s matches %q", pattern, paths)
		}
		return paths[0]
	}
	show := func(args ...string) {
		t.Helper()
		cmd := command(t, args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "JOBRUNNER_DEVICE=cpu", "JOBRUNNER_LOG_LEVEL=debug")
		if said, _ := cmd.CombinedOutput(); steering.Match(said) || !strings.Contains(string(said), "=1+1") {
			t.Errorf("%q says %q", args, said)
		}
	}
	show("check", "p.yaml")
	show("run", "p.yaml")
	read := func(pattern string) string { return string(testenv.Must(os.ReadFile(only(pattern)))(t)) }
	for _, pattern := range []string{"out/_runs/*/log.jsonl", "out/patterns/*/*.xye"} {
		if text := read(pattern); steering.MatchString(text) {
			t.Errorf("%s holds %q", pattern, text)
		}
	}
	if page := read("out/_runs/*/report.html"); strings.Contains(page, "<img src=x>") || !strings.Contains(page, "&lt;img src=x&gt;") {
		t.Error("the report does not show the name as text")
	}
	rows := testenv.Must(csv.NewReader(strings.NewReader(read("out/sheet/*.csv"))).ReadAll())(t)
	if line := strings.Join(rows[1], "|"); strings.Count(line, "|'"+unruly) != 4 || !strings.HasPrefix(line, "'=") || rows[0][5] != "'@note" {
		t.Errorf("the CSV file has %q", rows)
	}
	show("run", "p.yaml", "--json")
	show("run", "p.yaml", "raw/"+unruly+"3.h5")
	show("run", "p.yaml", "--var", unruly)
	show("rerun", "out/curves", "--output", "again", "--json")
	for _, pattern := range []string{"raw/*>.h5", "out/nexus/*", "out/curves/*"} {
		show("inspect", only(pattern))
	}
}
