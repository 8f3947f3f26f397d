package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/testscript"

	"jobrunner/internal/device/backend"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
	"jobrunner/stages"
)

// TestMain puts the program on the PATH, as jobrunner.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"jobrunner": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values["t"] = env.T()
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("JOBRUNNER_DEVICE", "cpu")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "standin": standIn, "only": only},
		Condition: func(name string) (bool, error) {
			if name != "gpu-library" {
				return false, errors.New("unknown condition " + name)
			}
			return slices.ContainsFunc(backend.List()[1:], func(e backend.Entry) bool { return !strings.Contains(e.Absent, "not installed") }), nil
		},
	})
}

// exits STATUS ARGUMENTS runs jobrunner and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("jobrunner", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d", status)
	}
}

// standin KIND OPTIONS gives the later commands an emulated GPU. The options are standin.Options as JSON.
func standIn(ts *testscript.TestScript, _ bool, args []string) {
	var options standin.Options
	ts.Check(json.Unmarshal([]byte(args[1]), &options))
	kind := standin.Kinds[slices.IndexFunc(standin.Kinds, func(k standin.Kind) bool { return k.Name == args[0] })]
	name, value, _ := strings.Cut(standin.New(ts.Value("t").(testing.TB), kind, kernels.Code(), options).Env(), "=")
	ts.Setenv(name, value)
}

// only NAME PATTERN sets a variable to the one path that matches.
func only(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[1]))
	if ts.Check(err); len(paths) != 1 {
		ts.Fatalf("%s matches %v", args[1], paths)
	}
	ts.Setenv(args[0], paths[0])
}

// command is jobrunner, free of this machine's settings.
func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "jobrunner", args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, envPrefix) }), "JOBRUNNER_SETTINGS="+os.DevNull)
	return cmd
}

func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
	return string(output)
}

// tables reads every file in an output folder's tables, temporary ones too.
func tables(t *testing.T, output string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, name := range testenv.Must(doublestar.Glob(os.DirFS(output), "[^_]*/**", doublestar.WithFilesOnly()))(t) {
		files[name] = string(testenv.Must(os.ReadFile(filepath.Join(output, name)))(t))
	}
	return files
}

func sameTables(t *testing.T, got, want map[string]string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("%d table files, want %d", len(got), len(want))
	}
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s differs", name)
		}
	}
}

func TestReferencePagesAreCurrent(t *testing.T) {
	for page, want := range map[string]string{"stages.md": stages.Registry().Markdown(), "flags.md": succeed(t, command(t, "manual"))} {
		if readText(t, filepath.Join("../../docs", page)) != want {
			t.Errorf("docs/%s is stale: run go generate ./cmd/jobrunner", page)
		}
	}
}
