package vector

import "jobrunner/internal/expr"

// Events is how many events the CPU takes through each instruction. Its stack then fits the first cache.
const Events = 512

// Step is an instruction of byte code with its operands. It writes to Out, which may be X or Y.
type Step struct {
	*expr.Instruction
	Out, X, Y []float64 // Y is nil if the second operand is immediate
	Place     []int32   // each event's bin so far, or the negative of a reason
	Tables    []float64 // from the instruction's own on
	Stored    []byte
}
