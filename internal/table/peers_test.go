package table

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

func python(t *testing.T, dir string, arguments ...string) string {
	t.Helper()
	command := exec.Command(testenv.Python(t), arguments...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestPeersReadOurFiles(t *testing.T) {
	testenv.Python(t)
	dir := t.TempDir()
	for _, extension := range []string{".parquet", ".arrow", ".nxs"} {
		save(t, dir, "curves"+extension, curves(1100, 1000, gpuNaN))
		save(t, dir, "cakes"+extension, cakes(3, 4, 5, cpuNaN))
		save(t, dir, "frames"+extension, frames(2, 1500, 1450, cpuNaN))
		save(t, dir, "empty"+extension, curves(0, 1000, 0))
		save(t, dir, "scalars"+extension, newRecord(scalars()...))
	}
	python(t, "testdata", "peers.py", "check", dir)
}

func TestWeReadPeersFiles(t *testing.T) {
	dir := t.TempDir()
	python(t, "testdata", "peers.py", "write", dir)
	paths := must(filepath.Glob(filepath.Join(dir, "types*")))
	if len(paths) < 6 {
		t.Fatalf("only %v", paths)
	}
	for _, path := range paths {
		checkReadsAs(t, path, everyType())
	}
	for _, name := range []string{"nested.parquet", "nested.arrow"} {
		if _, err := Open(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), `column "motor"`) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// TestManual runs each Python example in the manual. Its last line is a comment with what it prints.
func TestManual(t *testing.T) {
	manual := must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "tables.md")))
	dir := t.TempDir()
	folder := filepath.Join(dir, "reduced", "curves")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	save(t, folder, "scan7.parquet", curves(3, 4, gpuNaN))
	examples := regexp.MustCompile("(?s)```python\n(import (\\w+).*?)\n# ([^\n]*)\n```").FindAllStringSubmatch(string(manual), -1)
	if len(examples) != strings.Count(string(manual), "```python") {
		t.Fatal("an example does not start with its import or end with its output")
	}
	for _, example := range examples {
		t.Run(example[2], func(t *testing.T) {
			if _, absent := errors.AsType[*exec.ExitError](exec.Command(testenv.Python(t), "-c", "import "+example[2]).Run()); absent {
				testenv.Missing(t, "Python has no "+example[2])
			}
			if got := strings.TrimSpace(python(t, dir, "-W", "ignore::DeprecationWarning", "-c", example[1])); got != example[3] {
				t.Errorf("it prints %s, want %s", got, example[3])
			}
		})
	}
}
