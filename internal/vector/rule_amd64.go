//go:build !purego

package vector

import (
	"golang.org/x/sys/cpu"

	"jobrunner/internal/dtype"
	"jobrunner/internal/operand"
)

func canRead(t dtype.Type) bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasFMA && t != dtype.Int64 && t != dtype.Uint64
}

// hasAVX512 leaves out the first processors to have it, which slow their clocks for it, by asking for VBMI too.
func hasAVX512() bool { return cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI }

// wordRule lets the assembler see the fields.
type wordRule operand.WordRule

func wordRuleOf(r operand.Range, t dtype.Type) wordRule { return wordRule(r.Words(t)) }

// sure is the least rank that may be out of range.
func (r wordRule) sure() uint32 { return uint32(min(r.Span+1, int64(uint32(r.Blank)))) }

//nolint:unused // the assembler reads them, and sees only this package's constants
const (
	isUint8   = dtype.Uint8
	isUint16  = dtype.Uint16
	isUint32  = dtype.Uint32
	isInt8    = dtype.Int8
	isInt16   = dtype.Int16
	isFloat32 = dtype.Float32
	isFloat64 = dtype.Float64
)
