package pipefile

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"jobrunner/internal/flow"
	"jobrunner/internal/sheet"
	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

const noRow = -1

// Column is a job's cell of the sample sheet. It is Numeric for every job or for none.
type Column struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric,omitempty"`
	Value   string `json:"value"` // a number has one spelling, and a missing one is empty
	whyText string
}

// Label is the column as tables get it: float64, null where it is missing, or text.
func (c Column) Label() flow.Label {
	if !c.Numeric {
		return flow.Label{Name: c.Name, WhyText: c.whyText, Text: func(int64) string { return c.Value }}
	}
	x := sheet.Cell{Number: c.Value}.Float()
	return flow.Label{Name: c.Name, Float: func(int64) float64 { return x }}
}

// sampleSheet is the sheet that per_job names.
type sampleSheet struct {
	*sheet.Sheet
	path, name string
	key        *sheet.Column
	exact      map[string][]int
	patterns   []rowPattern
}

type rowPattern struct {
	row             int
	prefix, pattern string // comparing the plain start first saves most of the matching
}

// isReserved reports whether every table already has a column of this name.
func isReserved(name string) bool {
	return strings.EqualFold(name, "job") || strings.EqualFold(name, "source")
}

func readSampleSheet(field spec.Value, problems *yamldoc.Problems) *sampleSheet {
	if !field.Is(spec.KindFile) {
		return nil
	}
	table, err := sheet.Read(field.File().Path, "job")
	if err != nil {
		problems.Addf(field.Node().Pos, "per_job: %v", err)
		return nil
	}
	s := &sampleSheet{Sheet: table, path: field.File().Path, name: field.File().Name, key: &table.Columns[0], exact: map[string][]int{}}
	for _, name := range []string{"source", "job"} {
		if c := table.Column(name); c != nil {
			s.key = c
		}
	}
	for i, c := range table.Columns {
		if isReserved(c.Name) && &table.Columns[i] != s.key {
			problems.Addf(field.Node().Pos, "per_job: every table has a column %q already; rename that of %s", c.Name, s.name)
		}
	}
	for row, cell := range s.key.Cells {
		key := norm.NFC.String(cell.Text)
		s.exact[key] = append(s.exact[key], row)
		if at := strings.IndexAny(key, `*?[{\`); at >= 0 && doublestar.ValidatePattern(key) {
			s.patterns = append(s.patterns, rowPattern{row, key[:at], key})
		}
	}
	return s
}

// checkSheetAgainstVars refuses a --var that the sheet would override, and warns of a default that it was meant to.
func (l *loader) checkSheetAgainstVars() {
	if l.sheet == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(l.vars)) {
		if c := l.sheet.Column(name); c != nil && c.Name != name && c != l.sheet.key {
			l.Warnings = append(l.Warnings, fmt.Sprintf("${%s} has its value from vars in every job, not from the column %q of %s; if they are one, spell them alike",
				name, c.Name, l.sheet.name))
		}
	}
	for _, assignment := range l.Overrides.Vars {
		name, _, _ := strings.Cut(assignment, "=")
		if slices.ContainsFunc(l.sheet.Columns, func(c sheet.Column) bool { return c.Name == name }) {
			l.problems.Addf(yamldoc.Pos{File: "--var " + assignment}, "%q is a column of %s; edit that, or use --set", name, l.sheet.name)
		}
	}
}

// row finds the one row that names the job, its source, or its file with or without the extension.
func (s *sampleSheet) row(j *Job) (int, error) {
	if s == nil {
		return noRow, nil
	}
	file := filepath.Base(j.Source)
	var rows []int
	for _, name := range []string{j.Name, j.Source, file, strings.TrimSuffix(file, filepath.Ext(file)), filepath.Base(j.Input.Stem)} {
		name = norm.NFC.String(name) // macOS stores an accent apart from its letter
		rows = append(rows, s.exact[name]...)
		for _, p := range s.patterns {
			if strings.HasPrefix(name, p.prefix) && doublestar.MatchUnvalidated(p.pattern, name) {
				rows = append(rows, p.row)
			}
		}
	}
	slices.Sort(rows)
	switch rows = slices.Compact(rows); len(rows) {
	case 0:
		return noRow, fmt.Errorf("%s: no row matches the job %q in column %q; add one, or exclude the input", s.name, j.Name, s.key.Name)
	case 1:
		return rows[0], nil
	default:
		return noRow, fmt.Errorf("%s: lines %d (%s) and %d (%s) both match the job %q; only one may", s.name,
			s.Lines[rows[0]], s.key.Cells[rows[0]].Text, s.Lines[rows[1]], s.key.Cells[rows[1]].Text, j.Name)
	}
}

func (s *sampleSheet) columns(row int) (columns []Column) {
	for _, c := range s.Columns {
		if isReserved(c.Name) {
			continue
		}
		column := Column{Name: c.Name, Numeric: c.Numeric}
		if c.WhyText != "" {
			column.whyText = s.name + ", " + c.WhyText
		}
		if x := c.Cells[row].Float(); !c.Numeric {
			column.Value = c.Cells[row].Text
		} else if !math.IsNaN(x) {
			column.Value = strconv.FormatFloat(x, 'g', -1, 64)
		}
		columns = append(columns, column)
	}
	return columns
}

func cellValue(c sheet.Cell) (yamldoc.Kind, string) {
	switch {
	case c.Number != "":
		return yamldoc.Number, c.Number
	case c.Text == "":
		return yamldoc.Null, ""
	}
	return yamldoc.Text, c.Text
}
