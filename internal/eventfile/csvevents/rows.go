package csvevents

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/sheet"
)

// maxRowBytes keeps a quote that is never closed from drawing the rest of the file into memory.
const maxRowBytes = 4 << 20

// rows reads the rows that hold events, from a place between two rows.
type rows struct {
	*Reader
	from    place
	content io.Reader
	parser  *csv.Reader
	pending int // bytes read since the last row

	cells []string
	line  int // on which the row starts
	err   error
}

// place is an offset at the start of a line, and the number of lines before it.
type place struct {
	offset int64
	lines  int
}

func (r *Reader) rows(from place) *rows {
	s := &rows{Reader: r, from: from, content: r.Section(from.offset, r.Size())}
	s.parser = csv.NewReader(feed{s})
	s.parser.Comma, s.parser.TrimLeadingSpace = r.dialect.Separator, r.dialect.Separator != '\t'
	s.parser.FieldsPerRecord, s.parser.ReuseRecord = -1, true
	return s
}

type feed struct{ *rows }

func (f feed) Read(dst []byte) (int, error) {
	if f.pending > maxRowBytes {
		return 0, fmt.Errorf("the row after line %d has no end; is a quote never closed?", max(f.line, f.from.lines))
	}
	n, err := f.content.Read(dst)
	f.pending += n
	f.endLines(dst[:n])
	return n, err
}

// next passes over titles, empty rows and headers. Those repeat, with their units, where tables were pasted together.
func (s *rows) next() bool {
	for underHeader := false; s.record(); {
		switch {
		case s.line <= s.dialect.LastLine, !slices.ContainsFunc(s.cells, func(cell string) bool { return cell != "" }):
		case slices.Equal(s.cells, s.dialect.Names), s.spaced() && slices.Equal(sheet.Uncommented(s.cells), s.dialect.Names):
			underHeader = true
		case underHeader && slices.Equal(s.cells, s.dialect.Units):
			underHeader = false
		default:
			s.err = s.checkWidth()
			return s.err == nil
		}
	}
	return false
}

func (s *rows) spaced() bool { return s.dialect.Separator == ' ' }

func (s *rows) record() bool {
	var err error
	s.cells, err = s.parser.Read()
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		err = fmt.Errorf("line %d: a quote is out of place or never closed", s.from.lines+syntax.StartLine)
	}
	if err != nil {
		if !errors.Is(err, io.EOF) {
			s.err = err
		}
		return false
	}
	for i, cell := range s.cells {
		s.cells[i] = strings.TrimSpace(cell)
	}
	if last := len(s.cells) - 1; s.spaced() && last > 0 && s.cells[last] == "" {
		s.cells = s.cells[:last]
	}
	s.cells[0] = strings.TrimPrefix(s.cells[0], "# ") // as numpy.savetxt marks a header
	line, _ := s.parser.FieldPos(0)
	s.line, s.pending = s.from.lines+line, 0
	return true
}

func (s *rows) checkWidth() error {
	names := s.dialect.Names
	for i := len(names); i < len(s.cells); i++ {
		if s.cells[i] != "" {
			return fmt.Errorf("line %d: %q is in column %d, which the header does not name; name it, or quote the cell that holds a separator", s.line, s.cells[i], i+1)
		}
	}
	// Some programs leave out empty cells at the end of a row, but they do end the line.
	if len(s.cells) < len(names) && names[len(s.cells)] != "" && s.from.offset+s.parser.InputOffset() == s.Size() && !s.endsLine {
		return event.Incomplete("the file is cut short: its last line, %d, has %d of %d cells", s.line, len(s.cells), len(names))
	}
	if s.spaced() && len(s.cells) < len(names) {
		return fmt.Errorf("line %d has %d of %d cells, and spaces do not show which is missing; write nan for it", s.line, len(s.cells), len(names))
	}
	return nil
}

// after is the place after the row.
func (s *rows) after() place {
	last := len(s.cells) - 1
	line, _ := s.parser.FieldPos(last)
	return place{s.from.offset + s.parser.InputOffset(), s.from.lines + line + strings.Count(s.cells[last], "\n")}
}
