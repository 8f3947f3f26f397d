package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/maruel/natural"

	"jobrunner/internal/flow"
)

// Companion is the input of a job's further load stage: one file, or a pattern that matches the files of one scan.
// If the options have Entries, it is the entry that has the name of the job's.
func Companion(job *flow.Job, pattern string, o Options) (flow.Input, error) {
	input := single(pattern)
	dir, name := filepath.Split(pattern)
	if _, err := os.Lstat(pattern); err != nil && strings.ContainsAny(name, "*?[{") {
		job.Touch(filepath.Clean(dir)) // its stamp moves when a file is added
		paths, err := doublestar.Glob(os.DirFS(dir), name, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return input, fmt.Errorf("%s: %w", pattern, err)
		}
		slices.SortFunc(paths, natural.Compare)
		for i := range paths {
			paths[i] = dir + paths[i]
		}
		inputs := Group(paths, Options{Dataset: o.Dataset, NoSeries: o.NoSeries})
		if len(inputs) == 0 {
			return input, flow.Incomplete{Cause: fmt.Errorf("no file matches %s", pattern)}
		}
		if input = inputs[0]; len(inputs) > 1 {
			return input, fmt.Errorf("%s must match one scan, and matches: %s", pattern, listOf(inputs, func(in flow.Input) string { return in.Paths[0] }))
		}
	}
	if o.Entries != "" {
		input.Entry = job.Input.Entry
	}
	return input, nil
}
