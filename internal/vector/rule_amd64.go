//go:build !purego

package vector

import (
	"math"

	"golang.org/x/sys/cpu"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

func canRead(t dtype.Type) bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasFMA && t != dtype.Int64 && t != dtype.Uint64
}

// wordRule is a range of integers in 32-bit arithmetic, with wrap-around. A pixel's rank is the pixel less lo.
// It is in the range if its rank is at most span, and is not blank.
type wordRule struct {
	lo          int64
	span, blank uint32
	hasBlank    uint32 // all ones or 0
	sure        uint32 // no rank below this is out of range
}

func wordRuleOf(r operand.Range, t dtype.Type) wordRule {
	least, greatest := t.Limits()
	lo, hi := math.Ceil(max(r.Lo, least)), math.Floor(min(r.Hi, greatest))
	switch r.Blank {
	case lo:
		lo++
	case hi:
		hi--
	}
	if !(lo <= hi) {
		return wordRule{hasBlank: math.MaxUint32} // one value, which is blank
	}
	rule := wordRule{lo: int64(lo), span: uint32(hi - lo), sure: uint32(min(hi-lo+1, math.MaxUint32))}
	if r.Blank > lo && r.Blank < hi && r.Blank == math.Floor(r.Blank) {
		rule.blank, rule.hasBlank = uint32(r.Blank-lo), math.MaxUint32
		rule.sure = rule.blank
	}
	return rule
}

//nolint:unused // the assembler reads them, and sees only this package's constants
const (
	isUint8   = dtype.Uint8
	isUint16  = dtype.Uint16
	isInt8    = dtype.Int8
	isInt16   = dtype.Int16
	isFloat32 = dtype.Float32
)
