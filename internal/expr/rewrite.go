package expr

import "slices"

// Mentions reports whether one of the given nodes is a part of e.
func (e *Expr) Mentions(variables ...*Expr) bool {
	return e != nil && (slices.Contains(variables, e) || e.a.Mentions(variables...) || e.b.Mentions(variables...))
}

// Rewrite replaces the outermost nodes for which change gives another, or the same. Parts that stay keep their identity.
func (e *Expr) Rewrite(change func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if changed := change(e); changed != nil {
		return changed
	}
	node := *e
	if node.a, node.b = e.a.Rewrite(change), e.b.Rewrite(change); node.a == e.a && node.b == e.b {
		return e
	}
	return fold(&node)
}

// Op is the operation that is done last.
func (e *Expr) Op() Op { return e.op }

// Conditions takes `a and b`, or a product of comparisons, apart: e is 1 where none of them is 0 or missing.
// Anything else gives nil.
func (e *Expr) Conditions() (all []*Expr) {
	var a, b *Expr
	if sum := e.negated(); sum != nil && sum.op == Add {
		a, b = sum.a.negated(), sum.b.negated()
	} else if e.op == Mul && e.a.isTruth() && e.b.isTruth() {
		a, b = e.a, e.b
	}
	if a == nil || b == nil {
		return nil
	}
	for _, part := range []*Expr{a, b} {
		if inner := part.Conditions(); inner != nil {
			all = append(all, inner...)
		} else {
			all = append(all, part)
		}
	}
	return all
}

// negated is x, if e is `not x`.
func (e *Expr) negated() *Expr {
	if e.op == Equal && e.b.op == Const && e.b.value == 0 {
		return e.a
	}
	return nil
}

func (e *Expr) isTruth() bool {
	return e.op == Less || e.op == AtMost || e.op == Equal || e.op == Mul && e.a.isTruth() && e.b.isTruth()
}
