package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"jobrunner/internal/testenv"
)

func TestCommittedFilesAreCurrentAndSmall(t *testing.T) {
	fresh := t.TempDir()
	if err := generate(fresh); err != nil {
		t.Fatal(err)
	}
	list := func(root string) []string {
		return testenv.Must(doublestar.Glob(os.DirFS(root), "{cluster,diffraction,xray,drift,map,powder,saxs,serial,sky}/*"))(t)
	}
	if !slices.Equal(list(fresh), list("..")) {
		t.Fatalf("the generator writes %v, but %v are committed", list(fresh), list(".."))
	}
	total := 0
	for _, name := range list(fresh) {
		content := testenv.Must(os.ReadFile(filepath.Join(fresh, name)))(t)
		if !bytes.Equal(content, testenv.Must(os.ReadFile(filepath.Join("..", name)))(t)) {
			t.Errorf("%s is stale: run go generate ./samples", name)
		}
		total += len(content)
	}
	if total == 0 || total > 5_000_000 {
		t.Errorf("the samples take %d bytes", total)
	}
}
