package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/record"
)

// page collects a command's text. All that enters it is made printable, so file names cannot steer a terminal.
type page struct {
	console *console
	text    bytes.Buffer
}

// style is the parameter of a terminal's SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

func (c *console) page() *page { return &page{console: c} }

func (p *page) print() error {
	_, err := p.text.WriteTo(p.console)
	return err
}

func (p *page) paint(s style, text string) string {
	if s == plain || !p.console.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *page) styled(s style, format string, args ...any) {
	p.text.WriteString(p.paint(s, record.Printable(fmt.Sprintf(format, args...))) + "\n")
}

func (p *page) line(format string, args ...any) { p.styled(plain, format, args...) }

// lines adds text that has line breaks of its own, after a prefix that is taken as it is.
func (p *page) lines(prefix, text string) {
	p.text.WriteString(prefix)
	for line := range strings.Lines(text) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
}

// gap starts a new paragraph.
func (p *page) gap() {
	if p.text.Len() > 0 && !bytes.HasSuffix(p.text.Bytes(), []byte("\n\n")) {
		p.text.WriteByte('\n')
	}
}

func (p *page) json(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	p.lines("", text.String())
	return err
}

// row is a line of a table. Its style is that of its first cell.
type row struct {
	style style
	cells []string
}

func cells(cells ...string) row { return row{plain, cells} }

// maxPadding keeps one long name from pushing every row off the screen.
const maxPadding = 72

// table adds rows in aligned columns. Those whose numbers are given are set to the right.
func (p *page) table(rows []row, right ...int) {
	var widths []int
	for _, r := range rows {
		for i, cell := range r.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			r.cells[i] = record.Printable(cell)
			widths[i] = max(widths[i], min(utf8.RuneCountInString(r.cells[i]), maxPadding))
		}
	}
	for _, r := range rows {
		for i, cell := range r.cells {
			width := -widths[i]
			if slices.Contains(right, i) {
				width = widths[i]
			}
			r.cells[i] = fmt.Sprintf("%*s", width, cell)
		}
		r.cells[0] = p.paint(r.style, r.cells[0])
		p.text.WriteString(strings.TrimRight(strings.Join(r.cells, "  "), " ") + "\n")
	}
}

// section adds a paragraph with a table, unless there is nothing to list.
func section[T any](p *page, items []T, heading row, line func(T) row) {
	if len(items) == 0 {
		return
	}
	rows := []row{heading}
	for _, item := range items {
		rows = append(rows, line(item))
	}
	p.gap()
	p.table(rows)
}

// more ends a list that was cut short.
func (p *page) more(left int) {
	if left > 0 {
		p.line("and %s more, which --json lists", humanize.Comma(int64(left)))
	}
}
