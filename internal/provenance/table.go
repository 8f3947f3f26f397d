package provenance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/flow"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/table"
)

// Keys of a table file's metadata. All values are JSON.
const (
	versionKey = "jobrunner.format_version"
	jobKey     = "jobrunner.job"
	recipeKey  = "jobrunner.recipe"
	inputsKey  = "jobrunner.inputs"
	partialKey = "jobrunner.partial" // present only if the input was
)

const formatVersion = 1

// Job is a job with its files spelt as sources, so that it means the same wherever the root is.
type Job struct {
	Name    string   `json:"name"`
	Sources []string `json:"sources"`
	Stem    string   `json:"stem"`
	Entry   string   `json:"entry,omitempty"`
}

// NewJob spells an input relative to root.
func NewJob(name string, input flow.Input, root string) Job {
	job := Job{Name: name, Sources: make([]string, len(input.Paths)), Stem: pipefile.Source(root, input.Stem), Entry: input.Entry}
	if input.Stem == root { // a series of files that have only numbers for names
		job.Stem = ""
	}
	for i, path := range input.Paths {
		job.Sources[i] = pipefile.Source(root, path)
	}
	return job
}

// Input finds the job's files under root.
func (j Job) Input(root string) flow.Input {
	input := flow.Input{Stem: Path(root, j.Stem), Entry: j.Entry}
	for _, source := range j.Sources {
		input.Paths = append(input.Paths, Path(root, source))
	}
	return input
}

// Path is where a source lies under root.
func Path(root, source string) string {
	if filepath.IsAbs(source) {
		return source
	}
	return strings.TrimSuffix(root, "/") + "/" + source
}

// Table is the provenance of one table file.
type Table struct {
	Job     Job      `json:"job"`
	Recipe  *Recipe  `json:"recipe"`
	Files   []File   `json:"inputs"`
	Partial []string `json:"partial,omitempty"` // what the input lacked
}

// Attach gives schema the provenance as metadata, less all that depends on when and where the job ran.
func (t Table) Attach(schema *arrow.Schema) (*arrow.Schema, error) {
	files := slices.DeleteFunc(slices.Clone(t.Files), func(f File) bool { return f.Missing || f.Folder })
	for i, f := range files {
		if f.Entry != "" {
			files[i].Size = 0 // it grows with other entries
		}
	}
	parts := map[string]any{versionKey: formatVersion, jobKey: t.Job, inputsKey: files}
	if len(t.Partial) > 0 {
		parts[partialKey] = t.Partial
	}
	recipe, err := t.Recipe.text()
	if err != nil {
		return nil, err
	}
	pairs := schema.Metadata().ToMap()
	pairs[recipeKey] = recipe
	for key, part := range parts {
		text, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		pairs[key] = string(text)
	}
	metadata := arrow.MetadataFrom(pairs)
	return arrow.NewSchema(schema.Fields(), &metadata), nil
}

// lastRecipe spares the many small jobs of a run from each encoding the same one.
var lastRecipe atomic.Pointer[encodedRecipe]

type encodedRecipe struct {
	recipe *Recipe
	text   string
}

func (r *Recipe) text() (string, error) {
	if last := lastRecipe.Load(); last != nil && last.recipe == r {
		return last.text, nil
	}
	text, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	lastRecipe.Store(&encodedRecipe{r, string(text)})
	return string(text), nil
}

// Read reads the provenance of a Parquet, Arrow or NeXus file.
func Read(path string) (Table, error) {
	metadata, err := table.ReadMetadata(path)
	if err != nil {
		return Table{}, err
	}
	switch version, ok := metadata.GetValue(versionKey); {
	case !ok:
		return Table{}, fmt.Errorf("%s was not written by jobrunner, and holds no recipe", path)
	case version != fmt.Sprint(formatVersion):
		return Table{}, fmt.Errorf("%s has format version %s, which needs a newer jobrunner", path, version)
	}
	var t Table
	for key, part := range map[string]any{jobKey: &t.Job, recipeKey: &t.Recipe, inputsKey: &t.Files, partialKey: &t.Partial} {
		if text, ok := metadata.GetValue(key); ok {
			if err := json.Unmarshal([]byte(text), part); err != nil {
				return Table{}, fmt.Errorf("%s: its metadata %s are damaged: %w", path, key, err)
			}
		}
	}
	if t.Recipe == nil || len(t.Recipe.Stages) == 0 || len(t.Job.Sources) == 0 || t.Job.Name == "" || strings.Contains(t.Job.Name, "/") {
		return Table{}, fmt.Errorf("%s: its metadata lack a valid recipe or job", path)
	}
	return t, nil
}
