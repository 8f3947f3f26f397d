// Package sheet reads CSV as spreadsheets save it: with commas, semicolons or tabs, decimal points or commas,
// a byte-order mark, empty rows, and a title above the header.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 64 << 20

// Sheet is a table with named columns.
type Sheet struct {
	Columns []Column
	Lines   []int // the line of the file on which each row starts
}

// Column has a cell for each row.
type Column struct {
	Name    string
	Unit    string // from a row of units under the header, or empty
	Numeric bool   // it has numbers, and nothing else but gaps
	WhyText string // if it has numbers and is not Numeric: the first cell that is to blame, with its line
	Cells   []Cell
}

// Cell is one value.
type Cell struct {
	Text   string // as written, without surrounding space
	Number string // with a decimal point and no grouping, or empty if the cell is no number
}

// Float is the cell's number, or NaN.
func (c Cell) Float() float64 {
	x, err := strconv.ParseFloat(c.Number, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// Column finds a column by its exact name, or failing that in any letter case. It is nil if there is none.
func (s *Sheet) Column(name string) *Column {
	i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &s.Columns[i]
}

// Read reads a CSV file. The name of a column that the caller expects, if any, helps to tell the header from a title.
func Read(path, expected string) (*Sheet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	s, err := parse(data, expected)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func parse(data []byte, expected string) (*Sheet, error) {
	if len(data) > maxBytes {
		return nil, errors.New("the file is over 64 MiB, which is too large for a sheet")
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New(`this is not UTF-8 text; save it as "CSV UTF-8"`)
	}
	rows, separator, err := split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	at, err := findHeader(rows, expected)
	if err != nil {
		return nil, err
	}
	s, err := tabulate(rows[at], rows[at+1:])
	if err != nil {
		return nil, err
	}
	return s, s.readNumbers(separator)
}

func tabulate(header row, rows []row) (*Sheet, error) {
	rows = slices.DeleteFunc(rows, func(r row) bool { return slices.Equal(r.cells, header.cells) }) // sheets pasted together
	var units row
	if len(rows) > 1 && holdsUnits(rows[0], rows[1]) {
		units, rows = rows[0], rows[1:]
	}
	s := &Sheet{}
	for _, r := range rows {
		s.Lines = append(s.Lines, r.line)
		// A first column without a name is the index that pandas and R write.
		for i := 1; i < len(r.cells); i++ {
			if r.cells[i] != "" && header.cell(i) == "" {
				return nil, fmt.Errorf("line %d: %q is in column %d, which the header on line %d does not name; name it, or quote the cell that holds a separator",
					r.line, r.cells[i], i+1, header.line)
			}
		}
	}
	if len(rows)*len(header.cells) > maxBytes/4 {
		return nil, errors.New("the sheet has too many cells")
	}
	seen := map[string]bool{}
	for i, name := range header.cells {
		if name == "" {
			continue
		}
		if seen[name] {
			return nil, fmt.Errorf("line %d: two columns are named %q", header.line, name)
		}
		seen[name] = true
		column := Column{Name: name, Unit: units.cell(i), Cells: make([]Cell, len(rows))}
		for j, r := range rows {
			column.Cells[j].Text = r.cell(i)
		}
		s.Columns = append(s.Columns, column)
	}
	return s, nil
}
