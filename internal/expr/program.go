package expr

import (
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
)

// Limits of the machine that runs byte code. Device code depends on the first two.
const (
	StackDepth = 8
	MaxColumns = 16
	MaxReasons = 255
	maxSize    = 4096
)

var errTooLong = fmt.Errorf("it takes more than %d operations with the columns that it is made of; simplify it", maxSize)

// Where a binary operation finds its operands.
const (
	InOrder   = iota // the second is on top of the stack
	Reversed         // the first is on top
	Immediate        // the first is on top, and the second is the instruction's Value
)

// Why Bin rejects an event, counted from the instruction's Mode.
const (
	Missing = iota
	Below
	Above
)

// Instruction is one step of a stack machine.
type Instruction struct {
	Op Op
	// Mode is the stored type for Load, the order of a binary operation's operands, or the number of a reason.
	Mode int32
	// At and Count are a span of the program's tables. For Load, At counts among its columns.
	At, Count int32
	// Value is an operand. For Bin it is the width of bins whose edges are lo + i·width, and otherwise 0.
	Value float64
}

// Program is byte code that is run for each event. The zero value does nothing.
type Program struct {
	Code    []Instruction
	Tables  []float64
	Columns []int    // of the block, in the order in which the code numbers them
	Reasons []string // numbered from 1
	// Err is the first reason why the machine could not run it.
	Err error

	left   int // values on the stack
	placed map[span]int32
}

type span struct {
	first *float64
	count int
}

// Leave appends code that leaves e on the stack.
func (p *Program) Leave(e *Expr) {
	switch {
	case e.size > maxSize:
		p.fail(errTooLong)
	case p.left+e.depth() > StackDepth:
		p.fail(errors.New("its brackets branch too deeply; simplify it"))
	default:
		p.emit(e)
	}
	p.left++
}

// Require appends code that rejects the events for which test is 0 or missing.
func (p *Program) Require(test *Expr, reason string) {
	p.take(test, Instruction{Op: Require}, reason)
}

// Bin appends an axis, along which bins run faster than along those before it.
func (p *Program) Bin(value *Expr, axis *Axis, name string) {
	p.take(value, Instruction{Op: Bin, At: p.place(axis.table), Count: int32(len(axis.Edges)), Value: axis.width},
		name+" has no value", name+" is below the range", name+" is above the range")
}

func (p *Program) take(e *Expr, taker Instruction, reasons ...string) {
	p.Leave(e)
	taker.Mode = int32(len(p.Reasons) + 1)
	p.Code, p.Reasons, p.left = append(p.Code, taker), append(p.Reasons, reasons...), p.left-1
	if len(p.Reasons) > MaxReasons {
		p.fail(fmt.Errorf("the filters above it have more than %d conditions", MaxReasons))
	}
}

func (p *Program) fail(err error) {
	if p.Err == nil {
		p.Err = err
	}
}

// depth is the stack that e needs if the deeper operand always goes first.
func (e *Expr) depth() int {
	switch {
	case e.a == nil:
		return 1
	case e.b == nil || e.b.op == Const:
		return e.a.depth()
	}
	a, b := e.a.depth(), e.b.depth()
	return max(a, b, min(a, b)+1)
}

func (p *Program) emit(e *Expr) {
	in := Instruction{Op: e.op, Value: e.value}
	switch {
	case e.op == Load:
		in.Mode, in.At = int32(e.stored), p.column(e.column)
	case e.a == nil:
	case e.b == nil:
		p.emit(e.a)
		table := e.table
		for i := range e.count {
			table = append(table, e.entry(i))
		}
		in.At, in.Count = p.place(table), int32(len(table))
	case e.b.op == Const && e.op == Sub && (e.a.stored == dtype.Int64 || e.a.stored == dtype.Uint64):
		// Nanoseconds since 1970 keep their last digits only if the origin is taken off before they are rounded.
		p.emit(e.a)
		p.Code[len(p.Code)-1].Value = e.b.value
		return
	case e.b.op == Const:
		p.emit(e.a)
		in.Mode, in.Value = Immediate, e.b.value
	case e.b.depth() > e.a.depth():
		p.emit(e.b)
		p.emit(e.a)
		in.Mode = Reversed
	default:
		p.emit(e.a)
		p.emit(e.b)
	}
	p.Code = append(p.Code, in)
}

func (p *Program) column(index int) int32 {
	if !slices.Contains(p.Columns, index) {
		if p.Columns = append(p.Columns, index); len(p.Columns) > MaxColumns {
			p.fail(fmt.Errorf("it depends on more than %d of the file's columns", MaxColumns))
		}
	}
	return int32(slices.Index(p.Columns, index))
}

// place adds a table, unless the program has it already.
func (p *Program) place(table []float64) int32 {
	if len(table) == 0 {
		return 0
	}
	key := span{&table[0], len(table)}
	if p.placed == nil {
		p.placed = map[span]int32{}
	}
	if _, ok := p.placed[key]; !ok {
		p.placed[key], p.Tables = int32(len(p.Tables)), append(p.Tables, table...)
	}
	return p.placed[key]
}
