package pixeltable

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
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
	perAngstrom = regexp.MustCompile(`(?:per)?(?:a|å|aa|ang|angstroms?|ångströms?)[12]?$`)
	headings    = []heading{
		{name: "detid", pattern: regexp.MustCompile(`^(?:(?:pixel|detector|det|event)?id|pixel|detectornumber)()$`)},
		{"l1", regexp.MustCompile(`^l1(.*)`), &event.Length, "m", "m"},
		{"l2", regexp.MustCompile(`^(?:l2|distance)(.*)`), &event.Length, "m", "m"},
		{"twotheta", regexp.MustCompile(`^(?:twotheta|2theta|2θ|2th|tth|polarangle)(.*)`), &event.Angle, "deg", "rad"},
		{"difc", regexp.MustCompile(`^difc(.*)`), &event.Time, "us", "us"},
		{"difa", regexp.MustCompile(`^difa(.*)`), &event.Time, "us", "us"},
		{name: "difb", pattern: regexp.MustCompile(`^difb()$`)},
		{"tzero", regexp.MustCompile(`^(?:tzero|t0|zero)(.*)`), &event.Time, "us", "us"},
		{name: "group", pattern: regexp.MustCompile(`^group()$`)},
		{name: "use", pattern: regexp.MustCompile(`^use()$`)},
	}
)

func plain(text string) string { return punctuation.ReplaceAllString(strings.ToLower(text), "") }

// match reports whether this heading names a column, and in a unit that is known, and gives the conversion.
func (h heading) match(column sheet.Column) (_ event.Ratio, named, known bool) {
	found := h.pattern.FindStringSubmatch(plain(column.Name))
	if found == nil || h.quantity == nil {
		return event.Ratio{Scale: 1, Divisor: 1}, found != nil, found != nil
	}
	unit := cmp.Or(found[1], plain(column.Unit), h.assumed)
	if strings.HasPrefix(h.name, "dif") {
		unit = perAngstrom.ReplaceAllString(unit, "")
	}
	ratio, known := h.quantity.Ratio(unit, h.kept)
	_, bracketed := sheet.CutUnit(column.Name)
	return ratio, known || found[1] == plain(bracketed), known
}

// readSheet also names the columns that it does not know.
func readSheet(path string) (table columns, ignored []string, err error) {
	s, err := sheet.Read(path, "id")
	if err != nil {
		return nil, nil, err
	}
	table = columns{}
	var names []string
	for _, column := range s.Columns {
		names = append(names, strings.TrimSpace(column.Name+" "+column.Unit))
		if known, err := table.add(column, s.Lines); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		} else if !known {
			ignored = append(ignored, column.Name)
		}
	}
	if table["detid"] == nil || table["difc"] == nil && (table["l2"] == nil || table["twotheta"] == nil) {
		return nil, nil, fmt.Errorf("%s: it needs the columns id, L2 and two_theta, or id and DIFC, but has %s", path, strings.Join(names, ", "))
	}
	if err := table.checkTerms(s); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, ignored, nil
}

func (c columns) add(column sheet.Column, lines []int) (known bool, err error) {
	for _, h := range headings {
		if ratio, _, known := h.match(column); known && c[h.name] != nil {
			return false, fmt.Errorf("the column %q gives the same as an earlier one; remove one of them", column.Name)
		} else if known {
			c[h.name], err = numbers(column, lines, ratio)
			return true, err
		}
	}
	return false, nil
}

// checkTerms refuses a calibration with a term that would be left out.
func (c columns) checkTerms(s *sheet.Sheet) error {
	if row := slices.IndexFunc(c["difb"], matters); row >= 0 {
		return fmt.Errorf("line %d: DIFB is not 0, and cannot be applied; calibrate with DIFC, DIFA and TZERO alone", s.Lines[row])
	}
	for _, column := range s.Columns {
		for _, h := range headings {
			if _, named, _ := h.match(column); named && h.quantity == &event.Time && c[h.name] == nil {
				return fmt.Errorf("the unit of the column %q is not known; give its times in us", strings.TrimSpace(column.Name+" "+column.Unit))
			}
		}
	}
	return nil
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
