package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"jobrunner/internal/yamldoc"
)

// Doc is a stage's description, ready for encoding/json.
type Doc struct {
	Name    string     `json:"name"`
	Version int        `json:"version"`
	Summary string     `json:"summary"`
	Help    string     `json:"help,omitempty"`
	Example string     `json:"example,omitempty"`
	Takes   []string   `json:"takes"`
	Gives   string     `json:"gives"`
	Fields  []FieldDoc `json:"fields"`
	Columns []Column   `json:"columns,omitempty"`
}

// FieldDoc describes a field. Those of nested objects have dotted names, such as "axes.*.bins".
type FieldDoc struct {
	Name     string          `json:"name"`
	Kind     Kind            `json:"kind"`
	Type     string          `json:"type"`
	Unit     string          `json:"unit,omitempty"`
	Choices  []string        `json:"choices,omitempty"`
	Required bool            `json:"required"`
	Default  json.RawMessage `json:"default,omitempty"`
	Help     string          `json:"help"`
}

// Docs describes the named stages, or all of them if none is named.
func (r Registry) Docs(names ...string) ([]Doc, error) {
	if len(names) == 0 {
		return r.docs(), nil
	}
	docs := make([]Doc, len(names))
	for i, name := range names {
		s := r.Lookup(name)
		if s == nil {
			return nil, fmt.Errorf("unknown stage %q; %s", name, yamldoc.Suggest(name, r.Names()))
		}
		docs[i] = s.doc()
	}
	return docs, nil
}

func (r Registry) docs() (docs []Doc) {
	for _, name := range r.Names() {
		docs = append(docs, r.Lookup(name).doc())
	}
	return docs
}

func (s *Spec) doc() Doc {
	d := Doc{
		Name: s.Name, Version: s.Version, Summary: s.Summary, Help: strings.TrimSpace(s.Help), Example: strings.Trim(s.Example, "\n"),
		Takes: []string{}, Gives: s.Gives.String(), Fields: Object(s.Fields...).fieldDocs(""), Columns: s.Columns,
	}
	for _, kind := range s.Takes {
		d.Takes = append(d.Takes, kind.String())
	}
	if s.PassesOn {
		d.Gives = "what it was given"
	}
	return d
}

func (t Type) fieldDocs(path string) []FieldDoc {
	if t.elem != nil {
		return t.elem.fieldDocs(child(path, "*"))
	}
	docs := []FieldDoc{}
	for _, alternative := range t.alternatives {
		docs = append(docs, alternative.fieldDocs(path)...)
	}
	for _, f := range t.fields {
		d := FieldDoc{
			Name: child(path, f.name), Kind: f.typ.kind, Type: f.typ.String(), Unit: f.typ.unit, Choices: f.typ.choices,
			Required: f.required, Help: f.help,
		}
		if f.fallback != nil {
			d.Default = json.RawMessage(f.defaultText())
		}
		docs = append(append(docs, d), f.typ.fieldDocs(d.Name)...)
	}
	return docs
}

func (d Doc) flow() string {
	if len(d.Takes) == 0 {
		return "Reads files and gives " + d.Gives + "."
	}
	return "Takes " + strings.Join(d.Takes, " or ") + " and gives " + d.Gives + "."
}

func (d Doc) exampleItem() string {
	if strings.HasPrefix(strings.TrimSpace(d.Example), "- ") {
		return d.Example
	}
	return "- " + strings.ReplaceAll(d.Example, "\n", "\n  ")
}

func (f FieldDoc) presence() string {
	switch {
	case f.Required:
		return "required"
	case f.Default == nil:
		return "optional"
	}
	return "default " + strings.Trim(string(f.Default), `"`)
}

// Overview lists the stages, one to a line.
func (r Registry) Overview() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, d := range r.docs() {
		fmt.Fprintf(w, "%s\t%s\n", d.Name, d.Summary)
	}
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}

// Text is the stage's help for a terminal.
func (d Doc) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n%s\n", d.Name, d.Summary, d.flow())
	if d.Help != "" {
		fmt.Fprintf(&b, "\n%s\n", d.Help)
	}
	if len(d.Fields) > 0 {
		b.WriteString("\nFields:\n")
	}
	for _, f := range d.Fields {
		fmt.Fprintf(&b, "  %s (%s; %s)\n      %s\n", f.Name, f.Type, f.presence(), f.Help)
	}
	if len(d.Columns) > 0 {
		b.WriteString("\nColumns:\n")
	}
	for _, c := range d.Columns {
		fmt.Fprintf(&b, "  %s\n      %s\n", strings.TrimSuffix(c.Name+" ("+c.Type+")", " ()"), c.Help)
	}
	if d.Example != "" {
		fmt.Fprintf(&b, "\nExample:\n  %s\n", strings.ReplaceAll(d.exampleItem(), "\n", "\n  "))
	}
	return b.String()
}

// Markdown is the stage reference.
func (r Registry) Markdown() string {
	var b strings.Builder
	b.WriteString("# Stages\n\nThis page is generated from the stages' specs, as is `jobrunner stages NAME`.\n")
	b.WriteString("[Pipeline files](pipelines.md) explains how stages are put together.\n")
	var index [][]string
	for _, d := range r.docs() {
		index = append(index, []string{fmt.Sprintf("[`%s`](#%[1]s)", d.Name), d.Summary})
	}
	writeTable(&b, []string{"Stage", "Purpose"}, index)
	for _, d := range r.docs() {
		d.writeMarkdown(&b)
	}
	return b.String()
}

func (d Doc) writeMarkdown(b *strings.Builder) {
	fmt.Fprintf(b, "\n## %s\n\n%s %s\n", d.Name, d.Summary, d.flow())
	if d.Help != "" {
		fmt.Fprintf(b, "\n%s\n", d.Help)
	}
	var fields, columns [][]string
	for _, f := range d.Fields {
		fields = append(fields, []string{"`" + f.Name + "`", f.Type + "; " + f.presence(), f.Help})
	}
	for _, c := range d.Columns {
		columns = append(columns, []string{"`" + c.Name + "`", c.Type, c.Help})
	}
	writeTable(b, []string{"Field", "Value", "Meaning"}, fields)
	writeTable(b, []string{"Column", "Type", "Meaning"}, columns)
	if d.Example != "" {
		fmt.Fprintf(b, "\n```yaml\n%s\n```\n", d.exampleItem())
	}
}

var tableCell = strings.NewReplacer("|", `\|`, "\n", " ")

func writeTable(b *strings.Builder, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	b.WriteString("\n")
	for _, row := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows...) {
		for _, cell := range row {
			fmt.Fprintf(b, "| %s ", tableCell.Replace(cell))
		}
		b.WriteString("|\n")
	}
}
