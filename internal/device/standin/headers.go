package standin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

// Constants maps a C expression to the value that the Go code takes it to have.
type Constants map[string]int64

// CheckHeaders compiles against the maker's own headers, to check the given constants and the signature of every call
// that the stand-in exports. The stand-in in turn checks that Go makes those calls rightly.
func CheckHeaders(tb testing.TB, kind Kind, constants Constants) {
	tb.Helper()
	vendor := strings.ToUpper(kind.Name)
	variable := "JOBRUNNER_TEST_" + vendor + "_HEADERS"
	headers := os.Getenv(variable)
	if headers == "" {
		testenv.Missing(tb, "no "+vendor+" headers: set "+variable+" to their include folder")
	}
	b, err := newBuilder(testenv.Program(tb, "g++"))
	if err != nil {
		tb.Fatal(err)
	}
	source := []string{`#include "conform.h"`, "int main() {"}
	for expression, value := range constants {
		source = append(source, fmt.Sprintf("EXPECT(%d, %s)", value, expression))
	}
	program := filepath.Join(tb.TempDir(), "conform")
	compile := exec.Command(b.compiler, "-std=c++17", "-DSTANDIN_"+vendor, "-I", b.folder, "-isystem", headers, "-o", program, "-x", "c++", "-")
	compile.Stdin = strings.NewReader(strings.Join(append(source, "}"), "\n"))
	if output, err := compile.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	if differences, err := exec.Command(program).CombinedOutput(); err != nil || len(differences) > 0 {
		tb.Errorf("the headers disagree (%v):\n%s", err, differences)
	}
}
