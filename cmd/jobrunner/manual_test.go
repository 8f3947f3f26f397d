package main

import (
	"encoding/json"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"jobrunner/internal/testenv"
	"jobrunner/stages"
)

const repository = "../.."

var (
	fenced  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	spanned = regexp.MustCompile("`([^`\n]+)`")
	link    = regexp.MustCompile(`(!?)\[([^]]*)\]\(([^)#]*)#?([^)]*)\)`)
)

// manualPage is a Markdown file, by its path in the repository.
type manualPage struct{ name, text string }

func readPage(t *testing.T, name string) manualPage {
	return manualPage{name, readText(t, filepath.Join(repository, name))}
}

func eachPage(t *testing.T, check func(*testing.T, manualPage)) {
	for _, path := range glob(t, repository, "{*,docs/*,samples/*}.md") {
		name := testenv.Must(filepath.Rel(repository, path))(t)
		t.Run(name, func(t *testing.T) { check(t, readPage(t, name)) })
	}
}

func (p manualPage) prose() string { return fenced.ReplaceAllString(p.text, "") }

func (p manualPage) blocks(language string) (texts []string) {
	for _, block := range fenced.FindAllStringSubmatch(p.text, -1) {
		if block[1] == language {
			texts = append(texts, block[2])
		}
	}
	return texts
}

// code is all that may be a command: the lines of shell and plain blocks, and what the prose sets in backquotes.
func (p manualPage) code() []string {
	lines := strings.Split(strings.Join(slices.Concat(p.blocks("sh"), p.blocks("")), ""), "\n")
	for _, span := range spanned.FindAllStringSubmatch(p.prose(), -1) {
		lines = append(lines, span[1])
	}
	return lines
}

func (p manualPage) anchors() (names []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose(), -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	readme := readPage(t, "README.md")
	eachPage(t, func(t *testing.T, p manualPage) {
		if filepath.Dir(p.name) == "docs" && !strings.Contains(readme.text, "]("+p.name+") |") {
			t.Error("it is not in the README's table of pages")
		}
		for _, l := range link.FindAllStringSubmatch(spanned.ReplaceAllString(p.prose(), ""), -1) {
			target, anchor := p.name, l[4]
			if strings.Contains(l[3], "://") {
				continue
			} else if l[3] != "" {
				target = filepath.Join(filepath.Dir(p.name), l[3])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s leads nowhere", l[0])
			}
		}
	})
}

func TestManualNamesWhatExists(t *testing.T) {
	var (
		invocation = regexp.MustCompile(`(?:^|[ (/])jobrunner ([a-z][a-z-]*)([^#|&;)]*)`)
		aside      = regexp.MustCompile(`'[^']*'|"[^"]*"|\$\([^)]*\)`)
		flagName   = regexp.MustCompile(` --([a-z-]+)`)
		sourcePath = regexp.MustCompile(`(?:^| )(?:\./)?((?:cmd|internal|pipeline|kernels|configs|bench|packaging|\.ci)/[\w/.-]*\w)(?:$| )`)
	)
	root := (&app{}).rootCommand()
	root.InitDefaultCompletionCmd()
	eachPage(t, func(t *testing.T, p manualPage) {
		for _, line := range p.code() {
			for _, path := range sourcePath.FindAllStringSubmatch(line, -1) {
				invented := strings.HasPrefix(path[1], "kernels/scale.") || strings.Contains(path[1], "NAME")
				if _, err := os.Stat(filepath.Join(repository, path[1])); err != nil && !invented {
					t.Errorf("%s: there is no %s", line, path[1])
				}
			}
			words := invocation.FindStringSubmatch(aside.ReplaceAllString(line, ""))
			if words == nil || strings.Contains(line, "python ") { // the benchmarks take the program as an argument
				continue
			}
			cmd, _, err := root.Find(words[1:2])
			if err != nil {
				t.Errorf("%s: %v", line, err)
				continue
			}
			for _, name := range flagName.FindAllStringSubmatch(words[2], -1) {
				if cmd.InitDefaultHelpFlag(); cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no flag --%s", line, cmd.Name(), name[1])
				}
			}
		}
	})
}

func TestManualNamesRealTests(t *testing.T) {
	goTest := regexp.MustCompile(`go test (?:-v )?\./([\w/]+) (.*)`)
	selection := regexp.MustCompile(`-(?:run|bench) '?([A-Z][\w|]*)`)
	eachPage(t, func(t *testing.T, p manualPage) {
		for _, line := range goTest.FindAllStringSubmatch(strings.Join(p.code(), "\n"), -1) {
			var source string
			for _, path := range glob(t, repository, line[1], "*_test.go") {
				source += readText(t, path)
			}
			for _, names := range selection.FindAllStringSubmatch(line[2], -1) {
				for name := range strings.SplitSeq(names[1], "|") {
					if !regexp.MustCompile(`func \w*` + name).MatchString(source) {
						t.Errorf("%s: no test is named %s", line[0], name)
					}
				}
			}
		}
	})
}

func TestManualStagesFitTheSchema(t *testing.T) {
	var whole any
	if err := json.Unmarshal(testenv.Must(stages.Registry().Schema())(t), &whole); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(schemaFile, whole); err != nil {
		t.Fatal(err)
	}
	schema := testenv.Must(compiler.Compile(schemaFile + "#/properties/stages/items"))(t)
	eachPage(t, func(t *testing.T, p manualPage) {
		for _, text := range p.blocks("yaml") {
			if !strings.Contains(text, "use: ") || slices.Contains(walkthroughs, p.name) {
				continue
			}
			var file struct{ Stages []any }
			if yaml.Unmarshal([]byte(text), &file) != nil && yaml.Unmarshal([]byte(text), &file.Stages) != nil {
				t.Errorf("this is neither a pipeline nor a list of stages:\n%s", text)
			}
			for _, stage := range file.Stages {
				if err := schema.Validate(stage); err != nil {
					t.Errorf("%v: %v", stage, err)
				}
			}
		}
	})
}

// messages is every string in the program's source, a line each.
func messages(t *testing.T) string {
	var all strings.Builder
	for _, path := range glob(t, repository, "{cmd,internal,pipeline,stages}/**/*.go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source := []byte(readText(t, path))
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if kind == token.STRING {
				all.WriteString(testenv.Must(strconv.Unquote(text))(t) + "\n")
			}
		}
	}
	return all.String()
}

func TestManualQuotesRealMessages(t *testing.T) {
	_, tables, _ := strings.Cut(readPage(t, "docs/troubleshooting.md").text, "\n## ")
	quotes := regexp.MustCompile("(?m)^\\| `([^`]*)` \\|").FindAllStringSubmatch(tables, -1)
	if len(quotes) == 0 {
		t.Fatal("no message is quoted")
	}
	all := messages(t)
	for _, quote := range quotes {
		if !elided(strings.Trim(quote[1], "… ")).MatchString(all) {
			t.Errorf("the program no longer says %q", quote[1])
		}
	}
}

// elided matches a line in which "…" stands for anything, and spaces for any number of them.
func elided(line string) *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer(" ", " +", "…", ".*").Replace(regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))))
}
