//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

#define PIXEL (8*const_lanes)
#define PLANE (const_patchPixels*PIXEL)

// A transposition reads four frames, at offset SI from R8 to R11, and writes their lanes at DI.
#define START_TRANSPOSING \
	MOVQ to+0(FP), DI                \
	MOVQ from+8(FP), AX              \
	MOVB element+16(FP), BX          \
	MOVQ (source_frames+0)(AX), R8   \
	MOVQ (source_frames+8)(AX), R9   \
	MOVQ (source_frames+16)(AX), R10 \
	MOVQ (source_frames+24)(AX), R11 \
	MOVQ source_rows(AX), CX         \
	MOVQ source_rowBytes(AX), DX     \
	MOVB source_fetchNext(AX), R13   \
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

// TWO_WORDS converts two pixels. Under the upper half of 2⁵², a rank reads as the float64 2⁵² + rank;
// under an upper half of all ones, as NaN.
#define TWO_WORDS(ZIP, to) \
	ZIP        Y1, Y0, Y2     \
	VPSUBD     Y8, Y2, Y2     \
	VPXOR      Y10, Y2, Y3    \
	VPCMPGTD   Y9, Y3, Y3     \
	VPOR       Y11, Y3, Y3    \
	VPUNPCKLDQ Y3, Y2, Y4     \
	VPUNPCKHDQ Y3, Y2, Y5     \
	VSUBPD     Y12, Y4, Y4    \
	VSUBPD     Y12, Y5, Y5    \
	VMOVUPD    Y4, (to)(DI)   \
	VMOVUPD    Y5, (to+PIXEL)(DI)

#define FOUR_WORDS(WIDEN, from, to) \
	PAIR_UP(WIDEN, from)      \
	TWO_WORDS(VPUNPCKLDQ, to) \
	TWO_WORDS(VPUNPCKHDQ, to+2*PIXEL)

#define ROWS_OF_WORDS(label, WIDEN, size) EACH_ROW(label, FOUR_WORDS, WIDEN, size)

// func transposeWords(to *float64, from *source, element dtype.Type, rule *wordRule)
TEXT ·transposeWords(SB), NOSPLIT, $0-32
	START_TRANSPOSING
	MOVQ         rule+24(FP), R12
	VPBROADCASTD wordRule_lo(R12), Y8
	VPBROADCASTD wordRule_span(R12), Y9
	SPLAT(0x8000000080000000, X10, Y10) // makes a signed comparison unsigned
	VPXOR        Y10, Y9, Y9
	SPLAT(0x4330000043300000, X11, Y11)
	MOVQ         $(1<<52), AX
	SUBQ         wordRule_lo(R12), AX
	VCVTSI2SDQ   AX, X11, X12
	VBROADCASTSD X12, Y12
	EACH_INTEGER(ROWS_OF_WORDS)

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

// func transposeReals(to *float64, from *source, element dtype.Type)
TEXT ·transposeReals(SB), NOSPLIT, $0-17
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
