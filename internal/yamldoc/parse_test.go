package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func dump(n *Node) string {
	var b strings.Builder
	n.Walk(func(part *Node) { fmt.Fprint(&b, part, "; ") })
	return b.String()
}

func TestSpellingsReadAlike(t *testing.T) {
	const plain = "day: 2026-12-24\nlist:\n  - 1e3\n  - {a: true, b: 2}\n"
	const want = `a map; "2026-12-24"; a list of 2; 1e3; a map; true; 2; `
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, text := range []string{
		plain, wide, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "---\n" + plain + "---\n",
		"{\n\t\"day\": \"2026-12-24\",\n\t\"list\": [1e3, {\"a\":true,\"b\":2}]\n}",
		"day: 2026-12-24\nlist: [1e3, {<<: {a: false, b: 2}, a: true}]",
	} {
		if n, problems := Parse([]byte(text), "p", ""); problems != nil || dump(n) != want {
			t.Errorf("%q: got %v, %v", text, n, problems)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":     `p:3:1: "a" is given twice, first on line 1`,
		"a:\n\t- 1":            "this line has a tab",
		"a: 1\nb:\n  - *.h5":   "quotes round a pattern",
		"a: 1\nb: [${low}, 5]": "quotes round a variable",
		`a: "C:\data"`:         "backslash",
		"a: 1\n---\nb: 2":      "second document",
		"a: !include b":        "tag !include",
		"a: &x [*x]":           "alias",
		laughs:                 "too many values",
	} {
		if _, problems := Parse([]byte(text), "p", ""); !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q: got %q, want %q", text, problems.Error(), want)
		}
	}
}

func TestSuggest(t *testing.T) {
	names := []string{"bins", "poni", "polarization", "unit"}
	for wrong, want := range map[string]string{
		"bnis": `did you mean "bins"?`, "PONI": `did you mean "poni"?`, "polarisation": `did you mean "polarization"?`,
		"polarization_factor": `did you mean "polarization"?`, "method": "choose from bins, poni, polarization, unit",
	} {
		if got := Suggest(wrong, names); got != want {
			t.Errorf("%s: got %s", wrong, got)
		}
	}
}
