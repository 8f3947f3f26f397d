//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

#define PIXEL (8*const_lanes)
#define PLANE (const_patchPixels*PIXEL)

// A transposition reads four frames, at offset SI from R8 to R11, and writes their lanes at DI.
#define START_TRANSPOSING \
	MOVQ to+0(FP), DI              \
	MOVQ from+16(FP), AX           \
	MOVQ source_rows(AX), CX       \
	MOVQ source_rowBytes(AX), DX   \
	MOVB source_fetchNext(AX), R13 \
	MOVB element+24(FP), BX        \
	MOVQ frames+8(FP), AX          \
	MOVQ (AX), R8                  \
	MOVQ 8(AX), R9                 \
	MOVQ 16(AX), R10               \
	MOVQ 24(AX), R11               \
	XORL SI, SI

// EACH_ROW runs FOUR on each four pixels of each row.
#define EACH_ROW(label, FOUR, WIDEN, size) \
label: \
	CMPB R13, $0                       \
	JEQ  9(PC)                         \
	FETCH(32*size)                     \
	FETCH(48*size)                     \
	FOUR(WIDEN, 0, 0)                  \
	FOUR(WIDEN, 4*size, 4*PIXEL)       \
	FOUR(WIDEN, 8*size, 8*PIXEL)       \
	FOUR(WIDEN, 12*size, 12*PIXEL)     \
	FOUR(WIDEN, 16*size, 16*PIXEL)     \
	FOUR(WIDEN, 20*size, 20*PIXEL)     \
	FOUR(WIDEN, 24*size, 24*PIXEL)     \
	FOUR(WIDEN, 28*size, 28*PIXEL)     \
	ADDQ DX, SI                        \
	ADDQ $(const_patchWidth*PIXEL), DI \
	DECQ CX                            \
	JNE  label                         \
	JMP  done

#define FETCH(offset) \
	PREFETCHT0 (offset+63)(R8)(SI*1)  \
	PREFETCHT0 (offset+63)(R9)(SI*1)  \
	PREFETCHT0 (offset+63)(R10)(SI*1) \
	PREFETCHT0 (offset+63)(R11)(SI*1)

// PAIR_UP loads 16 bytes of each frame: of the even frames into Y0, and of the odd ones into Y1.
#define PAIR_UP(WIDEN, from) \
	WIDEN       (from)(R8)(SI*1), X0  \
	WIDEN       (from)(R9)(SI*1), X1  \
	WIDEN       (from)(R10)(SI*1), X2 \
	WIDEN       (from)(R11)(SI*1), X3 \
	VINSERTI128 $1, X2, Y0, Y0        \
	VINSERTI128 $1, X3, Y1, Y1

// EIGHT_WORDS converts Y2, and stores words 0, 1, 4 and 5 first. Under the upper half of 2⁵², a rank reads as the float64 2⁵² + rank;
// under an upper half of all ones, as NaN.
#define EIGHT_WORDS(first, second) \
	VPSUBD     Y8, Y2, Y2     \
	VPXOR      Y10, Y2, Y3    \
	VPCMPGTD   Y9, Y3, Y3     \
	VPOR       Y11, Y3, Y3    \
	VPUNPCKLDQ Y3, Y2, Y4     \
	VPUNPCKHDQ Y3, Y2, Y5     \
	VSUBPD     Y12, Y4, Y4    \
	VSUBPD     Y12, Y5, Y5    \
	VMOVUPD    Y4, (first)(DI) \
	VMOVUPD    Y5, (second)(DI)

// START_WORDS takes the rule at R12.
#define START_WORDS \
	VPBROADCASTD wordRule_Lo(R12), Y8   \
	VPBROADCASTD wordRule_Span(R12), Y9 \
	SPLAT(0x8000000080000000, X10, Y10) /* makes a signed comparison unsigned */ \
	VPXOR        Y10, Y9, Y9            \
	SPLAT(0x4330000043300000, X11, Y11) \
	MOVQ         $(1<<52), AX           \
	SUBQ         wordRule_Lo(R12), AX   \
	VCVTSI2SDQ   AX, X11, X12           \
	VBROADCASTSD X12, Y12

