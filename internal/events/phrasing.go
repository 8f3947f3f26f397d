package events

import (
	"jobrunner/internal/expr"
)

// flight is the stored column that counts from an event's pulse.
type flight struct {
	column  int
	seconds float64 // in one of its units
}

func (t *timing) decides(value *expr.Expr) bool {
	return value.Follows(t.clock, t.pulse) && !value.Follows()
}

// atPulse reads an event's own time, which is its pulse's and all or part of its flight, as that of its pulse.
// A phase stays as it is, since it may turn many times between two pulses.
func (t *timing) atPulse(value *expr.Expr) *expr.Expr {
	if t.flight == nil {
		return value
	}
	return value.Rewrite(func(node *expr.Expr) *expr.Expr {
		if node.Op() == expr.Mod || !node.Mentions(t.clock) {
			return node
		}
		zero, variable := expr.Constant(0), expr.RecordNumber()
		start := t.substitute(node, t.clock, zero)
		byPulse, rises := start.Linear(t.clock)
		byFlight, flies := t.substitute(node, zero, variable).Linear(variable)
		if part := byFlight.Slope / byPulse.Slope / t.flight.seconds; rises && flies && part > 0 && part < 1+1e-9 {
			return start
		}
		return nil
	})
}

func (t *timing) substitute(value, clock, flight *expr.Expr) *expr.Expr {
	return value.Rewrite(func(node *expr.Expr) *expr.Expr {
		if column, stored := node.Stored(); stored && column == t.flight.column {
			return flight
		} else if node == t.clock {
			return clock
		}
		return nil
	})
}

// isMixed reports whether a value depends on the time, but not on that alone.
func (t *timing) isMixed(value *expr.Expr) bool {
	return value.Mentions(t.clock, t.pulse) && !t.decides(value)
}

// cutsOfTime finds what the cuts ask of the time, and names the fields that mix it with others beyond telling apart.
func (t *timing) cutsOfTime(all []cut) (cuts []cut, mixed []string) {
	for _, whole := range all {
		whole.value = t.atPulse(whole.value)
		parts := []cut{whole}
		if t.isMixed(whole.value) {
			parts = whole.parts()
		}
		isMixed := false
		for _, part := range parts {
			if isMixed = isMixed || t.isMixed(part.value); t.decides(part.value) {
				cuts = append(cuts, part)
			}
		}
		if isMixed {
			mixed = append(mixed, whole.name)
		}
	}
	return cuts, mixed
}

// parts is cuts that together do the same.
func (c cut) parts() (parts []cut) {
	conditions, test := c.value.Conditions(), c.test()
	if conditions == nil || test.At(c.value, 0) != 0 || test.At(c.value, 1) == 0 {
		return []cut{c}
	}
	for _, condition := range conditions {
		parts = append(parts, cut{value: condition})
	}
	return parts
}
