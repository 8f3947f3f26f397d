package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

// Setting is one value of a stage, in its one canonical spelling.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// PerJob is how the value was written, such as "${poni}", if it comes from the sample sheet or from ${job.*}.
	PerJob string `json:"per_job,omitempty"`
}

// Namer stands in for paths, which differ from machine to machine.
type Namer struct {
	File func(flow.File) (string, error) // a calibration file, usually by the hash of its content
	Raw  func(path string) string        // a raw file, usually relative to the root
}

// Settings flattens the values, defaults included, under keys that start with prefix. They are sorted by key.
func (vs Values) Settings(prefix string, namer Namer) ([]Setting, error) {
	w := writer{namer: namer}
	var settings []Setting
	vs.Walk(prefix, func(key string, v Value) {
		text := w.spell(v)
		if v.Is(KindText) && yamldoc.KindOf(text) != yamldoc.Text {
			text = strconv.Quote(text) // the column "1" is not the number 1
		}
		settings = append(settings, Setting{key, text, template(v.node)})
	})
	slices.SortFunc(settings, func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
	return settings, w.err
}

// Walk visits each value that is a setting, with its key.
func (vs Values) Walk(prefix string, visit func(key string, v Value)) {
	for _, e := range present(vs.object) {
		e.walk(child(prefix, e.Name), visit)
	}
}

// JSON writes the values, defaults included, so that decoding them gives the same values again.
func (vs Values) JSON(namer Namer) (json.RawMessage, error) {
	w := writer{namer: namer}
	w.encode(vs.object)
	return w.out.Bytes(), w.err
}

type writer struct {
	namer Namer
	out   bytes.Buffer
	err   error
}

func present(v Value) []Entry {
	return slices.DeleteFunc(slices.Clone(v.Map()), func(e Entry) bool { return e.data == nil })
}

func (v Value) walk(key string, visit func(string, Value)) {
	entries, items := present(v), v.List()
	for _, e := range entries {
		e.walk(child(key, QuoteKey(e.Name)), visit)
	}
	for i, item := range items {
		item.walk(child(key, strconv.Itoa(i)), visit)
	}
	if len(entries)+len(items) == 0 {
		visit(key, v)
	}
}

// spell writes a value that has no parts with settings of their own.
func (w *writer) spell(v Value) string {
	switch v.kind {
	case KindFloat:
		return formatNumber(v.Float())
	case KindPair:
		return "[" + formatNumber(v.Pair()[0]) + ", " + formatNumber(v.Pair()[1]) + "]"
	case KindFile:
		name, err := w.namer.File(v.File())
		w.err = errors.Join(w.err, err)
		return name
	case KindInputs:
		var scans []string
		for _, input := range v.Inputs() {
			scans = append(scans, strings.TrimSpace(w.namer.Raw(input.Paths[0])+" "+input.Entry))
		}
		return strings.Join(scans, ", ")
	case KindList:
		return "[]"
	case KindMap, KindObject:
		return "{}"
	default:
		return fmt.Sprint(v.data)
	}
}

func template(n *yamldoc.Node) string {
	if _, rest, ok := strings.Cut(n.Template, "${"); ok && filepath.IsAbs(n.Template) {
		return "${" + rest
	}
	parts := []string{n.Template}
	for _, item := range n.Items {
		parts = append(parts, template(item))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// encode is written out because encoding/json would sort a map, whose order is that of the columns.
func (w *writer) encode(v Value) {
	switch v.kind {
	case KindMap, KindObject:
		entries := present(v)
		w.sequence("{}", len(entries), func(i int) {
			w.marshal(entries[i].Name)
			w.out.WriteString(": ")
			w.encode(entries[i].Value)
		})
	case KindList:
		w.sequence("[]", len(v.List()), func(i int) { w.encode(v.List()[i]) })
	case KindInputs:
		var paths []string
		for _, input := range v.Inputs() {
			for _, path := range input.Paths {
				paths = append(paths, w.namer.Raw(path))
			}
		}
		w.marshal(paths)
	case KindFile:
		w.marshal(w.spell(v))
	default:
		w.marshal(v.data)
	}
}

func (w *writer) sequence(brackets string, n int, item func(int)) {
	w.out.WriteByte(brackets[0])
	for i := range n {
		if i > 0 {
			w.out.WriteString(", ")
		}
		item(i)
	}
	w.out.WriteByte(brackets[1])
}

func (w *writer) marshal(data any) {
	text, err := json.Marshal(data)
	w.out.Write(text)
	w.err = errors.Join(w.err, err)
}