// TWO_WORDS converts two pixels.
#define TWO_WORDS(ZIP, to) \
	ZIP Y1, Y0, Y2 \
	EIGHT_WORDS(to, to+PIXEL)

#define FOUR_WORDS(WIDEN, from, to) \
	PAIR_UP(WIDEN, from)      \
	TWO_WORDS(VPUNPCKLDQ, to) \
	TWO_WORDS(VPUNPCKHDQ, to+2*PIXEL)

#define ROWS_OF_WORDS(label, WIDEN, size) EACH_ROW(label, FOUR_WORDS, WIDEN, size)

// func transposeWords(to *float64, frames **byte, from *source, element dtype.Type, rule *wordRule)
TEXT ·transposeWords(SB), NOSPLIT, $0-40
	START_TRANSPOSING
	MOVQ rule+32(FP), R12
	START_WORDS
	EACH_INTEGER(ROWS_OF_WORDS)

done:
	VZEROUPPER
	RET

#define EIGHT_IN_ORDER(WIDEN, size, first) \
	WIDEN  (first*size)(SI), Y2 \
	VPERMQ $0xd8, Y2, Y2        \
	EIGHT_WORDS(8*first, 8*first+32)

#define ROWS_IN_ORDER(label, WIDEN, size) \
label: \
	PREFETCHT0 (32*size+63)(SI)    \
	PREFETCHT0 (48*size+63)(SI)    \
	EIGHT_IN_ORDER(WIDEN, size, 0)  \
	EIGHT_IN_ORDER(WIDEN, size, 8)  \
	EIGHT_IN_ORDER(WIDEN, size, 16) \
	EIGHT_IN_ORDER(WIDEN, size, 24) \
	ADDQ DX, SI                     \
	ADDQ $(8*const_patchWidth), DI  \
	DECQ CX                         \
	JNE  label                      \
	JMP  done

// func loadWords(to *[patchPixels]float64, stored *byte, rowBytes int64, element dtype.Type, rule *wordRule)
TEXT ·loadWords(SB), NOSPLIT, $0-40
	MOVQ to+0(FP), DI
	MOVQ stored+8(FP), SI
	MOVQ rowBytes+16(FP), DX
	MOVB element+24(FP), BX
	MOVQ rule+32(FP), R12
	MOVL $(const_patchPixels/const_patchWidth), CX
	START_WORDS
	EACH_INTEGER(ROWS_IN_ORDER)

done:
	VZEROUPPER
	RET

// SQUARE transposes the 4 × 4 words in each 128 bits of four registers.
#define SQUARE(a, b, c, d) \
	VPUNPCKLDQ  b, a, Z8     \
	VPUNPCKHDQ  b, a, Z9     \
	VPUNPCKLDQ  d, c, Z10    \
	VPUNPCKHDQ  d, c, Z11    \
	VPUNPCKLQDQ Z10, Z8, a   \
	VPUNPCKHQDQ Z10, Z8, b   \
	VPUNPCKLQDQ Z11, Z9, c   \
	VPUNPCKHQDQ Z11, Z9, d

// ONE_PIXEL joins 128 bits of the lower frames and of the upper, as chosen by the index, and widens the words.
#define ONE_PIXEL(lower, upper, index, pixel) \
	VMOVDQA64  lower, Z8            \
	VPERMT2D.Z upper, index, K1, Z8 \
	VCVTUQQ2PD Z8, Z8               \
	VMOVUPD    Z8, ((pixel)*PIXEL)(DI)

#define FOUR_PIXELS(index, first) \
	ONE_PIXEL(Z0, Z4, index, first)   \
	ONE_PIXEL(Z1, Z5, index, first+1) \
	ONE_PIXEL(Z2, Z6, index, first+2) \
	ONE_PIXEL(Z3, Z7, index, first+3)

#define LOAD_SIXTEEN(WIDEN, size, frame, to) \
	WIDEN      (frame)(SI*1), to \
	PREFETCHT0 (32*size+63)(frame)(SI*1)

