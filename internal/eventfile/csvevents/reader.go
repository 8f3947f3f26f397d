// Package csvevents reads a CSV table of any length as events, a row each. It takes the dialects that package sheet does.
package csvevents

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/sheet"
)

const (
	sampleBytes   = 64 << 10 // which decide the dialect, and which columns hold numbers
	segmentEvents = 4096
)

// Reader is an open table. Its columns are float64, with NaN for a gap.
type Reader struct {
	*raster.Source // as UTF-8
	file           io.Closer
	dialect        *sheet.Dialect
	onlyCR         bool // lines end as on a classic Mac
	endsLine       bool // the last line has its end
	contents       event.Contents
	fields         []int   // the cell of each column
	starts         []int64 // of each segment, and then the total
	places         []place
}

// Open counts the rows. Their numbers are checked as they are read.
func Open(src *raster.Source) (*Reader, error) {
	text, err := fromUTF16(src)
	if err != nil {
		return nil, err
	}
	r := &Reader{Source: text, file: src, contents: event.NewContents("csv", 0)}
	start, err := r.sniff()
	if err != nil {
		return nil, err
	}
	if err := r.describe(); err != nil {
		return nil, err
	}
	r.starts, r.places = []int64{0}, []place{start}
	s := r.rows(start)
	for s.next() {
		if r.contents.Events++; r.contents.Events%segmentEvents == 0 {
			r.starts, r.places = append(r.starts, r.contents.Events), append(r.places, s.after())
		}
	}
	r.starts = append(r.starts, r.contents.Events)
	return r, s.err
}

// sniff gives the place after the byte-order mark.
func (r *Reader) sniff() (place, error) {
	head, last := make([]byte, min(sampleBytes, r.Size())), make([]byte, 1)
	if err := cmp.Or(r.Fill(head, 0), r.Fill(last, r.Size()-1)); err != nil {
		return place{}, err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return place{}, event.ErrUnknownFormat
	}
	lines := bytes.TrimPrefix(head, []byte("\ufeff"))
	start := place{offset: int64(len(head) - len(lines))}
	r.onlyCR, r.endsLine = bytes.IndexByte(head, '\n') < 0, last[0] == '\n' || last[0] == '\r'
	if r.endLines(lines); r.Size() > sampleBytes {
		lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	}
	var err error
	if r.dialect, err = sheet.Sniff(string(lines)); err != nil {
		return start, fmt.Errorf("%w; read as CSV, %w", event.ErrUnknownFormat, err)
	}
	if isYAML(lines, r.dialect.LastLine) {
		return start, fmt.Errorf("%w: it is YAML or JSON; narrow the inputs, or list it under exclude", event.ErrUnknownFormat)
	}
	return start, nil
}

var yamlEntry = regexp.MustCompile(`(?m)^\s*(- |[^\s,;]+:(\s|$))`)

// isYAML knows a file of settings, whose commas may pass for a table's. Titles such as "Run: 7" can make a table
// parse too, so there must also be a key or an item where the rows would be. Any table parses as one long text.
func isYAML(text []byte, headerLines int) bool {
	parts := bytes.SplitN(text, []byte("\n"), headerLines+1)
	var document yaml.Node
	return yamlEntry.Match(parts[len(parts)-1]) && yaml.Unmarshal(text, &document) == nil &&
		slices.ContainsFunc(document.Content, func(root *yaml.Node) bool { return root.Kind != yaml.ScalarNode })
}

func (r *Reader) endLines(text []byte) {
	if r.onlyCR {
		copy(text, bytes.ReplaceAll(text, []byte("\r"), []byte("\n")))
	}
}

func (r *Reader) describe() error {
	d := r.dialect
	for i, stored := range d.Names {
		switch name := legible(stored); {
		case name == "":
		case slices.Index(d.Names, stored) < i:
			return fmt.Errorf("two columns are named %q", name)
		case d.Words[i]:
			r.contents.Omit(name, errors.New("it holds text, not numbers"))
		default:
			r.contents.Add(name, dtype.Float64, legible(d.Unit(i)))
			r.fields = append(r.fields, i)
		}
	}
	if len(r.fields) == 0 {
		return fmt.Errorf("%w; read as CSV with commas, semicolons, tabs or spaces, it has no column of numbers", event.ErrUnknownFormat)
	}
	return nil
}

func cell(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}

// Contents describes the events.
func (r *Reader) Contents() event.Contents { return r.contents }

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Read implements event.Reader.
func (r *Reader) Read(columns []int, first int64, n int, dst [][]byte) error {
	for span := range event.Split(r.starts, first, n) {
		s := r.rows(r.places[span.Segment])
		for row := -int(span.Skip); row < span.Count; row++ {
			if !s.next() {
				return cmp.Or(s.err, event.Damaged("it changed while being read"))
			}
			if row < 0 {
				continue
			}
			if err := s.parse(columns, span.At+row, dst); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *rows) parse(columns []int, at int, dst [][]byte) error {
	for i, column := range columns {
		value, err := s.dialect.Number(cell(s.cells, s.fields[column]))
		if err != nil {
			return fmt.Errorf("line %d, column %q: %w", s.line, s.contents.Columns[column].Name, err)
		}
		dtype.View[float64](dst[i])[at] = value
	}
	return nil
}
