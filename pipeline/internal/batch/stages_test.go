package batch_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/spec"
)

// registry has stages that need no kernel. A scan is a text file of words: a number is a record, @NAME takes in
// data files, #NAME renames the column, and [NAME] starts an entry. Files NAME_1.num, NAME_2.num are a series.
func (w *world) registry() (r spec.Registry) {
	table := []flow.Kind{flow.Table}
	w.must(r.Register(
		spec.Spec{
			Name: "load", Version: 1, Gives: flow.Table, Group: group, Family: family,
			Fields: []spec.Field{spec.Default("allow_partial", spec.Bool(), false, ""), spec.Default("width", spec.Int(), 1, "")},
			New: func(v spec.Values) (flow.Stage, error) {
				return load{w, v.Bool("allow_partial"), int64(v.Int("width"))}, nil
			},
		},
		spec.Spec{
			Name: "tag", Version: w.tagVersion, Takes: table, Gives: flow.Table,
			Fields: []spec.Field{
				spec.Default("bins", spec.Int(), 1000, ""), spec.Optional("file", spec.File(), ""), spec.Optional("reference", spec.Inputs(), ""),
			},
			New: func(v spec.Values) (flow.Stage, error) {
				return tag{v.Int("bins"), v.File("file"), v.Inputs("reference")}, nil
			},
		},
		spec.Spec{
			Name: "write", Version: 1, Takes: table, PassesOn: true,
			Fields: []spec.Field{spec.Required("table", spec.Text(), ""), spec.Default("format", spec.Text(), "parquet", "")},
			New:    func(v spec.Values) (flow.Stage, error) { return write{v.Text("table"), v.Text("format")}, nil },
		},
	))
	return r
}

