// Package events describes what has still to be applied to stored events: columns to derive and conditions to meet.
// It also keeps track of the time and the proton charge that the conditions leave.
package events

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"jobrunner/internal/eventfile"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/expr"
	"jobrunner/internal/yamldoc"
)

// Field is a column as users see it.
type Field struct {
	Name, Unit string
	Value      *expr.Expr
}

// Stream is the events on one edge of a pipeline. A stage amends a Clone.
type Stream struct {
	File *eventfile.File // nil if the events are pixels, hits or rows of a table
	// Frames describes those in which pixels or hits were found.
	Frames Frames

	offers []offer
	spares []offer // are found by name, but not listed or written
	cuts   []cut
	timing func() (*timing, error)
	takers *int // shared by all clones
}

// Frames is where events come from that have a frame, a y and an x.
type Frames struct {
	Width, Height int
	Centre        float64 // how far an event's middle lies beyond its x and y
	Renumbered    bool    // a frame's number is not that of one loaded frame
}

// offer is a field whose value may take reading more of the file, and is therefore made only when it is used.
type offer struct {
	name, unit string
	value      func() (*expr.Expr, error)
}

// cut keeps the events whose value lies in the set or, without a set, is neither 0 nor missing.
type cut struct {
	value  *expr.Expr
	set    expr.Intervals
	name   string // of the field, if it has one
	reason string
}

func (c cut) test() *expr.Expr {
	if c.set == nil {
		return c.value
	}
	return c.value.Within(c.set)
}

// Of describes a file's events. Blocks hold its columns in their order, and then the PulseNumbers.
// If names are given, only those columns are offered.
func Of(file *eventfile.File, names []string) (*Stream, error) {
	s, values := &Stream{File: file, takers: new(int)}, make([]*expr.Expr, len(file.Columns))
	var clock *expr.Expr
	for i, c := range file.Columns {
		if values[i] = scaled(c); c.Name == file.Time {
			clock = values[i]
		}
	}
	s.timing = sync.OnceValues(func() (*timing, error) { return newTiming(file, clock) })
	offerOf := func(i int) offer {
		if c := file.Columns[i]; c.PerPulse {
			return offer{c.Name, c.Unit, s.clock}
		}
		return Field{file.Columns[i].Name, file.Columns[i].Unit, values[i]}.offer()
	}
	for _, name := range names {
		i, err := file.Column(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(s.Names(), file.Columns[i].Name) {
			s.offers = append(s.offers, offerOf(i))
		}
	}
	for i := 0; i < len(values) && len(names) == 0; i++ {
		s.offers = append(s.offers, offerOf(i))
	}
	return s, nil
}

func scaled(c event.Column) *expr.Expr {
	value := expr.Column(c.Stored, c.Type)
	if c.HasNull {
		null := float64(c.Null)
		if c.Type.IsUnsigned() {
			null = float64(uint64(c.Null))
		}
		value = value.With(expr.Unless, null)
	}
	return value.With(expr.Mul, c.Scale).With(expr.Div, c.Divisor).With(expr.Sub, 0-c.Zero)
}

func (f Field) offer() offer {
	return offer{f.Name, f.Unit, func() (*expr.Expr, error) { return f.Value, nil }}
}

// Bare describes events that come from no file of events.
func Bare(fields ...Field) *Stream {
	s := &Stream{takers: new(int), timing: func() (*timing, error) {
		return &timing{unit: event.Ratio{Scale: 1, Divisor: 1}, declared: math.NaN()}, nil
	}}
	for _, f := range fields {
		s.offers = append(s.offers, f.offer())
	}
	return s
}

// Clone is a copy that can be amended.
func (s *Stream) Clone() *Stream {
	c := *s
	c.offers, c.cuts = slices.Clone(s.offers), slices.Clone(s.cuts)
	return &c
}

// Take notes a step that uses or rejects the events. Once all steps are planned, alone reports whether no other does.
func (s *Stream) Take() (alone func() bool) {
	*s.takers++
	return func() bool { return *s.takers == 1 }
}

// Names lists the fields.
func (s *Stream) Names() []string {
	names := make([]string, len(s.offers))
	for i, o := range s.offers {
		names[i] = o.name
	}
	return names
}

// Field finds a field by its name or, failing that, by its name in another letter case.
func (s *Stream) Field(name string) (Field, error) {
	names := s.Names()
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if i >= 0 {
		return s.offers[i].field()
	}
	if i = slices.IndexFunc(s.spares, func(o offer) bool { return strings.EqualFold(o.name, name) }); i >= 0 {
		return s.spares[i].field()
	}
	return Field{}, s.lacks(name)
}

func (o offer) field() (Field, error) {
	value, err := o.value()
	return Field{o.name, o.unit, value}, err
}

// Spare gives the events a field that is made only if a stage names it, and is never written. Any other of its name hides it.
func (s *Stream) Spare(name, unit string, value func() *expr.Expr) {
	s.spares = append(slices.Clip(s.spares), offer{name, unit, func() (*expr.Expr, error) { return value(), nil }})
}

func (s *Stream) lacks(name string) error {
	if s.File != nil && slices.ContainsFunc(s.File.Omitted, func(o event.Omission) bool { return strings.EqualFold(o.Name, name) }) {
		_, err := s.File.Column(name)
		return err
	}
	names := s.Names()
	for _, o := range s.spares {
		names = append(names, o.name)
	}
	return fmt.Errorf("there is no column %q; %s", name, yamldoc.Suggest(name, names))
}

// Add gives the events another field.
func (s *Stream) Add(f Field) error {
	if slices.Contains(s.Names(), f.Name) {
		return fmt.Errorf("the events have a column %q already", f.Name)
	}
	s.offers = append(s.offers, f.offer())
	return nil
}

// Require rejects the events for which test is 0 or missing.
func (s *Stream) Require(test *expr.Expr, reason string) {
	s.cuts = append(s.cuts, cut{value: test, reason: reason})
}

// Restrict rejects the events whose field is not in one of the half-open ranges.
func (s *Stream) Restrict(f Field, ranges [][2]float64, reason string) {
	s.cuts = append(s.cuts, cut{f.Value, expr.Union(ranges), f.Name, reason})
}

// Program starts with the code that rejects events.
func (s *Stream) Program() *expr.Program {
	p := &expr.Program{}
	for _, c := range s.cuts {
		p.Require(c.test(), c.reason)
	}
	return p
}
