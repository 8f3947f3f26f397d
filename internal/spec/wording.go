package spec

import (
	"math"
	"strconv"
	"strings"
)

// String describes the type for messages and help.
func (t Type) String() string {
	text := t.noun()
	if bounds := t.bounds(); bounds != "" && t.elem != nil {
		text += " (" + bounds + ")"
	} else if bounds != "" {
		text += ", " + bounds
	}
	if t.unit != "" {
		text += ", in " + t.unit
	}
	return text
}

var nouns = map[Kind]string{
	KindBool: "true or false", KindInt: "a whole number", KindFloat: "a number", KindText: "text",
	KindFile: "a file", KindInputs: "raw files or patterns", KindDataFile: "a file beside the job's", KindPair: "[lo, hi]",
}

func (t Type) noun() string {
	var parts []string
	switch t.kind {
	case KindChoice:
		return "one of " + strings.Join(t.choices, ", ")
	case KindList:
		return "a list, each " + t.elem.String()
	case KindMap:
		return "a map from names to " + t.elem.String()
	case KindObject:
		for _, f := range t.fields {
			parts = append(parts, f.name)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case kindEither:
		for _, alternative := range t.alternatives {
			parts = append(parts, alternative.String())
		}
		return strings.Join(parts, " or ")
	default:
		return nouns[t.kind]
	}
}

func (t Type) bounds() string {
	if t.min != nil && t.max != nil {
		if *t.min == *t.max {
			return formatNumber(*t.min)
		}
		return "from " + formatNumber(*t.min) + " to " + formatNumber(*t.max)
	}
	var parts []string
	add := func(words string, bound *float64) {
		if bound != nil {
			parts = append(parts, words+formatNumber(*bound))
		}
	}
	add("at least ", t.min)
	add("above ", t.above)
	add("at most ", t.max)
	return strings.Join(parts, " and ")
}

// formatNumber gives each number one spelling, the shortest that reads back exactly. Recipes depend on it.
func formatNumber(x float64) string {
	if size := math.Abs(x); size == 0 || size >= 1e-6 && size < 1e16 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// QuoteKey spells a name as one step of a dotted path.
func QuoteKey(name string) string {
	if strings.ContainsAny(name, `."=`) {
		return strconv.Quote(name)
	}
	return name
}
