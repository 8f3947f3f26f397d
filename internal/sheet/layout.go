package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// row is a record that is not empty.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

const separators = "\t;|,"

// split finds the separator: the one that divides the longest unbroken run of rows. Commas lose a tie,
// since they also occur in numbers and titles.
func split(text string) (rows []row, separator rune, err error) {
	longest := -1
	for _, candidate := range separators {
		tried, problem := records(text, candidate)
		if run := dividedRun(tried); run > longest || run == longest && err != nil && problem == nil {
			rows, separator, err, longest = tried, candidate, problem, run
		}
	}
	return rows, separator, err
}

// splitAtSpaces gives the header and rows of a table whose cells are set apart by spaces alone, or nil if it is none.
// Spaces also occur within names and numbers, so all its rows must be equally long, and not each pass for one number.
func splitAtSpaces(text string) []row {
	rows, _ := records(text, ' ')
	for i, r := range rows {
		rows[i].cells = Uncommented(slices.DeleteFunc(r.cells, func(cell string) bool { return cell == "" }))
	}
	if len(rows) < 2 {
		return nil
	}
	width, first := len(rows[len(rows)-1].cells), len(rows)
	for first > 0 && len(rows[first-1].cells) == width {
		first--
	}
	titles, table := rows[:first], rows[first:]
	if width < 2 || len(table) < 2 || slices.ContainsFunc(table[0].cells, isDatum) || slices.ContainsFunc(titles, allNumbers) ||
		slices.ContainsFunc(table, func(r row) bool { return strings.ContainsAny(strings.Join(r.cells, ""), separators) }) ||
		!slices.ContainsFunc(table[1:], func(r row) bool { return !isNumber(strings.Join(r.cells, " ")) }) {
		return nil
	}
	return table
}

// Uncommented drops the mark before a header, which becomes a cell where spaces separate them.
func Uncommented(cells []string) []string {
	if len(cells) > 0 && cells[0] == "#" {
		return cells[1:]
	}
	return cells
}

// dividedRun counts from a row that could be a header, so that a lone column of decimal commas is not divided.
func dividedRun(rows []row) (longest int) {
	run := 0
	for _, r := range rows {
		switch {
		case len(r.cells) < 2:
			run = 0
		case run > 0 || !allNumbers(r):
			run++
			longest = max(longest, run)
		}
	}
	return longest
}

func allNumbers(r row) bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
}

// records returns the rows that it could read, and the first mistake.
func records(text string, separator rune) (rows []row, problem error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		cells, err := reader.Read()
		var syntax *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return rows, problem
		case errors.As(err, &syntax):
			if problem == nil {
				problem = fmt.Errorf(`line %d: a quote is out of place or never closed; write a cell that holds one as "a ""quoted"" word"`, syntax.StartLine)
			}
			continue
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		line, _ := reader.FieldPos(0)
		if r := (row{line, cells}); r.filled() > 0 {
			rows = append(rows, r)
		}
	}
}

// findHeader passes over titles. It prefers a row with the expected name, then a row of words over every column in use.
func findHeader(rows []row, expected string) (int, error) {
	width := 0
	for _, r := range rows {
		width = max(width, r.filled())
	}
	if width == 0 {
		return 0, errors.New("the sheet is empty")
	}
	wide := func(r row) bool { return r.filled() >= min(2, width) }
	at := slices.IndexFunc(rows, func(r row) bool {
		return expected != "" && wide(r) && slices.ContainsFunc(r.cells, func(c string) bool { return strings.EqualFold(uncomment(c), expected) })
	})
	if at < 0 {
		at = slices.IndexFunc(rows, func(r row) bool { return r.filled() == width && !slices.ContainsFunc(r.cells, isDatum) })
	}
	if at < 0 {
		at = slices.IndexFunc(rows, wide)
	}
	if allNumbers(rows[at]) {
		return 0, fmt.Errorf("line %d: the sheet starts with numbers; add a header row that names the columns", rows[at].line)
	}
	rows[at].cells[0] = uncomment(rows[at].cells[0])
	return at, nil
}

// uncomment drops the mark that numpy.savetxt puts before a header.
func uncomment(cell string) string { return strings.TrimPrefix(cell, "# ") }

// holdsUnits reports whether all that a row has is words above the next row's numbers.
func holdsUnits(r, next row) bool {
	for i, cell := range r.cells {
		if cell != "" && (isDatum(cell) || gap.MatchString(cell) || !isNumber(next.cell(i))) {
			return false
		}
	}
	return true
}
