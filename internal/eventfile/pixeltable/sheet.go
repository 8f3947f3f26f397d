package pixeltable

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/sheet"
)

// heading is the ways to name a column, in lower case and without punctuation. What follows the name is its unit.
type heading struct {
	name          string
	pattern       *regexp.Regexp
	quantity      *event.Quantity
	assumed, kept string // units
}

var (
	punctuation = regexp.MustCompile(`[^\pL\d°]`)
	headings    = []heading{
		{name: "detid", pattern: regexp.MustCompile(`^(?:(?:pixel|detector|det|event)?id|pixel|detectornumber)()$`)},
		{"l1", regexp.MustCompile(`^l1(.*)`), &event.Length, "m", "m"},
		{"l2", regexp.MustCompile(`^(?:l2|distance)(.*)`), &event.Length, "m", "m"},
		{"twotheta", regexp.MustCompile(`^(?:twotheta|2theta|2θ|2th|tth|polarangle)(.*)`), &event.Angle, "deg", "rad"},
		{name: "difc", pattern: regexp.MustCompile(`^difc()$`)},
		{name: "difa", pattern: regexp.MustCompile(`^difa()$`)},
		{"tzero", regexp.MustCompile(`^tzero(.*)`), &event.Time, "us", "us"},
		{name: "group", pattern: regexp.MustCompile(`^group()$`)},
		{name: "use", pattern: regexp.MustCompile(`^use()$`)},
	}
)

// match gives the conversion for a column that this heading names.
func (h heading) match(column sheet.Column) (event.Ratio, bool) {
	plain := func(text string) string { return punctuation.ReplaceAllString(strings.ToLower(text), "") }
	found := h.pattern.FindStringSubmatch(plain(column.Name))
	if found == nil || h.quantity == nil {
		return event.Ratio{Scale: 1, Divisor: 1}, found != nil
	}
	return h.quantity.Ratio(cmp.Or(found[1], plain(column.Unit), h.assumed), h.kept)
}

func readSheet(path string) (columns, error) {
	s, err := sheet.Read(path, "id")
	if err != nil {
		return nil, err
	}
	table := columns{}
	var names []string
	for _, column := range s.Columns {
		names = append(names, strings.TrimSpace(column.Name+" "+column.Unit))
		for _, h := range headings {
			ratio, ok := h.match(column)
			if !ok {
				continue
			}
			if table[h.name] != nil {
				return nil, fmt.Errorf("%s: the column %q gives the same as an earlier one; remove one of them", path, column.Name)
			}
			if table[h.name], err = numbers(column, s.Lines, ratio); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	if table["detid"] == nil || table["difc"] == nil && (table["l2"] == nil || table["twotheta"] == nil) {
		return nil, fmt.Errorf("%s: it needs the columns id, L2 and two_theta, or id and DIFC, but has %s", path, strings.Join(names, ", "))
	}
	return table, nil
}

func numbers(column sheet.Column, lines []int, ratio event.Ratio) ([]float64, error) {
	values := make([]float64, len(column.Cells))
	for i, cell := range column.Cells {
		values[i] = ratio.Apply(cell.Float())
		if math.IsNaN(values[i]) && !sheet.IsGap(cell.Text) {
			return nil, fmt.Errorf("line %d: %q in column %q is not a number", lines[i], cell.Text, column.Name)
		}
	}
	return values, nil
}
