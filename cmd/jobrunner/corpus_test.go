package main

import (
	"os/exec"
	"testing"

	"jobrunner/internal/testenv"
)

// The corpus comes with a script that compares a program's tables with the answers of established tools.
func TestRealInstrumentFiles(t *testing.T) {
	script, python := testenv.Corpus(t, "check.py"), testenv.Python(t)
	if testing.Short() {
		t.Skip("it runs a few hundred pipelines")
	}
	if output, err := exec.Command(python, script, "jobrunner").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
