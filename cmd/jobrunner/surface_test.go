package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"jobrunner/internal/testenv"
	"jobrunner/stages"
)

var release = flag.String("release", "", "keep what this version offers, under this `NAME`, as a promise")

// surface is all that users can build on, a line for each fact. A later version may add lines, and take none away.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

func TestWhatReleasesOfferedIsStillThere(t *testing.T) {
	now := surface{}
	now.addCommand((&app{}).rootCommand())
	for _, setting := range allSettings() {
		now.add("setting %s, $%s, default %q", setting.key, setting.variable(), setting.initial)
	}
	now.addStages(t)
	now.addPackages(t)
	if *release != "" {
		text := strings.Join(slices.Sorted(maps.Keys(now)), "\n") + "\n"
		if err := os.WriteFile(filepath.Join(releases, *release+".txt"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range glob(t, releases, "*.txt") {
		for line := range strings.Lines(readText(t, path)) {
			if line = strings.TrimSpace(line); !now[line] {
				t.Errorf("%s promises what is gone: %s", path, line)
			}
		}
	}
}

func (s surface) addCommand(cmd *cobra.Command) {
	s.add("command %s", cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		s.add("command %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type())
		if f.Shorthand != "" {
			s.add("command %s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name)
		}
	})
	for _, child := range cmd.Commands() {
		s.addCommand(child)
	}
}

func (s surface) addStages(t *testing.T) {
	for _, stage := range testenv.Must(stages.Registry().Docs())(t) {
		s.add("stage %s gives %s", stage.Name, stage.Gives)
		for _, kind := range stage.Takes {
			s.add("stage %s takes %s", stage.Name, kind)
		}
		for _, field := range stage.Fields {
			name := stage.Name + "." + field.Name
			s.add("field %s", name)
			if field.Default != nil {
				s.add("field %s defaults to %s", name, field.Default)
			} else if !field.Required {
				s.add("field %s is optional", name)
			}
			if field.Unit != "" {
				s.add("field %s is in %s", name, field.Unit)
			}
			for _, choice := range field.Choices {
				s.add("field %s may be %s", name, choice)
			}
		}
		for _, column := range stage.Columns {
			for name := range strings.SplitSeq(column.Name, ", ") {
				if name != "..." {
					s.add("column %s of %s", name, stage.Name)
				}
			}
		}
	}
	var file struct{ Properties map[string]any }
	if err := json.Unmarshal(testenv.Must(stages.Registry().Schema())(t), &file); err != nil {
		t.Fatal(err)
	}
	for name := range file.Properties {
		s.add("pipeline %s", name)
	}
}

func (s surface) addPackages(t *testing.T) {
	for _, p := range testenv.Must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		"jobrunner/pipeline", "jobrunner/stages", "jobrunner/kernels", "jobrunner/samples"))(t) {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			if !object.Exported() {
				continue
			}
			s.addName(p.Name+"."+name, object.Type())
			if _, isType := object.(*types.TypeName); isType {
				s.addFields(p.Name+"."+name, object.Type())
				for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
					if method.Obj().Exported() {
						s.addName(p.Name+"."+name+"."+method.Obj().Name(), method.Type())
					}
				}
			}
		}
	}
}

// addName promises the type too, if another module can spell it.
func (s surface) addName(name string, t types.Type) {
	s.add("go %s", name)
	if spelt := spell(t); !strings.Contains(spelt, "/internal/") && spelt != "jobrunner/"+name {
		s.add("go %s is %s", name, spelt)
	}
}

// spell leaves out the names of a function's parameters, which are free to change.
func spell(t types.Type) string {
	signature, isFunction := t.(*types.Signature)
	if !isFunction {
		return t.String()
	}
	list := func(tuple *types.Tuple) string {
		var words []string
		for v := range tuple.Variables() {
			words = append(words, spell(v.Type()))
		}
		return "(" + strings.Join(words, ", ") + ")"
	}
	return "func" + list(signature.Params()) + " " + list(signature.Results())
}

// addFields goes down through a struct's exported fields. Their JSON names are those of run.json and --json.
func (s surface) addFields(name string, t types.Type) {
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		s.addFields(name, t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			if field.Embedded() {
				s.addFields(name, field.Type())
			} else if field.Exported() {
				s.addName(name+"."+field.Name(), field.Type())
				if key, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ","); key != "" && key != "-" {
					s.add("go %s.%s is %q in JSON", name, field.Name(), key)
				}
				if strings.Contains(field.Type().String(), "jobrunner/") {
					s.addFields(name+"."+field.Name(), field.Type())
				}
			}
		}
	}
}
