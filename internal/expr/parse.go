package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"jobrunner/internal/yamldoc"
)

const (
	maxNesting = 100
	maxPower   = 16
)

type operator struct {
	binding int
	build   func(a, b *Expr) *Expr
}

// How tightly operators bind, as in Python.
const (
	bindsOr = iota + 1
	bindsAnd
	bindsNot
	bindsComparison
	bindsSum
	bindsProduct
	bindsSign
)

func binary(op Op) func(a, b *Expr) *Expr { return func(a, b *Expr) *Expr { return a.Binary(op, b) } }
func not(e *Expr) *Expr                   { return e.With(Equal, 0) }

var operators = map[string]operator{
	"or":  {bindsOr, func(a, b *Expr) *Expr { return not(not(a).Binary(Mul, not(b))) }},
	"and": {bindsAnd, func(a, b *Expr) *Expr { return not(not(a).Binary(Add, not(b))) }},
	"<":   {bindsComparison, binary(Less)},
	"<=":  {bindsComparison, binary(AtMost)},
	">":   {bindsComparison, func(a, b *Expr) *Expr { return b.Binary(Less, a) }},
	">=":  {bindsComparison, func(a, b *Expr) *Expr { return b.Binary(AtMost, a) }},
	"==":  {bindsComparison, binary(Equal)},
	"!=":  {bindsComparison, func(a, b *Expr) *Expr { return not(a.Binary(Equal, b)) }},
	"+":   {bindsSum, binary(Add)},
	"-":   {bindsSum, binary(Sub)},
	"*":   {bindsProduct, binary(Mul)},
	"/":   {bindsProduct, binary(Div)},
	"//":  {bindsProduct, func(a, b *Expr) *Expr { return a.Binary(Div, b).Unary(Floor) }},
	"%":   {bindsProduct, binary(Mod)},
}

var functions = map[string]Op{"abs": Abs, "sqrt": Root, "floor": Floor, "min": Min, "max": Max}

// Parse reads arithmetic such as "(time - 339469000) % 0.0336". A name in backquotes may hold any character.
func Parse(text string, column func(name string) (*Expr, error)) (*Expr, error) {
	p := &parser{column: column}
	p.Init(strings.NewReader(text))
	p.Mode = scanner.ScanIdents | scanner.ScanFloats | scanner.ScanRawStrings
	p.Error = func(_ *scanner.Scanner, message string) { p.fail("%s", message) }
	p.advance()
	e := p.expression(bindsOr)
	if p.kind != scanner.EOF {
		p.unexpected("an operator (+ - * / // % ** < <= > >= == != and or)")
	}
	if p.err == nil && e.size > maxSize {
		return nil, errTooLong
	}
	return e, p.err
}

// Names lists the columns that a text reads. It finds the mistakes that do not depend on what columns there are.
func Names(text string) (names []string, err error) {
	_, err = Parse(text, func(name string) (*Expr, error) {
		names = append(names, name)
		return RecordNumber(), nil
	})
	return names, err
}

// parser sees only the end of the text once it has failed.
type parser struct {
	scanner.Scanner
	column  func(string) (*Expr, error)
	kind    rune
	token   string
	nesting int
	err     error
}

func (p *parser) advance() {
	p.kind, p.token = p.Scan(), p.TokenText()
	if pair := p.token + string(p.Peek()); pair == "**" || p.kind > 0 && operators[pair].build != nil {
		p.token = pair
		p.Next()
	}
	if p.err != nil {
		p.stop(nil)
	}
}

func (p *parser) stop(err error) *Expr {
	if p.kind, p.token = scanner.EOF, ""; p.err == nil {
		p.err = err
	}
	return Constant(0)
}

func (p *parser) fail(format string, args ...any) *Expr { return p.stop(fmt.Errorf(format, args...)) }

func (p *parser) unexpected(wanted string) *Expr {
	if p.kind == scanner.EOF {
		return p.fail("it ends where %s should follow", wanted)
	}
	return p.fail("it has %q where %s should be", p.token, wanted)
}

func (p *parser) take(token string) bool {
	found := p.token == token
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.unexpected(strconv.Quote(token))
	}
}

// expression reads as far as operators bind at least this tightly.
func (p *parser) expression(binding int) *Expr {
	if p.nesting++; p.nesting > maxNesting {
		return p.stop(errors.New("it is nested too deeply"))
	}
	defer func() { p.nesting-- }()
	e := p.signed()
	for compared := false; ; {
		o := operators[p.token]
		if o.binding < binding {
			return e
		}
		if compared && o.binding == bindsComparison {
			return p.fail("comparisons cannot be chained; write a < b and b < c")
		}
		p.advance()
		e, compared = o.build(e, p.expression(o.binding+1)), o.binding == bindsComparison
	}
}

func (p *parser) signed() *Expr {
	switch {
	case p.take("not"):
		return not(p.expression(bindsNot))
	case p.take("-"):
		return p.expression(bindsSign).With(Mul, -1)
	case p.take("+"):
		return p.expression(bindsSign)
	}
	e := p.operand()
	if p.take("**") {
		return p.power(e, p.expression(bindsSign))
	}
	return e
}

func (p *parser) power(base, exponent *Expr) *Expr {
	n := math.Abs(exponent.value)
	if exponent.op != Const || n != math.Floor(n) || n < 1 || n > maxPower {
		return p.fail("a power must be a whole number from 1 to %d, or its negative; for a half use sqrt", maxPower)
	}
	product := base
	for range int(n) - 1 {
		product = product.Binary(Mul, base)
	}
	if exponent.value < 0 {
		return Constant(1).Binary(Div, product)
	}
	return product
}

func (p *parser) operand() *Expr {
	kind, token := p.kind, p.token
	switch {
	case p.take("("):
		defer p.expect(")")
		return p.expression(bindsOr)
	case kind == scanner.Int || kind == scanner.Float:
		value, err := strconv.ParseFloat(token, 64)
		if p.advance(); err != nil {
			return p.fail("%s is not a decimal number that float64 can hold", token)
		}
		return Constant(value)
	case kind != scanner.Ident && kind != scanner.RawString:
		return p.unexpected("a number, a column or a bracket")
	}
	if p.advance(); p.take("(") {
		return p.call(token)
	}
	e, err := p.column(strings.Trim(token, "`"))
	if err != nil {
		return p.stop(err)
	}
	return e
}

func (p *parser) call(name string) *Expr {
	op, ok := functions[name]
	if !ok {
		return p.fail("there is no function %q; %s", name, yamldoc.Suggest(name, slices.Sorted(maps.Keys(functions))))
	}
	defer p.expect(")")
	first := p.expression(bindsOr)
	if op < Add {
		return first.Unary(op)
	}
	p.expect(",")
	return first.Binary(op, p.expression(bindsOr))
}