func family(_ spec.Values, path string) string {
	if stem, numbered := strings.CutSuffix(path, ".num"); numbered {
		return strings.TrimRight(stem, "_0123456789")
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

func group(_ spec.Values, paths []string) (inputs []flow.Input, _ error) {
	for _, path := range paths {
		input := flow.Input{Paths: []string{path}, Stem: strings.TrimSuffix(path, filepath.Ext(path))}
		switch filepath.Ext(path) {
		case ".num":
			input.Stem = strings.TrimRight(input.Stem, "_0123456789")
			if n := len(inputs) - 1; n >= 0 && inputs[n].Stem == input.Stem {
				inputs[n].Paths = append(inputs[n].Paths, path)
				continue
			}
		case ".entries":
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for _, part := range strings.Split(string(text), "[")[1:] {
				input.Entry, _, _ = strings.Cut(part, "]")
				inputs = append(inputs, input)
			}
			continue
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

type load struct {
	w       *world
	partial bool
	width   int64
}

func (load) Fingerprint(entry flow.Input) (string, error) {
	return content(entry.Paths[0], entry.Entry)
}

func content(path, entry string) (string, error) {
	bytes, err := os.ReadFile(path)
	text := string(bytes)
	if entry != "" {
		_, text, _ = strings.Cut(text, "["+entry+"]")
		text, _, _ = strings.Cut(text, "[")
	}
	return strings.TrimSpace(text), err
}

func (l load) words(job *flow.Job, path, entry string) (words []string, _ error) {
	job.Touch(path)
	text, err := content(path, entry)
	if err != nil && l.partial {
		job.Partial(path + " is missing")
		return []string{"missing"}, nil
	} else if err != nil {
		return nil, flow.Incomplete{Cause: fmt.Errorf("%s is missing", job.SourceOf(path))}
	}
	for _, word := range strings.Fields(text) {
		if word[0] != '@' {
			words = append(words, word)
			continue
		}
		files := []string{filepath.Join(filepath.Dir(path), word[1:])}
		if strings.Contains(word, "*") {
			job.Touch(filepath.Dir(path))
			files, _ = filepath.Glob(files[0])
		}
		for _, file := range files {
			more, err := l.words(job, file, "")
			if err != nil {
				return nil, err
			}
			words = append(words, more...)
		}
	}
	return words, nil
}

// Probe takes a scan as whole if its last word is a full stop.
func (l load) Probe(job *flow.Job) (whole bool, err error) {
	l.w.happen("probe", job.Name)
	words, err := l.words(job, job.Input.Paths[0], job.Input.Entry)
	return len(words) > 0 && words[len(words)-1] == "." && !slices.Contains(words, "missing"), err
}

func (l load) Plan(job *flow.Job, _ []*flow.Desc) (*flow.Step, error) {
	l.w.happen("plan", job.Name)
	l.w.open.Add(1)
	job.Defer(func() { l.w.open.Add(-1) })
	column := flow.Column{Name: "value", Type: dtype.Float64}
	var records []string
	var missing int64
	for _, path := range job.Input.Paths {
		words, err := l.words(job, path, job.Input.Entry)
		if err != nil {
			return nil, err
		}
		for _, word := range words {
			switch {
			case word == ".":
			case word == "panic":
				panic("a bug")
			case word == "missing":
				missing++
			case word[0] == '#':
				column.Name = word[1:]
			default:
				records = append(records, word)
			}
		}
	}
	job.Account.Expect(int64(len(records)) + missing)
	job.Account.Reject("missing", missing)
	job.Account.Count(flow.InvalidPixels, 7)
	return &flow.Step{
		Out: &flow.Desc{Kind: flow.Table, Records: int64(len(records)), Columns: []flow.Column{column}},
		Load: func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
			m.Scratch(tile.Records * l.width)
			return &reader{l.w, job.Name, records, m.Mirror(8 * tile.Records)}
		},
	}, nil
}

type reader struct {
	w       *world
	job     string
	records []string
	mirror  flow.Mirror
}

func (r *reader) Read(tile flow.Box, _ flow.Feed) (_ flow.Mirror, err error) {
	r.w.happen("read", r.job)
	for i := range tile.N {
		if dtype.View[float64](r.mirror.Host)[i], err = strconv.ParseFloat(r.records[tile.First+i], 64); err != nil {
			return flow.Mirror{}, fmt.Errorf("record %d is damaged", tile.First+i)
		}
	}
	return r.mirror.Head(8 * tile.N), nil
}

func (r *reader) Decode(_ flow.Work, part flow.Box) flow.Block {
	return flow.Block{Box: part, Columns: []device.Buffer{r.mirror.Device}}
}

// tag adds a column: its bins, plus the number in its file, plus the sum of its reference.
type tag struct {
	bins      int
	file      flow.File
	reference []flow.Input
}

func (t tag) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	value := float64(t.bins)
	if t.file.Path != "" {
		text, err := content(t.file.Path, "")
		number, bad := strconv.ParseFloat(text, 64)
		if err := errors.Join(err, bad); err != nil {
			return nil, err
		}
		value += number
	}
	step := &flow.Step{Out: in[0].Clone()}
	step.Out.Labels = append(step.Out.Labels, flow.Label{Name: "tag", Float: func(int64) float64 { return value }})
	if t.reference != nil {
		step.Prepare = func(ctx context.Context) error { return job.Through(ctx, in[0], t.reference, sum{&value}) }
	}
	return step, nil
}

type sum struct{ total *float64 }

func (s sum) Plan(_ *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	return &flow.Step{Out: in[0], Host: func(*arrow.Schema, func(arrow.Record) error) (flow.Consumer, error) { return s, nil }}, nil
}

func (s sum) Write(record arrow.Record) error {
	for _, value := range record.Column(int(record.NumCols()) - 1).(*array.Float64).Float64Values() {
		*s.total += value
	}
	return nil
}

func (sum) Close() error { return nil }
func (sum) Abort()       {}

type write struct{ table, format string }

func (w write) Table() (name, format string) { return w.table, w.format }

func (w write) Plan(job *flow.Job, in []*flow.Desc) (*flow.Step, error) {
	return &flow.Step{Out: in[0], Host: func(schema *arrow.Schema, _ func(arrow.Record) error) (flow.Consumer, error) {
		return job.CreateTable(w.table, schema)
	}}, nil
}
