package scan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/sheet"
)

// Carry is a value to bring into the output as a column. It comes from Path, or from a column of a CSV file.
type Carry struct {
	Name string
	Path string // a dataset, or a header field

	Index  []int  // picks along the last axes
	Reduce string // one of Reductions, over the axes that remain after those that count frames

	Time       string // the times of Path's values, if it is a log on its own clock
	FrameTimes string // the times of the frames, if they are not in a usual place

	File, Column string
}

// A column has numbers or texts: one for the whole scan, or one for each frame.
type column struct {
	unit     string
	numbers  []float64
	texts    []string
	byRecord bool // it skips the frames that are missing
}

func (s *Scan) carry(from source) error {
	for _, c := range s.options.Carry {
		read := from.values
		if c.File != "" {
			read = s.sheetColumn
		}
		values, err := read(c)
		if err != nil {
			return fmt.Errorf("carry %s: %w", c.Name, err)
		}
		s.Desc.Labels = append(s.Desc.Labels, s.label(c.Name, values))
	}
	return nil
}

func (s *Scan) label(name string, c column) flow.Label {
	at := s.census.frame
	if len(c.numbers)+len(c.texts) == 1 {
		at = func(int64) int64 { return 0 }
	} else if c.byRecord {
		at = func(record int64) int64 { return record }
	}
	if c.numbers == nil {
		return flow.Label{Name: name, Text: func(record int64) string { return c.texts[at(record)] }}
	}
	return flow.Label{Name: name, Unit: c.unit, Float: func(record int64) float64 { return c.numbers[at(record)] }}
}

// checkCount refuses values that cannot be paired with the frames. A scan that was broken off
// may have more or fewer than it was meant to, as long as each frame that is there has its own.
func (s *Scan) checkCount(what string, values int) error {
	if int64(values) == s.census.expected || s.options.AllowPartial && int64(values) > s.census.frame(s.census.present-1) {
		return nil
	}
	return fmt.Errorf("%s has %d values for %d frames", what, values, s.census.expected)
}

var unitInName = regexp.MustCompile(`[(\[]([^()\[\]]+)[)\]]$`)

// sheetColumn pairs the rows of a CSV file with the frames, in order.
func (s *Scan) sheetColumn(c Carry) (column, error) {
	name := cmp.Or(c.Column, c.Name)
	s.job.Touch(c.File)
	table, err := sheet.Read(c.File, name)
	if err != nil {
		return column{}, err
	}
	found := table.Column(name)
	if found == nil {
		return column{}, fmt.Errorf("%s has no column %q, only: %s", c.File, name, listOf(table.Columns, func(c sheet.Column) string { return c.Name }))
	}
	if err := s.checkCount(fmt.Sprintf("column %s of %s", found.Name, c.File), len(found.Cells)); err != nil {
		return column{}, err
	}
	if row := strayText(found); row >= 0 {
		return column{}, fmt.Errorf("%s, line %d: %q in column %s is not a number", c.File, table.Lines[row], found.Cells[row].Text, found.Name)
	}
	var values column
	if match := unitInName.FindStringSubmatch(found.Name); match != nil {
		values.unit = match[1]
	}
	for _, cell := range found.Cells {
		if found.Numeric {
			values.numbers = append(values.numbers, cell.Float())
		} else {
			values.texts = append(values.texts, cell.Text)
		}
	}
	return values, nil
}

// strayText is the first row with text in a column that has mostly numbers, or -1.
func strayText(c *sheet.Column) int {
	numbers := slices.DeleteFunc(slices.Clone(c.Cells), func(cell sheet.Cell) bool { return cell.Number == "" })
	if c.Numeric || 2*len(numbers) <= len(c.Cells) {
		return -1
	}
	return slices.IndexFunc(c.Cells, func(cell sheet.Cell) bool { return cell.Number == "" && cell.Text != "" })
}

// headerField also finds motors and counters in a file that was converted from EDF with its header.
func headerField(header imagefile.Header, key string) (string, error) {
	text, ok := header.Text(key)
	if !ok {
		text, ok = slices.Clip(header).WithMnemonics().Text(key)
	}
	if !ok {
		return "", fmt.Errorf("the header has no field %q among its %d; jobrunner inspect lists them", key, len(header))
	}
	return strings.Clone(text), nil // or it would keep the whole header alive
}

var unitAfterNumber = regexp.MustCompile(`^[-+]?[\d.]+(?:[eEdD][-+]?\d+)?\s*([\pL%°/]+|1/\pL+)\.?$`)

// headerColumn makes numbers of a field if any frame has a number there. Then all must, in one unit, or be empty.
func headerColumn(c Carry, fields []string, place func(record int64) string) (column, error) {
	if c.Index != nil || c.Reduce != "" || c.Time != "" || c.FrameTimes != "" {
		return column{}, fmt.Errorf("index, reduce and time are for HDF5 datasets, and %s is a header field", c.Path)
	}
	values := column{numbers: make([]float64, len(fields)), byRecord: true}
	var failure error
	numeric := false
	for i, text := range fields {
		value, err := imagefile.Header{{Key: c.Path, Value: text}}.Number(c.Path)
		if err != nil {
			if values.numbers[i] = math.NaN(); failure == nil && text != "" {
				failure = fmt.Errorf("%s: %w", place(int64(i)), err)
			}
			continue
		}
		unit := ""
		if match := unitAfterNumber.FindStringSubmatch(text); match != nil {
			unit = match[1]
		}
		if numeric && unit != values.unit {
			return column{}, fmt.Errorf("%s: header field %q is %q, and earlier frames give it in %q", place(int64(i)), c.Path, text, values.unit)
		}
		values.numbers[i], values.unit, numeric = value, unit, true
	}
	if !numeric && slices.ContainsFunc(fields, func(text string) bool { return text != "" }) {
		return column{texts: fields, byRecord: true}, nil
	}
	return values, failure
}
