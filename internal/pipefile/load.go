// Package pipefile turns a pipeline file into a list of jobs with configured stages.
package pipefile

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/maruel/natural"

	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// Overrides come from the command line. Their paths are relative to the working folder.
type Overrides struct {
	Vars   []string // NAME=VALUE
	Sets   []string // ID.FIELD=VALUE
	Inputs []string // replace the file's inputs
	Output string
}

// Pipeline is a checked pipeline file. Its paths are absolute, and it may be used from several goroutines.
type Pipeline struct {
	Path, Dir, Root, Output string
	UsesSet                 bool     // --set changed a stage
	Tables                  []string // in the order of their write stages
	Jobs                    []*Job   // in natural order
	Warnings                []string

	vars  map[string]*yamldoc.Node
	sheet *sampleSheet
	graph *graph
}

// Load reads and checks a pipeline file and lists its jobs. Mistakes come all at once, as yamldoc.Problems.
func Load(path string, registry spec.Registry, overrides Overrides) (*Pipeline, error) {
	return loader{Overrides: overrides, read: ReadFolder}.file(path, registry)
}

// LoadLive is Load for inputs that are yet to come: there need be none, and they are looked for through read.
func LoadLive(path string, registry spec.Registry, overrides Overrides, read Lister) (*Pipeline, error) {
	return loader{Overrides: overrides, read: read, live: true}.file(path, registry)
}

func (l loader) file(path string, registry spec.Registry) (*Pipeline, error) {
	work, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	data, err := yamldoc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l.work, l.Pipeline = work, &Pipeline{UsesSet: len(l.Overrides.Sets) > 0}
	l.Path = l.argument(path).Path()
	l.Dir = filepath.Dir(l.Path)
	var document *yamldoc.Node
	switch document, l.problems = yamldoc.Parse(data, path, l.Dir); {
	case document == nil:
	case document.Kind != yamldoc.Map:
		l.problems.Addf(document.Pos, "this is not a pipeline, which is a YAML map with inputs, output and stages")
	default:
		l.load(document, registry)
	}
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	return l.Pipeline, nil
}

// Files lists the pipeline file and its sample sheet.
func (p *Pipeline) Files() []string {
	if p.sheet == nil {
		return []string{p.Path}
	}
	return []string{p.Path, p.sheet.path}
}

type loader struct {
	*Pipeline
	Overrides Overrides
	read      Lister
	live      bool
	work      string
	badSheet  bool
	problems  yamldoc.Problems
}

func (l *loader) argument(text string) *yamldoc.Node {
	return &yamldoc.Node{Kind: yamldoc.Text, Text: text, Dir: l.work, Pos: yamldoc.Pos{File: "command line"}}
}

func (l *loader) load(document *yamldoc.Node, registry spec.Registry) {
	l.readVars(document.Get("vars"))
	header := l.readHeader(document)
	l.checkSheetAgainstVars()

	static := &scope{vars: l.vars, job: l.unknownJob(), problems: &l.problems, lenient: l.badSheet}
	for _, name := range slices.Sorted(maps.Keys(l.vars)) {
		static.expand(l.vars[name])
	}
	if stages := document.Get("stages"); stages != nil {
		sets := parseSets(l.Overrides.Sets, l.work, &l.problems)
		for i := range sets {
			sets[i].value = static.expand(sets[i].value)
		}
		l.graph = &graph{registry: registry, output: l.Output}
		l.graph.build(static.expand(stages), sets, &l.problems)
		if l.Tables = l.graph.tables(); len(l.problems) == 0 {
			l.checkInContext()
			l.gatherStageWarnings()
		}
	} else {
		l.problems.Addf(document.Pos, `the field "stages" is missing`)
	}
	paths := l.matchInputs(header)
	if len(paths) > 0 && l.graph != nil && l.graph.source != nil {
		l.makeJobs(paths)
	}
}

// gatherStageWarnings asks the stages that all jobs share for doubts about their settings.
func (l *loader) gatherStageWarnings() {
	for _, v := range l.graph.vertices {
		if stage, ok := v.Stage.Stage.(interface{ Warnings() []string }); ok {
			for _, warning := range stage.Warnings() {
				l.Warnings = append(l.Warnings, v.ID+": "+warning)
			}
		}
	}
}

