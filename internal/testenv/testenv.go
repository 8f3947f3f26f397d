// Package testenv finds what some tests need beyond Go, and skips them with a reason when it is absent.
// With JOBRUNNER_TEST_ALL set, as in CI, a missing tool fails the test instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root is the folder that holds go.mod, or the working folder for a test binary run elsewhere.
func Root(tb testing.TB) string {
	tb.Helper()
	start, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
}

// Corpus is the path of a file or folder in the corpus of real instrument files.
func Corpus(tb testing.TB, elements ...string) string {
	tb.Helper()
	corpus := os.Getenv("JOBRUNNER_TEST_CORPUS")
	if corpus == "" {
		corpus = filepath.Join(Root(tb), "..", "shared", "corpus")
	}
	if _, err := os.Stat(corpus); err != nil {
		tb.Skip("no corpus of instrument files: set JOBRUNNER_TEST_CORPUS to its folder")
	}
	return filepath.Join(append([]string{corpus}, elements...)...)
}

// Python is an interpreter that has the peers: pyFAI, fabio, silx, h5py, hdf5plugin, pyarrow and DuckDB.
func Python(tb testing.TB) string {
	tb.Helper()
	python := os.Getenv("JOBRUNNER_TEST_PYTHON")
	if python == "" {
		Missing(tb, "no Python with the peers: set JOBRUNNER_TEST_PYTHON to one")
	}
	return python
}

// Program is the path of an installed program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" is not installed")
	}
	return path
}

// Missing ends a test that cannot run for want of a tool.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("JOBRUNNER_TEST_ALL") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
