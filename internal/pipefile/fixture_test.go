package pipefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

type idle struct{ flow.Stage }

func testRegistry(tb testing.TB) (r spec.Registry) {
	tb.Helper()
	build := func(spec.Values) (flow.Stage, error) { return &idle{}, nil }
	frames, curves := []flow.Kind{flow.Frames}, []flow.Kind{flow.Curves}
	err := r.Register(
		spec.Spec{Name: "load", Version: 1, Gives: flow.Frames, New: build, Group: groupByFile, Fields: []spec.Field{
			spec.Optional("carry", spec.Map(spec.Text()), ""), spec.Optional("log", spec.DataFile(), ""),
		}},
		spec.Spec{Name: "mask", Version: 1, Takes: frames, Gives: flow.Frames, New: build},
		spec.Spec{Name: "integrate", Version: 2, Takes: frames, Gives: flow.Curves, New: build, Fields: []spec.Field{
			spec.Optional("poni", spec.File(), ""), spec.Default("bins", spec.Int().Min(1), 100, ""),
			spec.Optional("range", spec.Pair(), ""), spec.Optional("scale", spec.Float(), ""), spec.After("like", "mask", ""),
		}},
		spec.Spec{Name: "subtract", Version: 1, Takes: curves, PassesOn: true, New: build, Fields: []spec.Field{
			spec.Required("reference", spec.Inputs(), ""),
		}},
		spec.Spec{Name: "write", Version: 1, Takes: []flow.Kind{flow.Table}, PassesOn: true, New: build, Fields: []spec.Field{
			spec.Required("table", spec.Text(), ""),
		}},
	)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func groupByFile(_ spec.Values, paths []string) (inputs []flow.Input, _ error) {
	for _, path := range paths {
		inputs = append(inputs, flow.Input{Paths: []string{path}, Stem: strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "_master")})
	}
	return inputs, nil
}

// workIn enters a new folder, whose own name looks like a pattern, and makes the files.
func workIn(t *testing.T, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "beam[time]")
	for _, name := range append(files, "p.yaml") {
		put(t, filepath.Join(dir, name), name)
	}
	t.Chdir(dir)
	return dir
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func put(tb testing.TB, path, text string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(text), 0o600))
}

func load(t *testing.T, text string, o Overrides) (*Pipeline, error) {
	t.Helper()
	put(t, "p.yaml", text)
	return Load("p.yaml", testRegistry(t), o)
}

func mustLoad(t *testing.T, text string, o Overrides) *Pipeline {
	t.Helper()
	p, err := load(t, text, o)
	must(t, err)
	return p
}

func byContent(f flow.File) (string, error) {
	data, err := os.ReadFile(f.Path)
	return "<" + string(data) + ">", err
}

func stagesOf(t *testing.T, j *Job) []Stage {
	t.Helper()
	stages, err := j.Stages()
	must(t, err)
	return stages
}

func settingsText(t *testing.T, stages []Stage, root string) string {
	t.Helper()
	settings, err := Settings(stages, root, byContent)
	must(t, err)
	var b strings.Builder
	for _, s := range settings {
		b.WriteString(strings.TrimSpace(s.Key+"="+s.Value+" "+s.PerJob) + "\n")
	}
	return b.String()
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

const (
	head = "inputs: raw/*.h5\noutput: out\n"
	tail = "stages: [{use: load}, {use: integrate}, {use: write, table: curves}]\n"
)
