package vector

import (
	"math"
	"math/bits"

	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
)

// StoredAxis stands for the instructions that load a 32-bit column and bin it evenly, with nothing between them but
// whole quotients and remainders, such as those that part a pixel's number into row and column.
// It takes the values as they are stored, eight at a time.
type StoredAxis struct {
	Length int // of the code that it stands for

	stored    dtype.Type
	divisions []division
	bins      int32
	missing   int32 // the place of an event without a value

	// For integers: the first inside, the first above, and those in a bin.
	first, end int32
	perBin     division

	// For float32: the least inside, the least above, and what the edges are computed from.
	least, above        float32
	lo, width, perWidth float64
	guess               guess
}

// guess finds a float32's distance from the first edge in float32, as an integer of bins with a binary fraction.
// It is low by more than it can be wrong, so the bin is sure unless the fraction is above safe.
type guess struct {
	scale, offset          float32
	fractionBits, fraction int32 // the latter is a mask
	safe, greatest         int32
	patience               int // the groups of eight in a vector that may be unsure, before it is given up
}

func guessFor(lo, hi, width float64, bins int32) guess {
	fractionBits := 30 - bits.Len32(uint32(bins))
	one := math.Ldexp(1, fractionBits)
	scale := one / width
	// Scale, offset and result are each rounded once, and the fraction is cut off.
	doubt := math.Ceil(1.01*0x1p-24*((max(-lo, hi)+math.Abs(lo))*scale+float64(bins+2)*one)) + 2
	if !(scale > 1e-30 && scale < 1e30 && doubt < one/256) {
		return guess{}
	}
	return guess{
		scale: float32(scale), offset: float32(-lo*scale - doubt), fractionBits: int32(fractionBits), fraction: int32(one) - 1,
		safe: int32(one - 2*doubt), greatest: bins<<fractionBits - 1, patience: 6,
	}
}

// division is by a whole number, of one below 2³¹. The quotient is the high word of twice that times factor,
// shifted. For a power of two, factor is 0 and the shift is all.
type division struct {
	shift       uint64
	by, factor  uint32
	isRemainder bool
}

func divisionBy(by float64, isRemainder bool) (d division, ok bool) {
	if !(by >= 1 && by <= math.MaxInt32) || by != math.Floor(by) {
		return d, false
	}
	d = division{by: uint32(by), shift: uint64(bits.Len32(uint32(by) - 1)), isRemainder: isRemainder}
	if d.by&(d.by-1) != 0 {
		d.factor = uint32(1<<(31+d.shift)/uint64(d.by) + 1)
	}
	return d, true
}

// FindStoredAxis looks at the start of some code, and gives nil unless it finds such an axis.
func FindStoredAxis(code []expr.Instruction, tables []float64) *StoredAxis {
	a := &StoredAxis{stored: dtype.Type(code[0].Mode), Length: 1}
	if code[0].Op != expr.Load || a.stored.Size() != 4 {
		return nil
	}
	for more := !a.stored.IsFloat(); more; {
		more = a.takeDivision(code[a.Length:])
	}
	if a.Length == len(code) || code[a.Length].Op != expr.Bin || code[a.Length].Value == 0 {
		return nil
	}
	bin := code[a.Length]
	a.Length, a.bins, a.missing = a.Length+1, bin.Count-1, -bin.Mode-expr.Missing
	a.lo, a.width, a.perWidth = tables[bin.At], bin.Value, 1/bin.Value
	hi := tables[bin.At+a.bins]
	if a.stored.IsFloat() {
		a.least, a.above, a.guess = roundUp(a.lo), roundUp(hi), guessFor(a.lo, hi, a.width, a.bins)
		return a
	}
	// Edges at whole and half numbers of this size are exact, so that every bin holds as many integers.
	perBin, ok := divisionBy(a.width, false)
	if !ok || 2*a.lo != math.Floor(2*a.lo) || max(-a.lo, hi) > 1<<30 || hi != a.lo+a.width*float64(a.bins) {
		return nil
	}
	a.first, a.end, a.perBin = int32(math.Ceil(a.lo)), int32(math.Ceil(hi)), perBin
	return a
}

func (a *StoredAxis) takeDivision(code []expr.Instruction) bool {
	if len(code) < 2 || code[0].Mode != expr.Immediate {
		return false
	}
	d, ok := divisionBy(code[0].Value, code[0].Op == expr.Mod)
	switch {
	case ok && code[0].Op == expr.Mod:
		a.Length++
	case ok && code[0].Op == expr.Div && code[1].Op == expr.Floor:
		a.Length += 2
	default:
		return false
	}
	a.divisions = append(a.divisions, d)
	return true
}

// roundUp gives the least float32 that is not below x.
func roundUp(x float64) float32 {
	if x > math.MaxFloat32 {
		return float32(math.Inf(1))
	}
	near := float32(max(x, -math.MaxFloat32))
	if float64(near) < x {
		return math.Nextafter32(near, float32(math.Inf(1)))
	}
	return near
}