func (l *loader) readHeader(document *yamldoc.Node) spec.Values {
	s := scope{vars: l.vars, problems: &l.problems}
	var d spec.Decoder
	header := d.Decode(spec.Header, s.expand(document.Without("vars", "stages")), "vars", "stages")
	l.problems = append(l.problems, d.Problems...)

	l.Root = l.Dir
	if header.Has("root") {
		l.Root = header.Get("root").Node().Path()
	}
	switch {
	case l.Overrides.Output != "":
		l.Output = l.argument(l.Overrides.Output).Path()
	case header.Has("output"):
		l.Output = header.Get("output").Node().Path()
	case len(d.Problems) == 0 && !d.Partial:
		l.problems.Addf(document.Pos, `there is no output folder: add "output", or give --output`)
	}
	if !header.Has("inputs") && len(l.Overrides.Inputs) == 0 && len(d.Problems) == 0 && !d.Partial {
		l.problems.Addf(document.Pos, `there are no inputs: add "inputs", or name them on the command line`)
	}
	if given := document.Get("per_job"); given != nil && !given.IsExplicitNull() {
		l.sheet = readSampleSheet(header.Get("per_job"), &l.problems)
		l.badSheet = l.sheet == nil
	}
	return header
}

// texts are the items of a list of text that passed validation.
func texts(list []spec.Value) (nodes []*yamldoc.Node) {
	for _, item := range list {
		if item.Is(spec.KindText) {
			nodes = append(nodes, item.Node())
		}
	}
	return nodes
}

func (l *loader) matchInputs(header spec.Values) []string {
	f := finder{read: l.read, output: l.Output, root: l.Root, exclude: texts(header.List("exclude")), allowEmpty: l.live || header.Bool("allow_empty")}
	patterns := texts(header.List("inputs"))
	if len(l.Overrides.Inputs) > 0 {
		f.folderPatterns, patterns = namePatterns(patterns), nil
		for _, input := range l.Overrides.Inputs {
			patterns = append(patterns, l.argument(input))
		}
	}
	paths, problems := f.find(patterns)
	l.problems = append(l.problems, problems...)
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(l.Files(), path) })
	if len(l.problems) > 0 {
		return paths
	}
	if len(paths) == 0 && !f.allowEmpty {
		l.problems.Addf(header.Get("inputs").Node().Pos, "no input is left to process; set allow_empty: true if that is expected")
	}
	if info, err := os.Stat(l.Root); len(l.Overrides.Inputs) == 0 && (err != nil || !info.IsDir()) {
		l.problems.Addf(header.Get("root").Node().Pos, "root: %s is not a folder", l.Root)
	}
	return paths
}

// namePatterns are what a folder on the command line is searched for: files like those of the pipeline's own inputs.
func namePatterns(inputs []*yamldoc.Node) (patterns []string) {
	for _, input := range inputs {
		name := filepath.Base(input.Text)
		if !hasWildcard(name) {
			name = "*" + filepath.Ext(name)
		}
		patterns = append(patterns, name)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func (l *loader) makeJobs(paths []string) {
	inputs, err := l.graph.group(paths)
	if err != nil {
		l.problems = append(l.problems, l.graph.source.Values.Place(err)...)
		return
	}
	named := make(map[string]*Job, len(inputs))
	for _, input := range inputs {
		job := &Job{Name: jobName(l.Root, input), Source: Source(l.Root, input.Paths[0]), Input: input, pipeline: l.Pipeline}
		if other := named[job.Name]; other != nil {
			l.problems.Addf(l.graph.source.node.Pos, "%s and %s would both be the job %q; rename or exclude one",
				l.spell(other.Input), l.spell(input), job.Name)
		}
		named[job.Name] = job
		l.Jobs = append(l.Jobs, job)
	}
	slices.SortStableFunc(l.Jobs, func(a, b *Job) int {
		return cmp.Or(natural.Compare(a.Input.Paths[0], b.Input.Paths[0]), natural.Compare(a.Input.Entry, b.Input.Entry))
	})
}

func (l *loader) spell(input flow.Input) string {
	if input.Entry != "" {
		return Source(l.Root, input.Paths[0]) + " (entry " + input.Entry + ")"
	}
	return Source(l.Root, input.Paths[0])
}