#define SIXTEEN_COUNTS(label, WIDEN, size) \
label: \
	MOVL $(16*size), BX                \
	LOAD_SIXTEEN(WIDEN, size, R8, Z0)  \
	LOAD_SIXTEEN(WIDEN, size, R9, Z1)  \
	LOAD_SIXTEEN(WIDEN, size, R10, Z2) \
	LOAD_SIXTEEN(WIDEN, size, R11, Z3) \
	LOAD_SIXTEEN(WIDEN, size, R12, Z4) \
	LOAD_SIXTEEN(WIDEN, size, R13, Z5) \
	LOAD_SIXTEEN(WIDEN, size, R14, Z6) \
	LOAD_SIXTEEN(WIDEN, size, R15, Z7) \
	CONVERT_SIXTEEN                    \
	NEXT_SIXTEEN(label, size)

// CONVERT_SIXTEEN goes back over the pixels to put in NaN only if the greatest is beyond the span.
#define CONVERT_SIXTEEN \
	VPMAXUD Z1, Z0, Z12           \
	VPMAXUD Z3, Z2, Z13           \
	VPMAXUD Z5, Z4, Z14           \
	VPMAXUD Z7, Z6, Z15           \
	VPMAXUD Z13, Z12, Z12         \
	VPMAXUD Z15, Z14, Z14         \
	VPMAXUD Z14, Z12, Z12         \
	VPCMPUD $ABOVE, Z20, Z12, K2  \
	SQUARE(Z0, Z1, Z2, Z3)        \
	SQUARE(Z4, Z5, Z6, Z7)        \
	FOUR_PIXELS(Z16, 0)           \
	FOUR_PIXELS(Z17, 4)           \
	FOUR_PIXELS(Z18, 8)           \
	FOUR_PIXELS(Z19, 12)          \
	KORTESTW K2, K2               \
	JEQ      6(PC)                \
	MOVL     $(15*PIXEL), AX      \
	VCMPPD   $BELOW, (DI)(AX*1), Z21, K2 \
	VMOVUPD  Z22, K2, (DI)(AX*1)  \
	SUBL     $PIXEL, AX           \
	JGE      -3(PC)

// NEXT_SIXTEEN goes to the second half of a row if CX, which counts the halves, is then odd.
#define NEXT_SIXTEEN(label, size) \
	ADDQ    $(16*PIXEL), DI  \
	LEAQ    (-16*size)(DX), AX \
	TESTL   $1, CX           \
	CMOVQEQ BX, AX           \
	ADDQ    AX, SI           \
	DECQ    CX               \
	JNE     label            \
	JMP     done

#define ABOVE 6 // for VPCMPUD

// func transposeCounts512(to *plane, frames *[lanes]*byte, from *source, element dtype.Type, span uint32)
TEXT ·transposeCounts512(SB), NOSPLIT, $0-32
	START_TRANSPOSING
	MOVQ         32(AX), R12
	MOVQ         40(AX), R13
	MOVQ         48(AX), R14
	MOVQ         56(AX), R15
	ADDQ         CX, CX
	MOVL         span+28(FP), AX
	VPBROADCASTD AX, Z20
	VPBROADCASTQ AX, Z21
	VCVTUQQ2PD   Z21, Z21
	VPTERNLOGD   $0xff, Z22, Z22, Z22
	MOVL         $0x5555, AX
	KMOVW        AX, K1
	MOVQ         $0x1312111003020100, AX
	VMOVQ        AX, X0
	VPMOVZXBQ    X0, Z16
	SPLAT(4, X0, Z0)
	VPADDQ       Z0, Z16, Z17
	VPADDQ       Z0, Z17, Z18
	VPADDQ       Z0, Z18, Z19
	EACH_INTEGER_WITH(SIXTEEN_COUNTS, VMOVDQU32)

done:
	VZEROUPPER
	RET

