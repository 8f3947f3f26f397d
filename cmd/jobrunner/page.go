package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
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

// printable spells control characters as JSON does, so that it also serves for JSON.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (p *page) paint(s style, text string) string {
	if s == plain || !p.console.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *page) styled(s style, format string, args ...any) {
	p.text.WriteString(p.paint(s, printable(fmt.Sprintf(format, args...))) + "\n")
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
const maxPadding = 48

// table adds rows in aligned columns. Those whose numbers are given are set to the right.
func (p *page) table(rows []row, right ...int) {
	var widths []int
	for _, r := range rows {
		for i, cell := range r.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			r.cells[i] = printable(cell)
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

// count spells a number of things, such as "1 job" or "1,200 frames".
func count[N int | int64](n N, plural string) string {
	if n == 1 {
		plural = strings.TrimSuffix(plural, "s")
	}
	return humanize.Comma(int64(n)) + " " + plural
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func span(seconds float64) string {
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1e3)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func rate(perSecond float64, unit string) string {
	if perSecond < 100 {
		return fmt.Sprintf("%.3g %s/s", perSecond, unit)
	}
	return humanize.Comma(int64(math.Round(perSecond))) + " " + unit + "/s"
}

// nearby shortens a path below the working folder.
func nearby(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// shellWord quotes a path for a command that the user may paste.
func shellWord(path string) string {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("/._-", r)
	}
	if strings.ContainsFunc(path, special) {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}
