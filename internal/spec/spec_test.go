package spec

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"jobrunner/internal/flow"
)

type probe struct {
	flow.Stage
	Values
}

var demo = Spec{
	Name: "demo", Version: 1, Summary: "Has a field of most types.", Takes: []flow.Kind{flow.Frames}, Gives: flow.Curves,
	Example: "use: demo\nbins: 10",
	Fields: []Field{
		Required("bins", Int().Min(1), "Bins."),
		Default("scale", Either(Float().Above(0), Text()), 1, "A number | a column."),
		Default("split", Choice("none", "bbox"), "bbox", "Splitting."),
		Default("sums", Bool(), false, "Sums."),
		Optional("range", Pair().Unit("nm"), "Range."),
		Optional("where", Map(List(Pair())), "Intervals."),
		Optional("carry", Map(Either(Text(), Object(Required("path", Text(), "Dataset."), Default("index", Int(), 0, "Channel.")))), "Columns."),
	},
	Columns: []Column{{"radial", "float64", "Bin centres."}},
	New: func(v Values) (flow.Stage, error) {
		if v.Int("bins") == 13 {
			return nil, errors.Join(v.Errorf("bins", "unlucky"), v.Errorf("range", "needed"))
		}
		return probe{Values: v}, nil
	},
}

var valid = map[string]string{
	"bins: 1e3":                          "bins=1000 scale=1 split=bbox sums=false",
	"{sums: yes, bins: 010, scale: i0}":  "bins=10 scale=i0 split=bbox sums=true",
	"{bins: 1, scale: '2', range: null}": `bins=1 scale="2" split=bbox sums=false`,
	"{bins: 1, where: {b: [-0.0, 1e-9], a.x: [[1, 2.0], [3, 4]]}}": `bins=1 scale=1 split=bbox sums=false where."a.x".0=[1, 2] where."a.x".1=[3, 4] where.b.0=[0, 1e-09]`,
	"{bins: 1, carry: {i0: /a, I0: {path: /b}}}":                   "bins=1 carry.I0.index=0 carry.I0.path=/b carry.i0=/a scale=1 split=bbox sums=false",
}

var invalid = map[string]string{
	"sums: true":                      `demo:1:1: the field "bins" is missing: a whole number, at least 1`,
	"bnis: 3":                         `demo:1:1: unknown field "bnis"; did you mean "bins"?`,
	"bins: 0":                         "demo:1:7: bins: 0 is out of bounds: it must be at least 1",
	"bins: 1.5":                       "demo:1:7: bins: 1.5 is not a whole number",
	"bins: '5'":                       `demo:1:7: bins: expected a whole number, at least 1, found "5"; remove the quotes`,
	"bins: 1\nsplit: box":             `demo:2:8: split: unknown choice "box"; did you mean "bbox"?`,
	"bins: 1\nrange: [1]":             "demo:2:8: range: expected [lo, hi], in nm, found a list of 1",
	"bins: 1\ncarry: {a: {paht: /b}}": `demo:2:13: carry.a: unknown field "paht"; did you mean "path"?`,
}

func TestSettingsAreCanonical(t *testing.T) {
	for text, want := range valid {
		stage, err := demo.Parse(text, "")
		if err != nil {
			t.Fatal(err)
		}
		settings, _ := stage.(probe).Settings("", Namer{})
		var got []string
		for _, s := range settings {
			got = append(got, s.Key+"="+s.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestMistakes(t *testing.T) {
	beyondSchema := map[string]string{
		"bins: 13":                  "demo:1:1: range: needed\ndemo:1:7: bins: unlucky",
		"bins: 1\nscale: -1":        "demo:2:8: scale: -1 is out of bounds: it must be above 0",
		"bins: 1\nrange: [2, 1]":    "demo:2:8: range: in [lo, hi], 2 must be below 1",
		"bins: 1\nrange: [1, .nan]": "demo:2:12: range: .nan is not a finite number",
		"bins: 1\nrange:":           "demo:2:7: range: expected [lo, hi], in nm, found an empty value",
	}
	for _, cases := range []map[string]string{invalid, beyondSchema} {
		for text, want := range cases {
			if _, err := demo.Parse(text, ""); fmt.Sprint(err) != want {
				t.Errorf("%q: got %v", text, err)
			}
		}
	}
}

func TestMapsKeepTheirOrder(t *testing.T) {
	stage, err := demo.Parse("{bins: 1, carry: {z: /a, a: {path: /b}}}", "")
	if err != nil {
		t.Fatal(err)
	}
	v := stage.(probe).Values
	if m := v.Map("carry"); m[0].Name != "z" || m[0].Text() != "/a" || !m[1].Is(KindObject) || m[1].Object().Text("path") != "/b" || v.Has("range") {
		t.Errorf("got %+v", m)
	}
}

func registry(t *testing.T) (r Registry) {
	t.Helper()
	if err := r.Register(demo); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRegistry(t *testing.T) {
	r := registry(t)
	other := demo
	other.Name = "other"
	if grown := r; grown.Register(other) != nil || r.Lookup("other") != nil {
		t.Error("a copy must grow alone")
	}
	if r.Register(demo) == nil {
		t.Error("a second registration passed")
	}
	for _, bad := range []Field{Default("n", Int().Min(1), 0, ""), Optional("from", Text(), ""), Default("n", Int(), func() {}, "")} {
		if other.Fields = []Field{bad}; r.Register(other) == nil {
			t.Errorf("the field %+v passed", bad)
		}
	}
}

func TestHelp(t *testing.T) {
	r := registry(t)
	docs, err := r.Docs("demo")
	if err != nil {
		t.Fatal(err)
	}
	for text, wants := range map[string][]string{
		r.Overview():   {"demo  Has a field"},
		docs[0].Text(): {"Takes frames and gives curves.", "split (one of none, bbox; default bbox)", "carry.*.index", "  - use: demo\n    bins: 10\n"},
		r.Markdown():   {"| [`demo`](#demo) |", `A number \| a column.`, "| `radial` | float64 | Bin centres. |"},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in\n%s", want, text)
			}
		}
	}
	if _, err := r.Docs("dmeo"); !strings.Contains(fmt.Sprint(err), `did you mean "demo"`) {
		t.Errorf("got %v", err)
	}
}
