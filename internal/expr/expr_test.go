package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

// parseWith reads a formula in which each name stands for a column.
func parseWith(text string, columns map[string]float64) (*Expr, func(*Expr) (float64, bool), error) {
	values := map[*Expr]float64{}
	e, err := Parse(text, func(name string) (*Expr, error) {
		value, ok := columns[name]
		if !ok {
			return nil, fmt.Errorf("no column %q", name)
		}
		node := RecordNumber()
		values[node] = value
		return node, nil
	})
	return e, func(node *Expr) (float64, bool) { value, ok := values[node]; return value, ok }, err
}

var columns = map[string]float64{"a": 7, "b": -2, "gap": math.NaN(), "i0.mean": 0.5, "type": 3, "é": 1}

// The answers are Python's.
var formulas = map[string]float64{
	"1 + a * b": -13, "(1 + a) * b": -16, "a - 1 - 2": 4, "a / b / 2": -1.75, "a // b": -4, "a % b": -1, "-a % 3": 2, "a % 2.5": 2,
	"-b ** 2": -4, "b ** -2": 0.25, "2 ** 3 ** 2": 512, "a*-b": 14, "+a": 7, "1e3 + .5": 1000.5, "0.3 % 0.1": 0.09999999999999998,
	"a > b": 1, "a >= 7": 1, "a <= b": 0, "a<7": 0, "a == 7": 1, "a != 7": 0, "a > 1 and b > 1": 0, "a > 1 or b > 1 and 0": 1, "not a < 1": 1,
	"abs(b) + sqrt(a + 2) + floor(b / 3)": 4, "min(a, b) * max(a, 9)": -18, "`i0.mean` * type * é": 1.5, "a\n+ 1": 8, "010 + a": 17,
	"gap + 1": math.NaN(), "min(1, gap)": math.NaN(), "gap < 1": math.NaN(), "a % 0": math.NaN(), "a / 0": math.Inf(1),
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func TestFormulasMeanWhatTheyDoInPython(t *testing.T) {
	for text, want := range formulas {
		if e, known, err := parseWith(text, columns); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := e.Eval(known); !same(got, want) {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}

var mistakes = map[string]string{
	"": "it ends where", "a +": "it ends where", "(a": `")" should follow`, "a b": `it has "b"`, "a ^ 2": `it has "^"`, "a = 1": `it has "="`,
	"sqr(a)": `did you mean "sqrt"`, "min(a)": `"," should be`, "1 < a < 9": "cannot be chained", "a ** 0.5": "use sqrt", "a ** b": "whole number",
	"1e999": "float64", "1,5": `it has ","`, "`a": "not terminated", "c": `no column "c"`, "a\x00": "NUL",
	strings.Repeat("(", 200) + "a": "nested too deeply", "(((a ** 16) ** 16) ** 16) ** 16": "more than 4096 operations",
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range mistakes {
		if _, _, err := parseWith(text, columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives the error %v, want one with %q", text, err, want)
		}
	}
}

// run interprets code that only computes.
func run(p *Program, stored map[int]float64) (value float64, deepest int) {
	var stack []float64
	for _, in := range p.Code {
		top := len(stack) - 1
		switch {
		case in.Op == Const:
			stack = append(stack, in.Value)
		case in.Op == Load:
			stack = append(stack, stored[p.Columns[in.At]])
		case in.Op < Add:
			stack[top] = ApplyUnary(in.Op, stack[top], nil, 0)
		case in.Mode == Immediate:
			stack[top] = ApplyBinary(in.Op, stack[top], in.Value)
		case in.Mode == Reversed:
			stack = append(stack[:top-1], ApplyBinary(in.Op, stack[top], stack[top-1]))
		default:
			stack = append(stack[:top-1], ApplyBinary(in.Op, stack[top-1], stack[top]))
		}
		deepest = max(deepest, len(stack))
	}
	return stack[0], deepest
}

func FuzzFormula(f *testing.F) {
	for text := range formulas {
		f.Add(text, 0.1)
		f.Add("a - (b / (1 - ("+text+")))", -3.0)
	}
	for text := range mistakes {
		f.Add(text, 0.0)
	}
	f.Fuzz(func(t *testing.T, text string, x float64) {
		defer testenv.Frugal(t, 64<<20)()
		stored := map[int]float64{0: x, 1: 7, 2: -2}
		e, err := Parse(text, func(name string) (*Expr, error) { return Column(int((name + "a")[0])%3, dtype.Float64), nil })
		if err != nil {
			return
		}
		var p Program
		if p.Leave(e); p.Err != nil {
			return
		}
		want := e.Eval(func(node *Expr) (float64, bool) { column, ok := node.Stored(); return stored[column], ok })
		if got, deepest := run(&p, stored); !same(got, want) || deepest > StackDepth {
			t.Errorf("the code gives %v with a stack of %d, and the tree %v", got, deepest, want)
		}
	})
}

func TestRemainderIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		period := rapid.Float64Range(1e-3, 1e3).Draw(t, "period")
		time := math.Nextafter(period*float64(rapid.IntRange(1, 1e12).Draw(t, "turns")), rapid.SampledFrom([]float64{0, 1e300}).Draw(t, "side"))
		if got, want := ApplyBinary(Mod, time, period), math.Mod(time, period); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLogarithmicEdgesHitRoundNumbers(t *testing.T) {
	edges := testenv.Must(LogAxis(1e-3, 1e6, 27))(t).Edges
	for decade := range 10 {
		if want := math.Pow10(decade - 3); edges[3*decade] != want {
			t.Errorf("edge %d is %v, want %v", 3*decade, edges[3*decade], want)
		}
	}
	if _, err := LinearAxis(1e15, 1e15+1, 100); err == nil {
		t.Error("bins narrower than a step of float64 were accepted")
	}
}

func TestIntervalsAreSets(t *testing.T) {
	ranges := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [2]float64 {
		return [2]float64{float64(rapid.IntRange(0, 12).Draw(t, "lo")), float64(rapid.IntRange(0, 12).Draw(t, "hi"))}
	}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		a, b := ranges.Draw(t, "a"), ranges.Draw(t, "b")
		both := Union(a).Intersect(Union(b))
		for x := -0.5; x < 13; x += 0.5 {
			holds := func(r [2]float64) bool { return r[0] <= x && x < r[1] }
			if got := Constant(x).Within(both).Eval(nil) == 1; got != (slices.ContainsFunc(a, holds) && slices.ContainsFunc(b, holds)) {
				t.Fatalf("%v holds %v: %v", both, x, got)
			}
		}
	})
}
