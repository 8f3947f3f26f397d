package scan

import "strings"

// Family is the start of the paths of all the files that Group could join with this one, or take as its own, by their names.
func Family(path string, noSeries bool) string {
	if m, numbered := parseMember(path); numbered && !noSeries {
		return strings.TrimRight(m.prefix, "_-. ")
	}
	head, _ := masterStem(single(path).Stem)
	return head
}
