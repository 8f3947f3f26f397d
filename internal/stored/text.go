package stored

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jobrunner/internal/geometry"
	"jobrunner/internal/sheet"
)

// errNamedColumns says that a file is CSV as the write stage gives it.
var errNamedColumns = errors.New("the columns have names")

func eachTextPoint(path string, visit func(Point) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	points, err := readColumns(transform.NewReader(file, textunicode.BOMOverride(transform.Nop)))
	if errors.Is(err, errNamedColumns) {
		points, err = readSheet(path)
	} else if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	for i := 0; err == nil && i < len(points); i++ {
		err = visit(points[i])
	}
	return err
}

// readColumns reads lines of x, intensity and perhaps sigma. Any text may come before and after them.
func readColumns(text io.Reader) (points []Point, _ error) {
	var h header
	var stray, columns int // the first line of text after the numbers, and how many of them a line has
	lines := bufio.NewScanner(text)
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		values := numbers(line)
		switch {
		case values == nil && points == nil:
			if h.read(line); h.named {
				return nil, errNamedColumns
			}
		case line == "" || strings.ContainsRune("#'!", rune(line[0])):
		case values == nil:
			stray = cmp.Or(stray, number)
		case stray > 0 || points != nil && len(values) != columns:
			return nil, fmt.Errorf("line %d is not like the lines of %d numbers above it; mend it, or start it with #", cmp.Or(stray, number), columns)
		default:
			points, columns = append(points, h.point(values)), len(values)
		}
	}
	if err := lines.Err(); err != nil && !errors.Is(err, bufio.ErrTooLong) {
		return nil, err
	} else if err != nil || points == nil {
		return nil, errors.New("this is no curve: it must be a Parquet or Arrow table, or text with columns of x, intensity and perhaps sigma")
	}
	return points, nil
}

// header is what the text above the numbers says.
type header struct {
	unit         string
	named, pyFAI bool
}

func (h *header) read(line string) {
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;#'"()[]`, r) })
	for _, word := range words {
		if slices.Contains(geometry.Units, geometry.Unit(word)) {
			h.unit = word
		}
	}
	h.pyFAI = h.pyFAI || strings.Contains(line, "pyFAI") || strings.Contains(line, "poni")
	h.named = slices.Contains(words, "radial") && slices.Contains(words, "intensity") && strings.ContainsAny(line, ",;\t")
}

func (h *header) point(values []float64) Point {
	p := Point{Unit: h.unit, Radial: values[0], Azimuth: math.NaN(), Intensity: values[1]}
	if len(values) > 2 {
		if p.Sigma = values[2]; h.pyFAI && p.Intensity == 0 && p.Sigma == 0 { // how it writes an empty bin
			p.Intensity = math.NaN()
		}
	}
	return p
}

// numbers is nil unless the line is two or more numbers. Commas separate them, unless something else does.
func numbers(line string) []float64 {
	for _, commas := range []*strings.Replacer{decimalCommas, separatingCommas} {
		var values []float64
		fields := strings.Fields(commas.Replace(line))
		for _, field := range fields {
			if value, err := strconv.ParseFloat(field, 64); err == nil {
				values = append(values, value)
			}
		}
		if len(values) == len(fields) && len(values) >= 2 {
			return values
		}
	}
	return nil
}

var (
	decimalCommas    = strings.NewReplacer(", ", " ", ",", ".", ";", " ")
	separatingCommas = strings.NewReplacer(",", " ")
)

func readSheet(path string) ([]Point, error) {
	s, err := sheet.Read(path, "intensity")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"radial", "intensity"} {
		if c := s.Column(name); c == nil || !c.Numeric {
			return nil, fmt.Errorf("%s: it needs a column %q that holds only numbers", path, name)
		}
	}
	cells := func(name string, otherwise sheet.Cell) []sheet.Cell {
		if c := s.Column(name); c != nil {
			return c.Cells
		}
		return slices.Repeat([]sheet.Cell{otherwise}, len(s.Lines))
	}
	var none sheet.Cell
	unit, radial, azimuth := cells("radial_unit", none), cells("radial", none), cells("azimuth", none)
	intensity, sigma := cells("intensity", none), cells("sigma", sheet.Cell{Number: "0"})
	points := make([]Point, len(s.Lines))
	for i := range points {
		points[i] = Point{unit[i].Text, radial[i].Float(), azimuth[i].Float(), intensity[i].Float(), sigma[i].Float()}
	}
	return points, nil
}
