package expr

import "math"

// Line is the function x·Slope + Offset.
type Line struct{ Slope, Offset float64 }

// At is the line's value.
func (l Line) At(x float64) float64 { return float64(x*l.Slope) + l.Offset }

// Inverse is where the line has the value y.
func (l Line) Inverse(y float64) float64 { return (y - l.Offset) / l.Slope }

// Linear tells whether e rises or falls steadily with the node variable, and how.
func (e *Expr) Linear(variable *Expr) (Line, bool) {
	l, ok := e.line(variable)
	return l, ok && math.Abs(l.Slope) > 0
}

func (e *Expr) line(variable *Expr) (Line, bool) {
	switch {
	case e == variable:
		return Line{Slope: 1}, true
	case e.op < Add || e.op > Div:
		return Line{Offset: e.value}, e.op == Const
	}
	a, okA := e.a.line(variable)
	b, okB := e.b.line(variable)
	if e.op == Mul && a.Slope == 0 {
		a, b = b, a
	}
	if e.op == Mul || e.op == Div {
		okB, b.Slope = okB && b.Slope == 0, b.Offset
	}
	return Line{ApplyBinary(e.op, a.Slope, b.Slope), ApplyBinary(e.op, a.Offset, b.Offset)}, okA && okB
}

// Periodic tells whether e is outer(inner(variable) % period), as a phase is.
func (e *Expr) Periodic(variable *Expr) (inner Line, period float64, outer Line, ok bool) {
	node := e
	for node.op >= Add && node.op <= Div {
		if node.a.op == Const {
			node = node.b
		} else {
			node = node.a
		}
	}
	if node.op != Mod || node.b.op != Const {
		return inner, 0, outer, false
	}
	inner, okInner := node.a.Linear(variable)
	outer, okOuter := e.Linear(node)
	return inner, node.b.value, outer, okInner && okOuter && node.b.value > 0
}
