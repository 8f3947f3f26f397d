package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"jobrunner/internal/testenv"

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
		"a: 1\nb: 2\na: 3":             `p:3:1: "a" is given twice, first on line 1`,
		"a:\n\t- 1":                    "this line has a tab",
		"a: 1\nb:\n  - *.h5":           "quotes round a pattern",
		"a: 1\nb: [${low}, 5]":         "quotes round a variable",
		`a: "C:\data"`:                 "backslash",
		"a: 1\n# \xe9talon\n":          "p:2: this line is not UTF-8",
		"a:\u00a01\nb: 2":              "p:1: not valid YAML: mapping values are not allowed in this context; this line has a no-break space",
		"a:\n  b: 1\n\u00a0\u00a0c: [": "no-break space",
		"```yaml\na: 1\n```":           "Markdown",
		"a:\n  - b: 1\n  – b: 2":       "plain -",
		"a: 1\nb:2\nc: 3":              "space after the colon",
		"a: 1\n---\nb: 2":              "second document",
		"a: !include b":                "tag !include",
		"a: &x [*x]":                   "alias",
		laughs:                         "too many values",
	} {
		if _, problems := Parse([]byte(text), "p", ""); !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q: got %q, want %q", text, problems.Error(), want)
		}
	}
}

func TestLimits(t *testing.T) {
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	nested := func(n int) string { return strings.Repeat("[", n) + "1" + strings.Repeat("]", n) }
	long := "- &a " + strings.Repeat("x", maxTextBytes/100) + "\n- "
	for _, c := range []struct{ within, past, says string }{
		{"#" + strings.Repeat("x", maxBytes-1), strings.Repeat("#", maxBytes+1), "over 16 MiB"},
		{list("1", maxNodes-1), list("1", maxNodes), "500000"},
		{nested(maxDepth), nested(maxDepth + 1), "64 levels"},
		{long + list("*a", 98), long + list("*a", 100), "64 MiB of text"},
	} {
		if _, problems := Parse([]byte(c.within), "p", ""); problems != nil {
			t.Errorf("%.20q is within the limits, and gives %v", c.within, problems)
		}
		if _, problems := Parse([]byte(c.past), "p", ""); !strings.Contains(problems.Error(), c.says) {
			t.Errorf("%.20q gives %q, want %q", c.past, problems.Error(), c.says)
		}
	}
	dense := []byte(list("1", maxBytes/3))
	defer testenv.Frugal(t, 2*maxBytes)()
	if _, problems := Parse(dense, "p", ""); !strings.Contains(problems.Error(), "too many values") {
		t.Errorf("got %v", problems)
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
