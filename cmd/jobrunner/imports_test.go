package main

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"jobrunner/internal/testenv"
)

// mayImport gives, for each top folder, the others that it may import. Tests are free to reach further.
var mayImport = map[string][]string{
	"cmd":      {"stages", "pipeline", "kernels", "samples", "internal"},
	"stages":   {"pipeline", "kernels", "internal"},
	"pipeline": {"kernels", "internal"},
	"kernels":  {"internal"},
	"samples":  {"internal"},
}

func TestImportsPointOneWay(t *testing.T) {
	top := func(path string) string { return strings.Split(path, "/")[1] }
	all := testenv.Must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports}, "jobrunner/..."))(t)
	if len(all) < len(mayImport) {
		t.Fatalf("only the packages %v were found", all)
	}
	for _, p := range all {
		for path := range p.Imports {
			from := top(p.PkgPath)
			if strings.HasPrefix(path, "jobrunner/") && top(path) != from && !slices.Contains(mayImport[from], top(path)) {
				t.Errorf("%s imports %s, but %s may import only %v", p.PkgPath, path, from, mayImport[from])
			}
		}
	}
}
