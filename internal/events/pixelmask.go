package events

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"jobrunner/internal/expr"
)

// maxMaskSpan is the widest span of ids that is looked up in a table, and not searched.
const maxMaskSpan = 1 << 22

// MaskPixels rejects the events whose id lies in one of the half-open ranges.
func (s *Stream) MaskPixels(id *expr.Expr, ranges [][2]float64) {
	const reason = "in a masked pixel"
	masked := expr.Union(ranges)
	if len(masked) == 0 {
		return
	}
	first, last := masked[0]-1, masked[len(masked)-1]
	if last-first > maxMaskSpan {
		s.Require(id.Within(masked).With(expr.Equal, 0), reason)
		return
	}
	usable := slices.Repeat([]float64{1}, int(last-first)+1)
	for pair := range slices.Chunk(masked, 2) {
		clear(usable[int(pair[0]-first):int(pair[1]-first)])
	}
	s.Require(id.With(expr.Max, first).With(expr.Min, last).Lookup(usable, first), reason)
}

// ReadIDs reads pixel ids and inclusive ranges such as 17-20, with any of commas, semicolons and white space between.
// It passes over comments and a title, and takes the detids of a Mantid mask file.
func ReadIDs(path string) ([][2]float64, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseIDs(string(content))
}

var (
	idRange    = regexp.MustCompile(`^(\d{1,15})(?:-(\d{1,15}))?$`)
	spacedDash = regexp.MustCompile(`[ \t]*-[ \t]*`)
)

func parseIDs(text string) (ranges [][2]float64, err error) {
	if text = strings.TrimPrefix(text, "\ufeff"); strings.Contains(text, "<detector-masking") {
		return mantidIDs(text)
	}
	var title error
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		line, _, _ = strings.Cut(line, "#")
		found, err := lineIDs(line)
		if err != nil && (len(ranges) > 0 || len(found) > 0 || !strings.ContainsFunc(line, unicode.IsLetter)) {
			return nil, err
		}
		if ranges = append(ranges, found...); err != nil {
			title = err
		}
	}
	if len(ranges) == 0 {
		return nil, title
	}
	return ranges, nil
}

func lineIDs(line string) (ranges [][2]float64, err error) {
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) }
	for _, word := range strings.FieldsFunc(spacedDash.ReplaceAllString(line, "-"), separates) {
		ends := idRange.FindStringSubmatch(word)
		if ends == nil {
			return ranges, fmt.Errorf("%.40q is neither a pixel id nor a range such as 17-20", word)
		}
		lo, _ := strconv.ParseFloat(ends[1], 64) // it is all digits
		hi, err := strconv.ParseFloat(ends[2], 64)
		if err != nil {
			hi = lo
		}
		ranges = append(ranges, [2]float64{min(lo, hi), max(lo, hi) + 1})
	}
	return ranges, nil
}
