//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Registers:
//	SI   the input, up to R8           DI   the output, from R9 up to R10
//	CX   a match's length              DX   its distance       R14  its source
//	BX   its offset in repeats, at R11
//	R12  what is fetched for writing   R13  for reading

// MORE_LENGTH adds bytes to a length until one is not 255. AX holds the last one.
#define MORE_LENGTH(label, length) \
label: \
	CMPQ    SI, R8     \
	JCC     bad        \
	MOVBLZX (SI), AX   \
	INCQ    SI         \
	ADDQ    AX, length \
	CMPL    AX, $255   \
	JEQ     label

#define FIRST_VECTOR \
	MOVQ        repeat_upper(R11)(BX*1), AX \
	VMOVDQU     (R14), X0                   \
	VINSERTI128 $1, (R14)(AX*1), Y0, Y0     \
	VPSHUFB     repeat_order(R11)(BX*1), Y0, Y0

// func expand(dst, src []byte, wanted *byte, e *expansion) (ok bool)
//
// A sequence of up to 14 literals and 32 matched bytes takes no branch that depends on the data.
TEXT ·expand(SB), NOSPLIT, $0-65
	MOVQ dst_base+0(FP), DI
	MOVQ DI, R9
	MOVQ dst_len+8(FP), R10
	ADDQ DI, R10
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R8
	ADDQ SI, R8
	LEAQ ·repeats(SB), R11
	MOVQ wanted+48(FP), R12
	MOVQ R8, R13
	PCALIGN $64

sequence:
	MOVBLZX (SI), CX
	MOVL    CX, BX
	SHRL    $4, BX
	ANDL    $15, CX
	INCQ    SI
	CMPL    BX, $15
	JEQ     manyLiterals
	VMOVDQU (SI), X0
	MOVQ    R10, AX  // if there are none, the store goes to the slack, where the match's load need not wait for it
	TESTL   BX, BX
	CMOVQNE DI, AX
	VMOVDQU X0, (AX)

copied:
	ADDQ BX, SI
	ADDQ BX, DI
	CMPQ SI, R8
	JCC  end

	PREFETCHT0 (R12)
	PREFETCHT0 64(R12)
	PREFETCHT0 (R13)
	SUBQ       $-128, R12
	ADDQ       $16, R13

	MOVWLZX (SI), DX
	MOVBLZX 2(SI), AX
	LEAL    1(CX), BX
	SHRL    $4, BX          // 1 if that byte belongs to the length
	IMULL   BX, AX
	ADDL    $2, BX
	ADDQ    BX, SI
	LEAL    4(CX)(AX*1), CX
	MOVQ    DI, R14
	SUBQ    DX, R14
	CMPQ    R14, R9
	JLT     bad
	MOVL    $const_vectorBytes, BX
	CMPL    DX, BX
	CMOVLCS DX, BX
	SHLL    $6, BX
	CMPQ    CX, repeat_longest(R11)(BX*1)
	JHI     longMatch
	FIRST_VECTOR
	VMOVDQU Y0, (DI)
	ADDQ    CX, DI
	CMPQ    DI, R10
	JCS     sequence

bad:
	MOVB $0, ok+64(FP)
	VZEROUPPER
	RET

manyLiterals:
	MORE_LENGTH(literalLength, BX)
	LEAQ (SI)(BX*1), AX
	CMPQ AX, R8
	JHI  bad
	LEAQ (DI)(BX*1), AX
	CMPQ AX, R10
	JHI  bad
	XORL AX, AX

literals:
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU 32(SI)(AX*1), Y1
	VMOVDQU Y0, (DI)(AX*1)
	VMOVDQU Y1, 32(DI)(AX*1)
	ADDQ    $64, AX
	CMPQ    AX, BX
	JCS     literals
	JMP     copied

longMatch:
	TESTL DX, DX
	JEQ   bad
	CMPL  AX, $255
	JNE   measured
	MORE_LENGTH(matchLength, CX)

measured:
	LEAQ 15(DI)(CX*1), AX
	CMPQ AX, R10
	JHI  lastMatch
	ADDQ DI, CX
	CMPL DX, $const_vectorBytes
	JCC  far
	FIRST_VECTOR
	MOVQ repeat_step(R11)(BX*1), AX

near:
	VMOVDQU Y0, (DI)
	VMOVDQU Y0, (DI)(AX*1)
	LEAQ    (DI)(AX*2), DI
	CMPQ    DI, CX
	JCS     near
	MOVQ    CX, DI
	JMP     sequence

far:
	VMOVDQU (R14), Y0
	VMOVDQU Y0, (DI)
	VMOVDQU 32(R14), Y0
	VMOVDQU Y0, 32(DI)
	ADDQ    $64, R14
	ADDQ    $64, DI
	CMPQ    DI, CX
	JCS     far
	MOVQ    CX, DI
	JMP     sequence

lastMatch:
	CMPQ SI, R8
	JCC  bad
	JMP  report

end:
	JNE   bad
	CMPQ  DI, R10
	JNE   bad
	TESTL CX, CX
	JNE   bad

report:
	MOVQ e+56(FP), AX
	SUBQ src_base+24(FP), SI
	SUBQ R9, DI
	MOVQ SI, expansion_read(AX)
	MOVQ DI, expansion_written(AX)
	MOVQ DX, expansion_distance(AX)
	MOVQ CX, expansion_length(AX)
	MOVB $1, ok+64(FP)
	VZEROUPPER
	RET

#define COUNT_WORD(offset) \
	POPCNTQ offset(SP), AX \
	ADDQ    AX, R10

// func countAllOnes(planes []byte, planeBytes, upper int) int
//
// It goes down the planes at SI, a vector's width at a time. Y2 collects the elements that are large and not all ones.
TEXT ·countAllOnes(SB), NOSPLIT, $32-48
	MOVQ  planes_base+0(FP), SI
	MOVQ  planes_len+8(FP), R8
	MOVQ  planeBytes+24(FP), DX
	MOVQ  upper+32(FP), R9
	LEAQ  (SI)(DX*1), DI
	XORL  R10, R10
	VPXOR X2, X2, X2

column:
	VPXOR X0, X0, X0
	MOVQ  R9, AX

large:
	VPOR    (SI)(AX*1), Y0, Y0
	ADDQ    DX, AX
	CMPQ    AX, R8
	JCS     large
	VMOVDQA Y0, Y1
	XORL    AX, AX

ones:
	VPAND   (SI)(AX*1), Y1, Y1
	ADDQ    DX, AX
	VPAND   (SI)(AX*1), Y1, Y1
	ADDQ    DX, AX
	CMPQ    AX, R8
	JCS     ones
	VMOVDQU Y1, (SP)
	VPXOR   Y0, Y1, Y1
	VPOR    Y1, Y2, Y2
	COUNT_WORD(0)
	COUNT_WORD(8)
	COUNT_WORD(16)
	COUNT_WORD(24)
	ADDQ    $const_vectorBytes, SI
	CMPQ    SI, DI
	JCS     column

	MOVQ    $const_Unknown, AX
	VPTEST  Y2, Y2
	CMOVQNE AX, R10
	MOVQ    R10, ret+40(FP)
	VZEROUPPER
	RET