#define TWO_SINGLES(ZIP, to) \
	ZIP          Y1, Y0, Y2     \
	VPERMPD      $0xd8, Y2, Y2  \
	VEXTRACTF128 $1, Y2, X3     \
	VCVTPS2PD    X2, Y2         \
	VCVTPS2PD    X3, Y3         \
	VMOVUPD      Y2, (to)(DI)   \
	VMOVUPD      Y3, (to+PIXEL)(DI)

#define FOUR_SINGLES(LOAD, from, to) \
	PAIR_UP(LOAD, from)        \
	TWO_SINGLES(VUNPCKLPS, to) \
	TWO_SINGLES(VUNPCKHPS, to+2*PIXEL)

#define TWO_DOUBLES(LOAD, from, to) \
	PAIR_UP(LOAD, from)    \
	VUNPCKLPD Y1, Y0, Y2   \
	VUNPCKHPD Y1, Y0, Y3   \
	VMOVUPD   Y2, (to)(DI) \
	VMOVUPD   Y3, (to+PIXEL)(DI)

#define FOUR_DOUBLES(LOAD, from, to) \
	TWO_DOUBLES(LOAD, from, to) \
	TWO_DOUBLES(LOAD, from+16, to+2*PIXEL)

// func transposeReals(to *float64, frames **byte, from *source, element dtype.Type)
TEXT ·transposeReals(SB), NOSPLIT, $0-25
	START_TRANSPOSING
	CMPB BX, $const_isFloat32
	JEQ  float32
	EACH_ROW(float64, FOUR_DOUBLES, VMOVUPD, 8)
	EACH_ROW(float32, FOUR_SINGLES, VMOVUPS, 4)

done:
	VZEROUPPER
	RET

// EACH_PIXEL runs FIRST and then HALF on both halves of each pixel of a plane, whose offset is in CX.
#define EACH_PIXEL(FIRST, HALF) \
	XORL CX, CX     \
pixel: \
	FIRST           \
	HALF(0)         \
	HALF(32)        \
	ADDQ $PIXEL, CX \
	CMPQ CX, $PLANE \
	JCS  pixel      \
	VZEROUPPER      \
	RET

#define NOTHING

#define SCREEN(half) \
	VMOVUPD   half(DI)(CX*1), Y0      \
	REALS_INSIDE(Y0, Y8, Y9, Y10, Y1) \
	VBLENDVPD Y1, Y0, Y11, Y0         \
	VMOVUPD   Y0, half(DI)(CX*1)

// func screen(values *plane, valid *operand.Range)
TEXT ·screen(SB), NOSPLIT, $0-16
	MOVQ     values+0(FP), DI
	MOVQ     valid+8(FP), SI
	REAL_RULE(SI, Y8, Y9, Y10)
	VPCMPEQD Y11, Y11, Y11
	EACH_PIXEL(NOTHING, SCREEN)

#define RAISE(half) \
	VMOVUPD half(SI)(CX*1), Y0 \
	VMAXPD  Y8, Y0, Y0         \
	VMOVUPD Y0, half(DI)(CX*1)

// func raise(variances, values *plane, floor float64)
TEXT ·raise(SB), NOSPLIT, $0-24
	MOVQ         variances+0(FP), DI
	MOVQ         values+8(FP), SI
	VBROADCASTSD floor+16(FP), Y8
	EACH_PIXEL(NOTHING, RAISE)

// NEXT_DARK takes d − (d − d), which is d if that is finite, and otherwise NaN.
#define NEXT_DARK \
	VBROADCASTSS (SI), X8   \
	ADDQ         $4, SI     \
	VCVTPS2PD    X8, Y8     \
	VSUBPD       Y8, Y8, Y9 \
	VSUBPD       Y9, Y8, Y8

#define SUBTRACT(half) \
	VMOVUPD half(DI)(CX*1), Y0 \
	VSUBPD  Y8, Y0, Y0         \
	VMOVUPD Y0, half(DI)(CX*1)

// func subtract(values *plane, dark *[patchPixels]float32)
TEXT ·subtract(SB), NOSPLIT, $0-16
	MOVQ values+0(FP), DI
	MOVQ dark+8(FP), SI
	EACH_PIXEL(NEXT_DARK, SUBTRACT)
