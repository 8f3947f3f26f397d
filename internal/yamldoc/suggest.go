package yamldoc

import (
	"fmt"
	"strings"
)

// Suggest ends a message about a wrong name with the nearest right one, or with all of them if none is near.
func Suggest(wrong string, names []string) string {
	if len(names) == 0 {
		return "there are none"
	}
	if name, ok := Nearest(wrong, names); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "choose from " + strings.Join(names, ", ")
}

// Nearest finds the name of which wrong is most likely a misspelling or a shortening.
func Nearest(wrong string, names []string) (name string, ok bool) {
	wrong = strings.ToLower(wrong)
	least := max(2, len(wrong)/3) + 1
	for _, candidate := range names {
		lower := strings.ToLower(candidate)
		if len(wrong) > 4*len(lower) {
			continue
		}
		distance := edits(wrong, lower)
		if min(len(wrong), len(lower)) >= 3 && (strings.HasPrefix(lower, wrong) || strings.HasPrefix(wrong, lower)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(wrong) {
			name, ok, least = candidate, true, distance
		}
	}
	return name, ok
}

// edits is the Levenshtein distance.
func edits(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal = 1 + min(diagonal, row[j], row[j+1])
			}
			diagonal, row[j+1] = row[j+1], diagonal
		}
	}
	return row[len(b)]
}
