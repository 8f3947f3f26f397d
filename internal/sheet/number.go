package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// notation is a way to write numbers, told by its decimal mark.
type notation struct {
	pattern *regexp.Regexp
	plain   *strings.Replacer
}

func newNotation(decimal, group string) notation {
	whole := `(?:\d+|[1-9]\d{0,2}(?:[` + group + `'’ \x{a0}\x{202f}]\d{3})+)`
	mark := regexp.QuoteMeta(decimal)
	return notation{
		regexp.MustCompile(`^[-+−]?(?:` + whole + `(?:` + mark + `\d*)?|` + mark + `\d+)(?:[eE][-+−]?\d{1,3})?$`),
		strings.NewReplacer(decimal, ".", group, "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", "", "−", "-"),
	}
}

// read spells text with a decimal point and no grouping, or returns "" if it is no number in this notation.
func (n notation) read(text string) string {
	if !n.pattern.MatchString(text) {
		return ""
	}
	return n.plain.Replace(text)
}

var (
	withPoint = newNotation(".", ",")
	withComma = newNotation(",", ".")
	// A label such as 007, or one too long for a float64, would lose digits as a number.
	label = regexp.MustCompile(`^(0\d+|\d{16,})$`)
	gap   = regexp.MustCompile(`(?i)^(|-|–|nan|#?n/?a|null)$`)
	// A formula that failed leaves this in place of its number.
	failure = regexp.MustCompile(`^(#[\pL/0¡¿]+[!?]|#{3,}|Err:\d+)$`)
)

func isNumber(text string) bool { return withPoint.read(text) != "" || withComma.read(text) != "" }

// isDatum reports whether a cell belongs among the data, and so is neither a name nor a unit.
func isDatum(text string) bool { return isNumber(text) || failure.MatchString(text) }

func isWord(c Cell) bool {
	return label.MatchString(c.Text) || !isNumber(c.Text) && !gap.MatchString(c.Text)
}

// doubt is a cell such as 1,234, which is a number in both notations.
type doubt struct {
	column *Column
	row    int
}

// readNumbers types each column, and settles doubtful cells by the notation of the sheet's other numbers.
func (s *Sheet) readNumbers(separator rune) error {
	var doubts []doubt
	var points, commas bool
	for i := range s.Columns {
		c := &s.Columns[i]
		var numbers, words, point, comma bool
		for j := range c.Cells {
			cell := &c.Cells[j]
			byPoint, byComma := withPoint.read(cell.Text), withComma.read(cell.Text)
			switch {
			case byPoint == "" && byComma == "":
				words = words || !gap.MatchString(cell.Text)
				continue
			case byPoint == "":
				cell.Number, comma = byComma, true
			case byComma == "":
				cell.Number, point = byPoint, true
			case byPoint == byComma:
				cell.Number, words = byPoint, words || label.MatchString(cell.Text)
			default:
				doubts = append(doubts, doubt{c, j})
			}
			numbers = true
		}
		if c.Numeric = numbers && !words; numbers && words {
			j := slices.IndexFunc(c.Cells, isWord)
			c.WhyText = fmt.Sprintf("line %d has %.40q", s.Lines[j], c.Cells[j].Text)
		}
		points, commas = points || c.Numeric && point, commas || c.Numeric && comma
	}
	for _, d := range doubts {
		cell := &d.column.Cells[d.row]
		switch hasComma := strings.Contains(cell.Text, ","); {
		case !hasComma && (points || !commas):
			cell.Number = withPoint.read(cell.Text)
		case hasComma && !points && (commas || separator == ';'):
			cell.Number = withComma.read(cell.Text)
		case d.column.Numeric:
			return fmt.Errorf("line %d: %s in column %q could be %s or %s; write numbers with one kind of decimal mark and no thousands separator",
				s.Lines[d.row], cell.Text, d.column.Name, withPoint.read(cell.Text), withComma.read(cell.Text))
		}
	}
	return nil
}
