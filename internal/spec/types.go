package spec

import "regexp"

// Kind tells types apart.
type Kind string

// The kinds of value. A value of an Either type has the kind of the alternative that it matched.
const (
	KindBool     Kind = "bool"
	KindInt      Kind = "int"
	KindFloat    Kind = "float"
	KindText     Kind = "text"
	KindChoice   Kind = "choice"
	KindFile     Kind = "file"
	KindInputs   Kind = "inputs"
	KindDataFile Kind = "data_file"
	KindPair     Kind = "pair"
	KindList     Kind = "list"
	KindMap      Kind = "map"
	KindObject   Kind = "object"
	kindEither   Kind = "either"
)

// Type says what a field may hold. Its methods return a narrowed copy.
type Type struct {
	kind            Kind
	min, above, max *float64
	unit            string
	choices         []string
	pattern         *regexp.Regexp
	patternHelp     string
	anyOrder        bool
	companion       func(path string) string
	elem            *Type
	fields          []Field
	alternatives    []Type
}

// Bool is true or false.
func Bool() Type { return Type{kind: KindBool} }

// Int is a whole number.
func Int() Type { return Type{kind: KindInt} }

// Float is a finite number.
func Float() Type { return Type{kind: KindFloat} }

// Text is any text that is not empty.
func Text() Type { return Type{kind: KindText} }

// Choice is one of the names.
func Choice(names ...string) Type { return Type{kind: KindChoice, choices: names} }

// File is a calibration file. It must exist when the pipeline is loaded, its content enters the recipe,
// and the output folder keeps a copy.
func File() Type { return Type{kind: KindFile} }

// FileWith is a File that may name a second one, which is then treated alike. companion gives its path, or "".
func FileWith(companion func(path string) string) Type {
	return Type{kind: KindFile, companion: companion}
}

// Inputs is raw data: a path, a pattern or a list of them, grouped as the load stage above groups jobs.
func Inputs() Type { return Type{kind: KindInputs} }

// DataFile is a file that belongs to a job, named relative to the job's folder.
func DataFile() Type { return Type{kind: KindDataFile} }

// Pair is [lo, hi], two finite numbers with lo below hi.
func Pair() Type { return Type{kind: KindPair} }

// List is a list of elem. A lone scalar, map or pair stands for a list of one.
func List(elem Type) Type { return Type{kind: KindList, elem: &elem} }

// Map leads from names that the user chooses to elem.
func Map(elem Type) Type { return Type{kind: KindMap, elem: &elem} }

// Object has fields of its own.
func Object(fields ...Field) Type { return Type{kind: KindObject, fields: fields} }

// Either is the first of the alternatives that fits; put numbers before text. Value.Is tells which.
func Either(alternatives ...Type) Type { return Type{kind: kindEither, alternatives: alternatives} }

// Min sets the least value of a number or of a pair's ends, or the least length of a list or map.
func (t Type) Min(least float64) Type { t.min = &least; return t }

// Max sets the greatest value of a number or of a pair's ends, or the greatest length of a list or map.
func (t Type) Max(greatest float64) Type { t.max = &greatest; return t }

// Between sets Min and Max.
func (t Type) Between(least, greatest float64) Type { return t.Min(least).Max(greatest) }

// Above sets a bound that a number must exceed.
func (t Type) Above(bound float64) Type { t.above = &bound; return t }

// Unit names the unit of a number or pair.
func (t Type) Unit(unit string) Type { t.unit = unit; return t }

// AnyOrder lets a pair's lo be at or above its hi, as for a sector across ±180°.
func (t Type) AnyOrder() Type { t.anyOrder = true; return t }

// Matching restricts text to a regular expression; help completes the sentence "it must be ...".
func (t Type) Matching(pattern, help string) Type {
	t.pattern, t.patternHelp = regexp.MustCompile(pattern), help
	return t
}
