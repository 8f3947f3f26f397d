// Package spec describes stages: their fields, types, defaults, units and help. One description drives
// validation, the help text, the stage reference and the JSON Schema.
package spec

import (
	"iter"

	"jobrunner/internal/flow"
)

// Spec describes a stage and builds it.
type Spec struct {
	Name    string
	Version int    // of the algorithm, from 1; it rises only when the stage's values change
	Summary string // one sentence
	Help    string // further paragraphs, in Markdown
	Example string // one item of a pipeline's stages, such as "use: mask\nfile: beamstop.edf"

	Takes    []flow.Kind // empty for a load stage
	Gives    flow.Kind
	PassesOn bool // gives the kind that it was given, whatever Gives says
	Joins    bool // "from" may name several stages

	Fields  []Field
	Columns []Column

	// New builds the stage from validated values. An error made by Values.Errorf is reported at its field.
	New func(Values) (flow.Stage, error)
	// Group turns matched files (absolute, in natural order) into jobs. Only load stages set it.
	// Fields that differ from job to job are not yet known to it.
	Group func(v Values, paths []string) ([]flow.Input, error)
	// Family gives the start that a path shares with every file beside it that Group, going by names, could join it with
	// or let it hide. A watch then groups only those again when a file arrives. By default it is the folder.
	Family func(v Values, path string) string
	// Check, if set, finds the mistakes that the stages above and the sample sheet's column names show, before any input is read.
	Check func(v Values, above []Use, sheet []string) error
}

// Use is a stage as a pipeline has it.
type Use struct {
	Spec   *Spec
	Values Values
}

// Column documents a column that a stage gives.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	Help string `json:"help"`
}

// Field is a named setting of a stage or an object.
type Field struct {
	name, help string
	typ        Type
	required   bool
	fallback   any
	follows    string
}

// Required declares a field that must be given.
func Required(name string, t Type, help string) Field {
	return Field{name: name, typ: t, help: help, required: true}
}

// Optional declares a field that may be left out; Values.Has tells.
func Optional(name string, t Type, help string) Field {
	return Field{name: name, typ: t, help: help}
}

// Default declares a field that has value when it is left out. The value is what a user would write:
// a bool, number, string, slice or map.
func Default(name string, t Type, value any, help string) Field {
	return Field{name: name, typ: t, help: help, fallback: value}
}

// After declares an optional field that holds the id of an earlier stage of the kind that use names.
// That stage becomes a further input, after those of "from", and so a part of the recipe.
func After(name, use, help string) Field {
	return Field{name: name, typ: Text(), help: help, follows: use}
}

// Follows yields the name and use of each field that After declared.
func (s *Spec) Follows() iter.Seq2[string, string] {
	return func(yield func(name, use string) bool) {
		for _, f := range s.Fields {
			if f.follows != "" && !yield(f.name, f.follows) {
				return
			}
		}
	}
}
