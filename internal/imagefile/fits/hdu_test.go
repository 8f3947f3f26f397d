package fits

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAStringOnTheNextCardContinuesAString(t *testing.T) {
	for lines, want := range map[string]string{
		"KEY     = 'a long &' / note\nCONTINUE  'value& '\nCONTINUE  ' in three'": "a long value in three",
		"HIERARCH KEY = 'a &'\nCONTINUE  'b'":                                     "a b",
		"KEY     = 'padded   &'\nCONTINUE  '' / a long comment":                   "padded",
		"KEY     = 'R&'\n\nCONTINUE  'orphan'":                                    "R&",
		"KEY     = 'R&'\nCONTINUE  is only a remark":                              "R&",
		"KEY     = 'whole'\nCONTINUE  'orphan'":                                   "whole",
		"KEY       a remark &\nCONTINUE  'orphan'":                                "a remark &",
	} {
		var cards strings.Builder
		for line := range strings.SplitSeq(lines, "\n") {
			fmt.Fprintf(&cards, "%-80s", line)
		}
		if got, _ := parseCards(cards.String()).Text("KEY"); got != want {
			t.Errorf("%q gives %q, not %q", lines, got, want)
		}
	}
}
