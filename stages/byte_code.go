package stages

import (
	"jobrunner/internal/expr"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
	"jobrunner/kernels"
)

// byteCode is a program that is ready for a device.
type byteCode struct {
	*expr.Program
	code, tables *flow.Constant
}

// compile has the stages above fill the columns that the program reads.
func compile(p *expr.Program, columns []flow.Column) (*byteCode, error) {
	for _, i := range p.Columns {
		columns[i].Want()
	}
	return &byteCode{p, flow.NewConstant(p.Code), flow.NewConstant(p.Tables)}, p.Err
}

// compileValue makes a program that only computes a value.
func compileValue(value *expr.Expr, columns []flow.Column) (*byteCode, error) {
	var p expr.Program
	p.Leave(value)
	return compile(&p, columns)
}

// loader returns a function that presents blocks to kernels.
func (c *byteCode) loader(m flow.Memory) func(flow.Block) operand.Events {
	whole := operand.Events{Code: m.Constant(c.code), Length: int64(len(c.Code)), Tables: m.Constant(c.tables)}
	return func(b flow.Block) operand.Events {
		e := whole
		e.First, e.N = b.First, b.N
		for i, column := range c.Columns {
			e.Columns[i] = b.Columns[column]
		}
		return e
	}
}

// evaluateColumns starts a step that fills each column by its code, with a value for each record that it is given.
// Of those, group make one record of the columns.
func evaluateColumns(codes []*byteCode, columns []flow.Column, group int64, give func(in, filled flow.Block) flow.Block) func(flow.Memory, flow.Shape) (flow.Run, flow.Shape) {
	return func(m flow.Memory, shape flow.Shape) (flow.Run, flow.Shape) {
		shape.Records /= group
		filled := (&flow.Desc{Columns: columns}).Scratch(m, shape.Records)
		var fills []func(flow.Work, flow.Block)
		for i, code := range codes {
			if load := code.loader(m); !columns[i].Absent() {
				fills = append(fills, func(w flow.Work, b flow.Block) { kernels.Evaluate(w, load(b), filled.Columns[i], columns[i].Type) })
			}
		}
		return flow.PushFunc(func(w flow.Work, in []flow.Block) flow.Block {
			for _, fill := range fills {
				fill(w, in[0])
			}
			return give(in[0], filled)
		}), shape
	}
}
