package roll_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"jobrunner/internal/roll"
)

func TestARollAgreesWithAMap(t *testing.T) {
	names := rapid.StringMatching(`[a-c]{0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		var r roll.Roll
		model := map[string]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				name := names.Draw(t, "name")
				r.Add(name)
				model[name] = true
			},
			"remove": func(t *rapid.T) {
				name := names.Draw(t, "name")
				r.Remove(name)
				delete(model, name)
			},
			"join": func(t *rapid.T) {
				more := rapid.MapOf(names, rapid.Just(true)).Draw(t, "more")
				r.Join(roll.Of(maps.Keys(more)))
				maps.Copy(model, more)
			},
			"": func(t *rapid.T) {
				if name := names.Draw(t, "name"); r.Has(name) != model[name] || r.Len() != len(model) {
					t.Fatalf("the roll of %v has %d names, and %q: %v", model, r.Len(), name, r.Has(name))
				}
			},
		})
	})
}
