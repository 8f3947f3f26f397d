package sheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Dialect is how a table of numbers is written, for one that is too long to hold and so is read row by row.
type Dialect struct {
	Separator rune
	Names     []string // the header's cells, of which some may be empty
	Units     []string // the cells of a row of units under the header, or nil
	Words     []bool   // by column: it starts with words and no numbers
	LastLine  int      // the line on which the last of those rows starts

	mark byte // the decimal mark, or 0 if no number has shown it
}

// IsGap reports whether a cell, without surrounding space, stands for a missing number.
func IsGap(cell string) bool { return gap.MatchString(cell) }

// Sniff finds the dialect from the first lines of a table, which end in LF or CRLF.
func Sniff(lines string) (*Dialect, error) {
	// A mistake in quoting is left for whoever reads the rows, since the sample may end inside a cell.
	rows, separator, _ := split(lines)
	if spaced := splitAtSpaces(lines); spaced != nil {
		rows, separator = spaced, ' '
	}
	at, err := findHeader(rows, "")
	if err != nil {
		return nil, err
	}
	d := &Dialect{Separator: separator, Names: rows[at].cells, LastLine: rows[at].line}
	rows = rows[at+1:]
	d.findMark(rows)
	if d.startsWithUnits(rows) {
		d.Units, d.LastLine, rows = rows[0].cells, rows[0].line, rows[1:]
	}
	for i := range d.Names {
		numbers := slices.ContainsFunc(rows, func(r row) bool { return isNumber(r.cell(i)) || d.isValue(r.cell(i)) })
		d.Words = append(d.Words, !numbers && slices.ContainsFunc(rows, func(r row) bool { return !IsGap(r.cell(i)) }))
	}
	return d, nil
}

// dashes stand for no unit, or underline the header.
var dashes = regexp.MustCompile(`^[-–—−]+$`)

func unit(cell string) string { return dashes.ReplaceAllString(cell, "") }

// Unit is what the row of units has for a column, or empty.
func (d *Dialect) Unit(column int) string { return unit(row{cells: d.Units}.cell(column)) }

var bracketed = regexp.MustCompile(`^(.*)[(\[]([^()\[\]]+)[)\]]$`)

// CutUnit parts a heading such as "tof (ms)" or "tof [ms]". The unit is empty if it ends in no brackets.
func CutUnit(heading string) (name, unit string) {
	if found := bracketed.FindStringSubmatch(heading); found != nil {
		return strings.TrimSpace(found[1]), strings.TrimSpace(found[2])
	}
	return heading, ""
}

func (d *Dialect) startsWithUnits(rows []row) bool {
	if len(rows) == 0 || slices.ContainsFunc(rows[0].cells, d.isValue) {
		return false
	}
	var units row
	for _, cell := range rows[0].cells {
		units.cells = append(units.cells, unit(cell))
	}
	return units.filled() == 0 || len(rows) > 1 && holdsUnits(units, rows[1])
}

func (d *Dialect) isValue(cell string) bool {
	value, err := d.Number(cell)
	return err == nil && !math.IsNaN(value)
}

// findMark goes by the first number that can be read in only one way.
func (d *Dialect) findMark(rows []row) {
	for _, r := range rows {
		for _, cell := range r.cells {
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			switch byPoint, byComma := withPoint.read(cell) != "", withComma.read(cell) != ""; {
			case byPoint && !byComma:
				d.mark = '.'
				return
			case byComma && !byPoint:
				d.mark = ','
				return
			}
		}
	}
}

// Number reads a cell that has no surrounding space. A gap is NaN.
func (d *Dialect) Number(cell string) (float64, error) {
	plain := cell
	if d.mark == ',' {
		plain = strings.Replace(cell, ",", ".", 1)
	}
	if value, err := strconv.ParseFloat(plain, 64); err == nil && (d.mark != ',' || !strings.Contains(cell, ".")) {
		return value, nil
	}
	if cell == "" || IsGap(cell) {
		return math.NaN(), nil
	}
	byPoint, byComma := withPoint.read(cell), withComma.read(cell)
	switch {
	case byPoint == "" && byComma == "":
		return 0, fmt.Errorf("%q is not a number", cell)
	case d.mark == '.':
		plain = byPoint
	case d.mark == ',', d.Separator == ';' && byComma != "":
		plain = byComma
	case byPoint == "" || byComma == "" || byPoint == byComma:
		plain = cmp.Or(byPoint, byComma)
	default:
		plain = ""
	}
	if plain == "" {
		return 0, fmt.Errorf("the decimal mark of %s is in doubt; write numbers with one kind of mark and no thousands separator", cell)
	}
	value, _ := strconv.ParseFloat(plain, 64) // one that is out of range is infinite
	return value, nil
}
