package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

// walkthroughs are the pages that a reader follows from top to bottom.
var walkthroughs = []string{"docs/tutorial-frames.md", "docs/tutorial-events.md", "docs/extending.md"}

// reader types commands into a shell, which stays in the folder that the last one left it in.
type reader struct {
	t   *testing.T
	dir string
}

func (r *reader) types(script string) string {
	r.t.Helper()
	place := filepath.Join(r.t.TempDir(), "place")
	cmd := exec.CommandContext(r.t.Context(), testenv.Program(r.t, "bash"), "-euo", "pipefail", "-c", script+"\nprintf %s \"$PWD\" >\"$0\"", place)
	cmd.Dir, cmd.Env = r.dir, command(r.t).Env
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	said := succeed(r.t, cmd)
	r.dir = readText(r.t, place)
	return said
}

func (r *reader) saves(name, text string) {
	if err := createFile(filepath.Join(r.dir, name), []byte(text)); err != nil {
		r.t.Fatal(err)
	}
}

// sees finds the lines that a page shows, in their order, among those that were printed.
func (r *reader) sees(shown, said string) {
	rest := said
	for line := range strings.Lines(shown) {
		at := elided(line).FindStringIndex(rest)
		if at == nil {
			r.t.Fatalf("the page shows\n%s\nbut this was printed:\n%s", line, said)
		}
		rest = rest[at[1]:]
	}
}

func TestManualWalkthroughs(t *testing.T) {
	fileName := regexp.MustCompile(`^(?:#|//) (\S+\.\w+)\n`)
	for _, name := range walkthroughs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, r, said := readPage(t, name), &reader{t, t.TempDir()}, ""
			if err := os.Symlink(testenv.Root(t), filepath.Join(r.dir, "jobrunner")); err != nil {
				t.Fatal(err)
			}
			for _, block := range fenced.FindAllStringSubmatch(p.text, -1) {
				switch language, text := block[1], block[2]; {
				case language == "sh":
					said = r.types(text)
				case language == "text":
					r.sees(text, said)
				case fileName.MatchString(text):
					r.saves(fileName.FindStringSubmatch(text)[1], text)
				default:
					t.Fatalf("this block names no file:\n%s", text)
				}
			}
			// A picture's text is the path at which the reader gets it.
			for _, l := range link.FindAllStringSubmatch(p.prose(), -1) {
				if l[1] == "!" && readText(t, filepath.Join(r.dir, l[2])) != readPage(t, filepath.Join("docs", l[3])).text {
					t.Errorf("docs/%s is not the picture that the page makes", l[3])
				}
			}
		})
	}
}

// setScene makes the files that the pages take for granted.
const setScene = `
jobrunner init .
mv raw/lab6_master.h5 raw/lyso_master.h5
{ echo 'vars: {night: 2026-12-24}'; cat pipeline.yaml; } >night.yaml
cp calib/detector.poni better.poni
jobrunner run night.yaml
`

func TestManualCommandsRun(t *testing.T) {
	// These need a cluster, a card or minutes, never end, or have a placeholder.
	elsewhere := regexp.MustCompile(`--wait|cuda|hip|^jobrunner (bench|watch)|\b[A-Z]{3,}\b`)
	eachPage(t, func(t *testing.T, p manualPage) {
		var script []string
		for line := range strings.Lines(strings.Join(p.blocks("sh"), "")) {
			line, _, _ = strings.Cut(strings.Replace(line, "go run ./cmd/jobrunner", "jobrunner", 1), " #")
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "jobrunner ") && !elsewhere.MatchString(line) {
				script = append(script, line)
			}
		}
		if len(script) == 0 || slices.Contains(walkthroughs, p.name) {
			return
		}
		t.Parallel()
		r := &reader{t, t.TempDir()}
		copyIn := func(name string) error {
			return os.CopyFS(filepath.Join(r.dir, name), os.DirFS(filepath.Join(repository, name)))
		}
		if err := errors.Join(copyIn("configs"), copyIn("samples")); err != nil {
			t.Fatal(err)
		}
		r.types(setScene)
		for _, line := range script {
			r.types(line)
		}
	})
}
