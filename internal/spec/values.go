package spec

import (
	"fmt"
	"path/filepath"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/yamldoc"
)

// Value is a validated value. A getter gives its type's zero if the value is absent or of another kind.
type Value struct {
	kind Kind
	data any
	path string // from the stage, such as "axes.0.bins"
	node *yamldoc.Node
}

// Entry is a name in a map and its value.
type Entry struct {
	Name string
	Value
}

// JobFile is the value of a DataFile field.
type JobFile string

// Path is the file's place for a job.
func (f JobFile) Path(job flow.Input) string {
	if filepath.IsAbs(string(f)) {
		return string(f)
	}
	return filepath.Join(filepath.Dir(job.Paths[0]), string(f))
}

func as[T any](v Value) T {
	data, _ := v.data.(T)
	return data
}

// Is reports whether the value is of the kind.
func (v Value) Is(kind Kind) bool { return v.kind == kind }

// Bool is the value of a Bool.
func (v Value) Bool() bool { return as[bool](v) }

// Int is the value of an Int.
func (v Value) Int() int { return as[int](v) }

// Float is the value of a Float.
func (v Value) Float() float64 { return as[float64](v) }

// Text is the value of a Text or Choice.
func (v Value) Text() string { return as[string](v) }

// File is the value of a File.
func (v Value) File() flow.File { return as[flow.File](v) }

// Inputs are the scans that an Inputs value matched, at least one.
func (v Value) Inputs() []flow.Input { return as[[]flow.Input](v) }

// DataFile is the value of a DataFile.
func (v Value) DataFile() JobFile { return as[JobFile](v) }

// Pair is the value of a Pair.
func (v Value) Pair() [2]float64 { return as[[2]float64](v) }

// List is the items of a List.
func (v Value) List() []Value { return as[[]Value](v) }

// Map is the entries of a Map, in the order in which they were written.
func (v Value) Map() []Entry { return as[[]Entry](v) }

// Object is the fields of an Object.
func (v Value) Object() Values { return Values{v} }

// Node is what the value was read from; for a field that was left out, the map that lacks it.
func (v Value) Node() *yamldoc.Node { return v.node }

// Errorf makes an error that is reported at the value's line and column.
func (v Value) Errorf(format string, args ...any) error {
	p := yamldoc.Problem{Message: fmt.Sprintf(format, args...)}
	if v.path != "" {
		p.Message = v.path + ": " + p.Message
	}
	if v.node != nil {
		p.Pos = v.node.Pos
	}
	return p
}

// Values are the validated fields of a stage or an object, with defaults filled in.
// Asking for a field that the spec does not declare is a bug, and panics.
type Values struct{ object Value }

// Declares reports whether the spec has a field of this name.
func (vs Values) Declares(name string) bool {
	return slices.ContainsFunc(vs.object.Map(), func(e Entry) bool { return e.Name == name })
}

// Get is the value of a field.
func (vs Values) Get(name string) Value {
	if vs.object.data == nil {
		return Value{}
	}
	fields := vs.object.Map()
	i := slices.IndexFunc(fields, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("spec: no field %q is declared", name))
	}
	return fields[i].Value
}

// Has reports whether a field has a value, given or by default.
func (vs Values) Has(name string) bool { return vs.Get(name).data != nil }

// Bool is Get(name).Bool().
func (vs Values) Bool(name string) bool { return vs.Get(name).Bool() }

// Int is Get(name).Int().
func (vs Values) Int(name string) int { return vs.Get(name).Int() }

// Float is Get(name).Float().
func (vs Values) Float(name string) float64 { return vs.Get(name).Float() }

// Text is Get(name).Text().
func (vs Values) Text(name string) string { return vs.Get(name).Text() }

// File is Get(name).File().
func (vs Values) File(name string) flow.File { return vs.Get(name).File() }

// Inputs is Get(name).Inputs().
func (vs Values) Inputs(name string) []flow.Input { return vs.Get(name).Inputs() }

// DataFile is Get(name).DataFile().
func (vs Values) DataFile(name string) JobFile { return vs.Get(name).DataFile() }

// Pair is Get(name).Pair().
func (vs Values) Pair(name string) [2]float64 { return vs.Get(name).Pair() }

// List is Get(name).List().
func (vs Values) List(name string) []Value { return vs.Get(name).List() }

// Map is Get(name).Map().
func (vs Values) Map(name string) []Entry { return vs.Get(name).Map() }

// Object is Get(name).Object().
func (vs Values) Object(name string) Values { return vs.Get(name).Object() }

// Errorf is Get(name).Errorf(). For a field that was left out, the place is that of its stage or object.
func (vs Values) Errorf(name, format string, args ...any) error {
	return vs.Get(name).Errorf(format, args...)
}

// Node is what the values were read from.
func (vs Values) Node() *yamldoc.Node { return vs.object.node }
