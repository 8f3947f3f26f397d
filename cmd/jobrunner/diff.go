package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"jobrunner/internal/diff"
	"jobrunner/internal/provenance"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := a.withJSON(&cobra.Command{
		Use:   "diff A B",
		Short: "Compare the settings and values of two results",
		Long: `Diff compares two output folders or runs, two tables' folders, or two table files.
It lists the settings that differ, and says for each table and column whether the values are identical or how far apart.
The exit status is 0 if all values are equal, whatever the settings, and 1 if not.`,
		Example: `  jobrunner diff reduced trial
  jobrunner diff reduced/curves/lyso.parquet trial/curves/lyso.parquet --rtol 1e-6`,
		Args: takes(cobra.ExactArgs(2)),
	})
	rtol := cmd.Flags().Float64("rtol", 0, "take numbers as equal if they differ by at most this `FRACTION` of the larger")
	completeFlag(cmd, "rtol", cobra.NoFileCompletions)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if valid := *rtol >= 0; !valid {
			return errors.New("--rtol must be 0 or more")
		}
		report, err := diff.Compare(args[0], args[1], *rtol)
		if err != nil {
			return err
		}
		return a.answer(report, failedIf(!report.Equal), func(p *page) { p.differences(report) })
	}
	return cmd
}

func (p *page) differences(report *diff.Report) {
	shown := report.Settings[:min(len(report.Settings), maxTroubleRows)]
	section(p, shown, cells("SETTING", "A", "B", "JOBS"), func(s diff.Setting) row {
		return cells(s.Key, provenance.Spell(s.A), provenance.Spell(s.B), humanize.Comma(int64(s.Jobs)))
	})
	p.more(len(report.Settings) - len(shown))
	for _, t := range report.Tables {
		p.gap()
		p.tableDifferences(t)
	}
	if p.gap(); report.Equal {
		p.styled(green, "the values are equal")
	} else {
		p.styled(red, "the values differ")
	}
}

func (p *page) tableDifferences(t diff.Table) {
	p.styled(bold, "%s: %s compared", cmp.Or(t.Name, "table"), count(t.Jobs, "jobs"))
	for i, jobs := range [][]string{t.OnlyA, t.OnlyB} {
		if len(jobs) > 0 {
			p.styled(red, "  %s only in %c: %s", count(len(jobs), "jobs"), 'A'+i, excerpt(strings.Join(jobs, ", ")))
		}
	}
	for _, note := range t.Notes[:min(len(t.Notes), maxJobRows)] {
		p.styled(red, "  %s", strings.TrimPrefix(note.Job+": "+note.Text, ": "))
	}
	p.more(len(t.Notes) - maxJobRows)
	var rows []row
	for _, column := range t.Columns {
		rows = append(rows, columnRow(column))
	}
	if p.table(rows); t.Equal && len(rows) == 0 {
		p.line("  identical bytes")
	}
}

func columnRow(c diff.Column) row {
	name := "  " + c.Column
	switch {
	case c.Identical():
		return cells(name, "identical")
	case c.Mismatch != "":
		return row{red, []string{name, c.Mismatch}}
	}
	r := row{yellow, []string{name, "within the tolerance: "}}
	if !c.Equal() {
		r = row{red, []string{name, ""}}
	}
	r.cells[1] += fmt.Sprintf("%s of %s differ", humanize.Comma(c.Different), count(c.Values, "values"))
	if c.Different > c.Unlike {
		r.cells[1] += fmt.Sprintf(", by up to %.3g (relative %.3g)", c.MaxAbsolute, c.MaxRelative)
	}
	if c.Unlike > 0 {
		r.cells[1] += fmt.Sprintf(", %s in text, length or being NaN or null", humanize.Comma(c.Unlike))
	}
	r.cells[1] += strings.TrimSuffix(fmt.Sprintf("; first in row %d of %s", c.FirstRow, c.FirstJob), " of ")
	return r
}
