package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"jobrunner/internal/yamldoc"
)

// Registry is a set of stages. The zero value is empty, and a copy is independent of its original.
type Registry struct{ specs map[string]*Spec }

// Register adds stages, or none of them if one is malformed or its name is taken.
func (r *Registry) Register(specs ...Spec) error {
	grown := map[string]*Spec{}
	maps.Copy(grown, r.specs)
	for _, s := range specs {
		if grown[s.Name] != nil {
			return fmt.Errorf("stage %q is registered twice", s.Name)
		}
		if err := s.check(); err != nil {
			return fmt.Errorf("stage %q: %w", s.Name, err)
		}
		grown[s.Name] = &s
	}
	r.specs = grown
	return nil
}

// Lookup returns the stage of that name, or nil.
func (r Registry) Lookup(name string) *Spec { return r.specs[name] }

// Names lists the stages in alphabetical order.
func (r Registry) Names() []string { return slices.Sorted(maps.Keys(r.specs)) }

func (s *Spec) check() error {
	if s.Name == "" || s.New == nil {
		return errors.New("a spec needs Name and New")
	}
	return Object(append(slices.Clone(Links), s.Fields...)...).check()
}

// check finds repeated field names and defaults that do not fit their type.
func (t Type) check() error {
	var errs []error
	seen := map[string]bool{}
	for _, f := range t.fields {
		if seen[f.name] {
			errs = append(errs, fmt.Errorf("the field name %q is taken", f.name))
		}
		seen[f.name] = true
		if f.fallback != nil {
			var d Decoder
			d.value(f.typ, f.defaultNode(yamldoc.Pos{}), "the default of "+f.name)
			errs = append(errs, d.Problems.Err())
		}
		errs = append(errs, f.typ.check())
	}
	for _, alternative := range t.alternatives {
		errs = append(errs, alternative.check())
	}
	if t.elem != nil {
		errs = append(errs, t.elem.check())
	}
	return errors.Join(errs...)
}
