// Package diff compares results: their settings, and their values table by table and column by column.
package diff

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/provenance"
	"jobrunner/internal/table"
)

// Report is how B differs from A. Equal speaks of values alone: other settings may give the same ones.
type Report struct {
	Equal    bool      `json:"equal"`
	Settings []Setting `json:"settings"`
	Tables   []Table   `json:"tables"`
}

// Setting is one that differs. A side that lacks it is empty.
type Setting struct {
	Key  string `json:"key"`
	A    string `json:"a"`
	B    string `json:"b"`
	Jobs int    `json:"jobs"` // in how many it differs in this way
}

// Table compares the files of one table. Its name is empty if tables were named on their own.
type Table struct {
	Name  string   `json:"name"`
	Equal bool     `json:"equal"`
	Jobs  int      `json:"jobs"` // that both sides have
	OnlyA []string `json:"only_a,omitempty"`
	OnlyB []string `json:"only_b,omitempty"`
	// Notes are the differences that belong to no column.
	Notes   []Note   `json:"notes,omitempty"`
	Columns []Column `json:"columns,omitempty"`
}

// Note is a difference between one job's files.
type Note struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

// Column sums up a column's differences over all jobs. Its FirstRow is a row of FirstJob.
type Column struct {
	table.Difference
	Jobs     int    `json:"jobs"` // in which it is not identical
	FirstJob string `json:"first_job,omitempty"`
}

// Compare takes two output folders or runs, two tables' folders, or two table files.
// Numbers are equal if |a − b| ≤ rtol × max(|a|, |b|).
func Compare(pathA, pathB string, rtol float64) (*Report, error) {
	a, kindA, errA := find(pathA)
	b, kindB, errB := find(pathB)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	if kindA != kindB {
		return nil, fmt.Errorf("%s is %s, but %s is %s; name two of a kind", pathA, kindA, pathB, kindB)
	}
	c := comparer{rtol: rtol, changed: map[provenance.Change]map[string]bool{}}
	report := &Report{Equal: true, Settings: []Setting{}, Tables: []Table{}}
	for _, name := range union(a, b) {
		t, err := c.table(name, a[name], b[name])
		if err != nil {
			return nil, err
		}
		report.Equal, report.Tables = report.Equal && t.Equal, append(report.Tables, t)
	}
	for _, change := range c.changes {
		report.Settings = append(report.Settings, Setting{change.Key, change.Old, change.New, len(c.changed[change])})
	}
	return report, nil
}

func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

type comparer struct {
	rtol    float64
	changes []provenance.Change                   // in the order in which they were met
	changed map[provenance.Change]map[string]bool // the jobs
}

func (c *comparer) table(name string, a, b map[string]string) (Table, error) {
	t := Table{Name: name}
	var both []string
	for _, job := range union(a, b) {
		switch {
		case a[job] == "" && b[job] == "":
			t.Notes = append(t.Notes, Note{job, "the run had a file of this job, which is no longer there"})
		case b[job] == "":
			t.OnlyA = append(t.OnlyA, job)
		case a[job] == "":
			t.OnlyB = append(t.OnlyB, job)
		default:
			both = append(both, job)
		}
	}
	pairs := make([]pair, len(both))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range both {
		group.Go(func() error { return pairs[i].compare(a[job], b[job], c.rtol) })
	}
	if err := group.Wait(); err != nil {
		return t, err
	}
	for i, job := range both {
		t.add(job, pairs[i])
		c.note(job, pairs[i].changes)
	}
	t.Equal = len(t.OnlyA)+len(t.OnlyB)+len(t.Notes) == 0 && !slices.ContainsFunc(t.Columns, func(c Column) bool { return !c.Equal() })
	return t, nil
}

func (c *comparer) note(job string, changes []provenance.Change) {
	for _, change := range changes {
		if c.changed[change] == nil {
			c.changes, c.changed[change] = append(c.changes, change), map[string]bool{}
		}
		c.changed[change][job] = true
	}
}

func (t *Table) add(job string, p pair) {
	if t.Jobs++; p.note != "" {
		t.Notes = append(t.Notes, Note{job, p.note})
	}
	for _, d := range p.columns {
		i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Column == d.Column })
		if i < 0 {
			i, t.Columns = len(t.Columns), append(t.Columns, Column{Difference: table.Difference{Column: d.Column, FirstRow: -1}})
		}
		t.Columns[i].add(job, d)
	}
}

func (c *Column) add(job string, d table.Difference) {
	if !d.Identical() {
		if c.Jobs++; c.Jobs == 1 {
			c.FirstJob, c.FirstRow = job, d.FirstRow
		}
	}
	if c.Mismatch == "" {
		c.Mismatch = d.Mismatch
	}
	c.Values, c.Different, c.Beyond, c.Unlike = c.Values+d.Values, c.Different+d.Different, c.Beyond+d.Beyond, c.Unlike+d.Unlike
	c.MaxAbsolute, c.MaxRelative = max(c.MaxAbsolute, d.MaxAbsolute), max(c.MaxRelative, d.MaxRelative)
}
