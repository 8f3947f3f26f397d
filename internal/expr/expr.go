// Package expr holds arithmetic on the columns of events: as text, as trees, and as the byte code that kernels run.
// Every value is a float64, and NaN stands for a missing one.
package expr

import (
	"math"
	"slices"
	"sort"

	"jobrunner/internal/dtype"
)

// Op is an operation. Device code depends on these numbers.
type Op int32

// The operations: those with no operand, with one, with two, and those that only byte code has.
const (
	Const  Op = iota
	Load      // a stored column, less Value
	Number    // of the record in its job

	Abs
	Root
	Floor
	Lookup // the table's entry at the operand less Value, or NaN
	Rank   // how many entries of the sorted table are at most the operand

	Add
	Sub
	Mul
	Div
	Mod // has the divisor's sign
	Min
	Max
	Less
	AtMost
	Equal
	Unless // the first operand, or NaN if it equals the second

	Require // takes a value, and rejects the event if it is 0 or NaN
	Bin     // takes a value, and narrows the event's bin down along one axis or rejects it
)

// Expr is a node of a tree. It never changes, so trees may share it.
type Expr struct {
	op     Op
	a, b   *Expr
	value  float64
	table  []float64
	entry  func(int64) float64 // stands in for a table, of count entries
	count  int64
	column int
	stored dtype.Type
	size   int // in nodes, a shared one counting each time; it stops just above maxSize
}

// Constant is a number.
func Constant(value float64) *Expr { return &Expr{op: Const, value: value, size: 1} }

// Column is the value in a block's column.
func Column(index int, stored dtype.Type) *Expr {
	return &Expr{op: Load, column: index, stored: stored, size: 1}
}

// RecordNumber counts a job's records from 0.
func RecordNumber() *Expr { return &Expr{op: Number, size: 1} }

// Unary applies Abs, Root or Floor.
func (e *Expr) Unary(op Op) *Expr { return fold(&Expr{op: op, a: e}) }

// Binary applies an operation from Add to Unless.
func (e *Expr) Binary(op Op, other *Expr) *Expr { return fold(&Expr{op: op, a: e, b: other}) }

// With is Binary with a number.
func (e *Expr) With(op Op, value float64) *Expr { return e.Binary(op, Constant(value)) }

// Lookup takes e as an index into a table whose entries are numbered from first.
func (e *Expr) Lookup(table []float64, first float64) *Expr {
	return fold(&Expr{op: Lookup, a: e, table: table, value: first})
}

// Computed is Lookup from 0 in a table whose entries are made only if they are needed.
func (e *Expr) Computed(count int64, entry func(int64) float64) *Expr {
	return fold(&Expr{op: Lookup, a: e, entry: entry, count: count})
}

// Step is values[i] where e is at or after starts[i] and before the next start, and NaN before the first.
func (e *Expr) Step(starts, values []float64) *Expr { return e.Rank(starts).Lookup(values, 1) }

// Rank is how many of the sorted values are at most e.
func (e *Expr) Rank(sorted []float64) *Expr { return fold(&Expr{op: Rank, a: e, table: sorted}) }

// Within is 1 where e lies in the set, and otherwise 0.
func (e *Expr) Within(set Intervals) *Expr { return e.Rank(set).With(Mod, 2) }

// fold finishes a node, or gives a simpler one with the same value.
func fold(e *Expr) *Expr {
	byNumber := e.b != nil && e.b.op == Const
	switch {
	case e.a.op == Const && (e.b == nil || byNumber):
		return Constant(e.Eval(nil))
	case byNumber && (e.op == Mul || e.op == Div) && e.b.value == 1, byNumber && e.op == Sub && e.b.value == 0:
		return e.a
	}
	if e.size = 1 + e.a.size; e.b != nil {
		e.size += e.b.size
	}
	e.size = min(e.size, maxSize+1)
	return e
}

// Stored tells which column e is, if it is just that.
func (e *Expr) Stored() (column int, ok bool) { return e.column, e.op == Load }

// Eval gives the value for which known gives some nodes. Columns and record numbers that it does not give are NaN.
func (e *Expr) Eval(known func(*Expr) (float64, bool)) float64 {
	if known != nil {
		if value, ok := known(e); ok {
			return value
		}
	}
	switch {
	case e.op == Const:
		return e.value
	case e.a == nil:
		return math.NaN()
	case e.entry != nil:
		return e.entry(int64(e.a.Eval(known)))
	case e.b == nil:
		return ApplyUnary(e.op, e.a.Eval(known), e.table, e.value)
	}
	return ApplyBinary(e.op, e.a.Eval(known), e.b.Eval(known))
}

// At is the value of e where the node variable has the given value.
func (e *Expr) At(variable *Expr, value float64) float64 {
	return e.Eval(func(node *Expr) (float64, bool) { return value, node == variable })
}

// Follows reports whether the values of the given nodes alone decide that of e.
func (e *Expr) Follows(variables ...*Expr) bool {
	if slices.Contains(variables, e) {
		return true
	}
	if e.a == nil {
		return e.op == Const
	}
	return e.a.Follows(variables...) && (e.b == nil || e.b.Follows(variables...))
}

// ApplyUnary defines the operations from Abs to Rank.
func ApplyUnary(op Op, x float64, table []float64, first float64) float64 {
	switch op {
	case Abs:
		return math.Abs(x)
	case Root:
		return math.Sqrt(x)
	case Floor:
		return math.Floor(x)
	case Lookup:
		if i := x - first; i >= 0 && i < float64(len(table)) {
			return table[int(i)]
		}
		return math.NaN()
	}
	if math.IsNaN(x) {
		return x
	}
	return float64(RankOf(table, x))
}

// RankOf is how many of the sorted values are at most x.
func RankOf(sorted []float64, x float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
}

// ApplyBinary defines the operations from Add to Unless.
func ApplyBinary(op Op, a, b float64) float64 {
	switch {
	case op == Add:
		return a + b
	case op == Sub:
		return a - b
	case op == Mul:
		return float64(a * b)
	case op == Div:
		return a / b
	case op == Mod:
		return remainder(a, b)
	case math.IsNaN(a) || math.IsNaN(b) || op == Unless && a == b:
		return math.NaN()
	case op == Min && b < a, op == Max && b > a:
		return b
	case op == Min || op == Max || op == Unless:
		return a
	case op == Less && a < b, op == AtMost && a <= b, op == Equal && a == b:
		return 1
	}
	return 0
}

// remainder is exact while the quotient is below 2⁵³. Rounding can only make the quotient one too large.
func remainder(a, b float64) float64 {
	rest := math.FMA(-math.Floor(a/b), b, a)
	if rest*b < 0 {
		return rest + b
	}
	return rest
}
